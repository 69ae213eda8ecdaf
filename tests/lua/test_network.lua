local expect = require "expect"
local tw = require "tickwork"

-- A hub with an edge to each of three others. Person i has the view i.
local function star(directed, options)
  local w = tw.world(options)
  w:component("mind", "view:f64 heard:f64 friend:entity")
  w:component("tie", "weight:f32=1 kind:enum(kin,work)")
  w:component("ill")
  w:table { name = "people", components = "mind", optional = "ill" }
  local ties, who = w:network { name = "ties", table = "people", components = "tie", directed = directed }, {}
  for i = 1, 4 do who[i] = w:spawn("people", { mind = { view = i } }) end
  ties:link(who[1], { who[4], who[3], who[2] }, { tie = { weight = { 40, 30, 20 } }, ["tie.kind"] = "work" })
  return w, ties, who
end

expect.test("the host links, looks and unlinks", function()
  local w, ties, who = star(false)
  expect.equal(ties:neighbours(who[1]), { who[2], who[3], who[4] })
  expect.equal(ties:edges(who[3]), { ties:edge(who[1], who[3]) })
  expect.equal(ties:edge(who[3], who[1]).tie.kind, "work")
  expect.equal(ties:degree():sum(), 6)
  expect.equal(#ties:neighbours(), 6)
  expect.equal(ties:sum("mind.view", { at = who[1], weight = "tie.weight" }), 2 * 20 + 3 * 30 + 4 * 40)
  expect.equal({ ties:min("mind.view")[1], ties:max("mind.view")[1] }, { 2, 4 })
  who[2].ill = true
  expect.equal(ties:count("ill", { at = who[1] }), 1)
  ties:unlink(who[2], who[1])
  expect.equal({ ties:degree(who[2]), ties:pick(who[2]), ties:edge(who[1], who[2]) }, { 0 })
  who[3]:destroy()
  expect.equal(w:network("ties"):neighbours(who[1]), { who[4] })
end)

expect.test("a directed network can be turned round", function()
  local _, ties, who = star(true)
  expect.equal({ ties:degree(who[2]), ties:reversed():degree(who[2]) }, { 0, 1 })
  expect.equal(ties:reversed():sum("mind.view", { at = who[4] }), 1)
  expect.error("only to look at", ties.link, ties:reversed(), who[1], who[2])
end)

expect.test("a system sees its changes at once, and sums a column", function()
  local w, ties, who = star(false)
  w:system { name = "meet", tables = "people", writes = "ties mind", run = function(b)
    local edge = ties:link(who[2], who[3], { tie = { weight = 5 } })
    expect.equal(ties:edges(who[2])[2], edge)
    ties:unlink(who[1], who[4])
    b.mind.heard = ties:sum(b.mind.view * 2)
    b.mind.friend = ties:pick()
    expect.equal(ties:sum("mind.heard", { at = who[1] }), 8 + 6)
  end }
  w:step()
  expect.equal({ who[1].mind.heard, who[2].mind.heard, who[4].mind.heard }, { 10, 8, 0 })
  assert(who[4].mind.friend == nil and ties:edge(who[2], who[2].mind.friend))
  expect.equal(ties:edge(who[3], who[2]).tie.weight, 5)
end)

expect.test("each pick is a new draw, and the seed fixes them", function()
  local function picks(seed)
    local w, ties, who = star(false, { seed = seed })
    local seen, hubs = {}, {}
    for i = 1, 300 do hubs[i] = who[1] end
    w:system { name = "pick", reads = "ties", run = function()
      local many = ties:pick(hubs)
      for i = 1, 300 do
        for way, picked in ipairs { ties:pick(who[1]), many[i] } do
          for k = 2, 4 do
            local at = 3 * (way - 1) + k - 1
            seen[at] = (seen[at] or 0) + (picked == who[k] and 1 or 0)
          end
        end
      end
    end }
    w:step()
    return seen
  end
  for _, times in ipairs(picks(3)) do expect.near(times, 100, 35) end
  expect.equal(picks(3), picks(3))
end)

expect.test("mistakes are refused by name", function()
  local w, ties, who = star(false)
  expect.error("no edge from", ties.unlink, ties, who[2], who[3])
  expect.error("the node", ties.degree, ties, nil)
  expect.error("cannot be paired", ties.link, ties, { who[1] }, { who[2], who[3] })
  expect.error("have no field mind.view", ties.link, ties, who[1], who[2], { ["mind.view"] = 1 })
  expect.error("no column \"tie.weight\"", ties.sum, ties, "tie.weight")
  expect.error("wieght", ties.sum, ties, "mind.view", { wieght = "tie.weight" })
  who[4]:destroy()
  expect.error("which is dead", ties.link, ties, who[1], who[4])
  w:system { name = "sum", reads = "ties", run = function() ties:sum("mind.view", { at = who[1] }) end }
  expect.error("put \"people:mind.view\" in looks_up", w.step, w)
end)
