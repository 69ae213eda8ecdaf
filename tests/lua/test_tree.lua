local expect = require "expect"
local tw = require "tickwork"

-- a has c and then b, and c has d. Each child's row comes before its parent's.
local function family(options, on_death)
  local w = tw.world(options)
  w:component("node", "name:symbol depth:i32 size:i32")
  w:transform_components(2)
  w:table { name = "nodes", components = "node local2d world2d" }
  w:tree { name = "scene", table = "nodes", on_death = on_death }
  local e = {}
  for name in ("dbca"):gmatch "." do e[name] = w:spawn("nodes", { node = { name = name } }) end
  w:set_parent("scene", e.b, e.a)
  w:move_before("scene", e.c, e.b)
  w:set_parent("scene", e.d, e.c)
  return w, e
end

expect.test("the host links, and is told why not", function()
  local w, e = family()
  expect.equal(w:children_of("scene", e.a), { e.c, e.b })
  expect.equal(w:parent_of("scene", e.d), e.c)
  expect.error("its own ancestor", w.set_parent, w, "scene", e.a, e.d)
  expect.error('no tree "seen"', w.parent_of, w, "seen", e.a)
  expect.error("the sibling must be an entity", w.move_before, w, "scene", e.a)
  expect.error("orphan", w.tree, w, { name = "other", table = "nodes", on_death = "stay" })
  expect.error('no table "knots"', w.tree, w, { name = "other", table = "knots" })
  w:set_parent("scene", e.d, nil)
  expect.equal(w:parent_of("scene", e.d), nil)
  w:step()
end)

expect.test("children die with their parent, or become roots", function()
  for on_death, rows in pairs { cascade = 2, orphan = 3 } do
    local w, e = family(nil, on_death)
    e.c:destroy()
    expect.equal(w:rows "nodes", rows)
    expect.equal(w:children_of("scene", e.a), { e.b })
    expect.error("is gone", w.set_parent, w, "scene", e.b, e.c)
  end
end)

expect.test("a select reads the fresh values of parents, or of children", function()
  for _, checked in ipairs { false, true } do
    local w, e = family { checked = checked }
    local seen = ""
    w:system { name = "count", reads = "scene node.name", writes = "node.depth node.size", looks_up = "node",
      run = function(b)
        for row in b:select("node:update", { parents_first = "scene" }) do
          local parent = b:parent_of("scene", row)
          row.node.depth = parent and parent.node.depth + 1 or 0
          seen = seen .. row.node.name
        end
        for row in b:select("node:update", { children_first = "scene" }) do
          row.node.size = 1
          for _, child in ipairs(b:children_of("scene", row)) do row.node.size = row.node.size + child.node.size end
          seen = seen .. row.node.name
        end
        expect.error("one order", b.select, b, "", { parents_first = "scene", shuffled = true })
      end }
    w:step()
    expect.equal({ seen, e.d.node.depth, e.a.node.size }, { "acdbdcba", 2, 4 })
  end
end)

expect.test("a system links what it spawns, and a rollback undoes that", function()
  local w, e = family()
  local born
  w:system { name = "grow", unsaved = "born", writes = "scene", spawns = "nodes", run = function(b)
    born = b:spawn("nodes", { local2d = { x = 1 } })
    assert(b:set_parent("scene", born, e.d))
    expect.equal({ b:set_parent("scene", e.a, born) }, { false, "invalid" })
    assert(b:move_before("scene", e.b, e.c))
  end }
  w:transforms { name = "place", tree = "scene", table = "nodes" }
  e.a.local2d.angle = math.pi / 2
  local start = w:snapshot()
  w:step(2)
  local hash = w:hash()
  w:restore(start)
  expect.equal(w:children_of("scene", e.a), { e.c, e.b })
  expect.error("the parent is dead", w.set_parent, w, "scene", e.b, born)
  w:step(2)
  expect.equal(w:hash(), hash)
  expect.near(w:children_of("scene", e.d)[1].world2d.y, 1)
end)

expect.test("only a declared writer changes it, and only a system on its table walks it", function()
  local w, e = family()
  local function walk(b) b:select("", { parents_first = "scene" }) end
  expect.error("can select in its order", w.query, w, { tables = "nodes", run = walk })
  w:system { name = "meddle", tables = "nodes", reads = "scene", run = function(b) b:set_parent("scene", e.b) end }
  expect.error("scene", w.step, w)
  expect.equal(w:parent_of("scene", e.b), e.a)
end)
