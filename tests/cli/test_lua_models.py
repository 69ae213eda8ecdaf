"""Models in Lua: their files and settings, what they can reach, and every command on one."""

import json
import re
import signal
import subprocess
import unittest

from command import TICKWORK, TIMEOUT_SECONDS, CommandTest

HERD = """\
local tw = require "tickwork"
local function set_up(w, settings)
  w:component("pos", "x:f64")
  w:component("mind", "memory:lua")
  w:component("birth", "tick:i64")
  w:resource("stats", "mean:f64")
  w:table { name = "herd", components = "pos mind" }
  w:table { name = "births", components = "birth", policy = "append" }
  for _ = 1, settings.herd.count do w:spawn("herd", { pos = { x = math.random() } }) end
  w:system { name = "roam", writes = "pos mind", spawns = "herd", emits = "births", run = function(b)
    if b.tick == settings.fail_at then error("the herd is lost") end
    for e in b:select("pos:update mind:update", { shuffled = true }) do
      e.pos.x = e.pos.x + math.sin(math.random(100)) * settings.herd.speed
      e.mind.memory = { was = e.pos.x, at = b.tick, kind = "memory" }
    end
    b:spawn("herd", {})
    b:emit("births", { birth = { tick = b.tick } })
  end }
  w:system { name = "measure", reads = "pos", writes = "stats", run = function(b)
    b.stats.mean = tw.abs(b.pos.x):mean()
  end }
end
return {
  name = "herd", ticks = 12, hz = 4, seed = 3, plot = "herd stats.mean", set_up = set_up,
  settings = { herd = { count = { 20, min = 0, max = 1e6 }, speed = 1.0 }, fail_at = -1 },
}
"""


class ModelTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("herd.lua", HERD)

    def model(self, body, settings="nil"):
        """A model whose set_up has that body, from line 1 on."""
        return self.write(
            "m.lua", f'return {{ name = "m", settings = {settings}, set_up = function(w, s) {body} end }}'
        )

    def printed(self, body, *words, settings="nil"):
        return self.tickwork("run", self.model(body, settings), "--ticks", 2, *words).stderr.strip()

    def assert_body_refused(self, body, *phrases):
        self.assert_refused(["run", self.model(body)], "m.lua:1:", *phrases)


class Slips(ModelTest):
    def test_defaults_are_noted(self):
        self.tickwork("run", "herd.lua", "--save", "a.tws", "--record", "a.twr")
        same = self.tickwork("run", "herd.lua", "--from", "a.tws", "--set", "herd.speed=1")
        self.assertNotIn("other settings", same.stderr)
        self.write("herd.lua", HERD.replace("speed = 1.0", "speed = 2.5"))
        self.assertIn("herd.speed: 1.0 against 2.5", self.tickwork("run", "herd.lua", "--from", "a.tws").stderr)
        self.assertIn("12 ticks", self.tickwork("replay", "a.twr", "--model", "herd.lua").stdout)

    def test_a_mistyped_setting(self):
        self.assert_refused(["run", self.model("print(s.pp)", "{ p = 1 }")], "m.lua:1:", 'did you mean "p"?')
        self.assert_refused(["run", self.model("print(s.a.pp)", "{ a = { p = 1 } }")], 'settings.a has no "pp"')
        self.assertEqual(self.printed('w:resource("r", "v:lua").v = s', settings="{ a = { p = 1 } }"), "")

    def test_a_second_writer(self):
        system = 'w:system { name = "%s", writes = "r", run = print } '
        self.assert_body_refused('w:resource("r", "v:i32") ' + system % "a" + system % "b", 'system "b" writes')

    def test_a_required_file_is_not_replaced(self):
        self.write("rules.lua", "return 1")
        self.assert_refused(["run", self.model('require "rules"'), "--save", "rules.lua"], "would replace")
        self.assertEqual(self.read("rules.lua"), "return 1")

    def test_explain_lists_no_empty_module(self):
        self.assertNotIn("module lua_variables", self.tickwork("explain", "herd.lua").stdout)
        self.assertNotIn("module lua:", self.tickwork("explain", self.model("")).stdout)
        self.assertNotIn("m_lua ", self.tickwork("explain", self.model(""), "--dot").stdout)

    def test_symbols_are_saved_in_one_order(self):
        fields = " ".join(f"{name}:symbol" for name in "abcdefgh")
        values = ", ".join(f'{name} = "{name}"' for name in "abcdefgh")
        model = self.model(
            f'w:component("c", "{fields}") w:table {{ name = "t", components = "c" }} '
            f'w:spawn("t", {{ c = {{ {values} }} }}).c = {{ {values.replace(" = ", " = 1 .. ")} }}'
        )
        saves = set()
        for _ in range(4):
            self.tickwork("run", model, "--ticks", 1, "--save", "a.tws")
            saves.add((self.folder / "a.tws").read_bytes())
        self.assertEqual(len(saves), 1)


class Files(ModelTest):
    def test_the_file_itself_or_a_scenario(self):
        alone = self.run_json("herd.lua")
        self.assertEqual([alone[key] for key in ("model", "tick", "hz", "seed")], ["herd", 12, 4, 3])
        self.assertEqual(alone["tables"]["herd"]["rows"], 32)
        (self.folder / "runs").mkdir()
        self.write("runs/a.lua", '-- no set_up here\nreturn { model = "../herd.lua", --[[ set_up ]] }')
        self.assertEqual(self.hash_of("runs/a.lua"), alone["hash"])
        self.write("runs/b.lua", 'return { model = "../herd.lua", ticks = 5, herd = { count = 7 } }')
        self.assertEqual(self.hash_of("runs/b.lua"), self.hash_of("herd.lua", "--ticks", 5, "--set", "herd.count=7"))

    def test_however_it_was_saved(self):
        expected = self.hash_of("herd.lua")
        for text in ("\ufeff" + HERD.replace("\n", "\r\n"), "#!/usr/bin/env -S tickwork run\n" + HERD):
            self.assertEqual(self.hash_of(self.write("saved", text)), expected)
        self.assert_refused(["run", self.write("wide.lua", HERD.encode("utf-16"))], "wide.lua", "UTF-8")
        self.assertIn("pipe", self.tickwork("run", "/dev/stdin", input=HERD, status=2).stderr)

    def test_mistakes_in_the_file(self):
        self.write("uses.lua", 'return { model = "bad.lua" }')
        for old, new, phrase in (
            ("local tw =", "local tw = =", "bad.lua:1:"),
            ('name = "herd", ticks', "ticks", "needs a name"),
            ("set_up = set_up", "setup = set_up", 'did you mean "set_up"?'),
            ("set_up = set_up", "set_up = 1", "needs  set_up = function"),
            ("ticks = 12", "ticks = -1", "ticks must be an integer"),
            ("hz = 4", "hz = 0", "hz must be a number"),
            ("return {\n", "local _ = {\n", "returns nothing"),
            ("fail_at = -1", "fail_at = print", "fail_at must be data"),
            ("fail_at = -1", "fail_at = {}", "fail_at is empty"),
            ("fail_at = -1", "ticks = 1", 'cannot have "ticks"'),
            ("min = 0", "min = 30", "herd.count is out of its range"),
            ("max = 1e6", "most = 1e6", "herd.count must be three numbers"),
            ('"x:f64"', '"x:f65"', "bad.lua:3:"),
            ('reads = "pos"', 'reads = "pso"', "pso"),
            ("local function set_up", "math.random() local function set_up", "bad.lua:2: math.random has no seed yet"),
        ):
            self.assertIn(old, HERD)
            self.write("bad.lua", HERD.replace(old, new))
            self.assert_refused(["run", "bad.lua"], phrase)
            self.assert_refused(["explain", "uses.lua"], phrase)
        self.assert_refused(["run", self.write("lost.lua", 'return { model = "absent.lua" }')], "No such file")
        self.assert_body_refused('assert(false, "too few")', "too few")
        self.assert_body_refused("error({})", "no message")

    def test_an_error_fails_the_tick(self):
        errors = self.tickwork("run", "herd.lua", "--set", "fail_at=5", "--record", "a.twr", status=1).stderr
        self.assert_says(errors, "herd.lua:11:", "roam", "the herd is lost")
        self.assertIn("5 ticks", self.tickwork("replay", "a.twr", "--model", "herd.lua").stdout)

    def test_require(self):
        (self.folder / "a/lib").mkdir(parents=True)
        self.write("a/lib/rules.lua", "\ufeffprint('loading', ...)\r\nreturn { sine = math.sin }")
        self.write("a/loop.lua", 'return require "loop"')
        self.write("a/compiled.lua", b"\x1bLuaT\0\x19\x93")
        self.write("a/peek.lua", "return io")
        text = 'return { name = "m", set_up = function() %s end }'
        self.write("a/m.lua", text % 'print(require("lib.rules").sine == math.sin, require"lib.rules" ~= nil)')
        self.assertEqual(self.tickwork("explain", "a/m.lua").stderr, "loading lib.rules\ntrue true\n")
        for name, phrase in (
            ("loop", "requires itself"),
            ("compiled", "is compiled"),
            ("peek", "a/peek.lua:1: a model has no io"),
            ("io", "a/io.lua: No such file"),
            ("../herd", "beside the model"),
            (f"{self.folder}/herd", "beside the model"),
        ):
            self.assert_refused(["run", self.write("a/m.lua", text % f'require "{name}"')], phrase)


class Settings(ModelTest):
    def test_they_are_checked_against_the_defaults(self):
        for assignment, phrase in (
            ("herd.sped=2", 'unknown key "herd.sped"; did you mean "herd.speed"?'),
            ("speed=2", 'did you mean "herd.speed"?'),
            ("model=ecosystem", 'unknown key "model"'),
            ("herd.speed=fast", 'herd.speed must be a number, not the string "fast"'),
            ("herd.speed=nan", "not NaN"),
            ("herd.speed=inf", "not inf"),
            ("fail_at=1.5", "fail_at must be an integer, not 1.5"),
            ("herd.count=-1", "must be an integer from 0 to 1000000"),
            ("herd=3", "herd must be a table"),
        ):
            self.assert_refused(["run", "herd.lua", "--set", assignment], "herd.lua with --set", phrase)

    def test_values_keep_the_types_of_their_defaults(self):
        def shown(*sets):
            words = (f"--set={each}" for each in sets)
            return self.printed("print(s.n, s.x, s.on, s.t)", *words, settings='{ n = 1, x = 1.0, on = true, t = "a" }')

        self.assertEqual(shown(), "1 1.0 true a")
        self.assertEqual(shown("n=1e3", "x=2", "on=false", "t=b c"), "1000 2.0 false b c")

    def test_a_list_is_changed_or_replaced(self):
        settings = "{ wells = { { x = 1, y = 2 }, { x = 3, y = 4 } } }"
        body = "for _, well in ipairs(s.wells) do print(well.x .. well.y) end"
        for assignment, expected in (
            ("wells.2.x=9", ["12", "94"]),
            ("wells={{x=5}, {}, {y=6}}", ["52", "12", "16"]),
            ("wells={}", []),
        ):
            self.assertEqual(self.printed(body, "--set", assignment, settings=settings).split(), expected)
        self.assert_refused(["run", "m.lua", "--set", "wells.3.x=1"], "wells.3")
        self.assert_refused(["run", "m.lua", "--set", "wells={{x=true}}"], "wells.1.x must be an integer")


class Commands(ModelTest):
    def test_explain(self):
        self.assert_says(self.tickwork("explain", "herd.lua").stdout, "roam", "measure", "pos.x")
        self.assertIn("roam", self.tickwork("explain", "herd.lua", "--dot").stdout)

    def test_flags_that_leave_the_hash_alone(self):
        expected = self.hash_of("herd.lua")
        for flags in (["--checked"], ["--threads", 3], ["--isa", "scalar"], ["--plot", "p.svg"], ["--trace", "t.json"]):
            self.assertEqual(self.hash_of("herd.lua", *flags), expected, flags)
        self.assertRegex(self.read("p.svg"), r">[^<]*mean")
        self.assertIn("roam", self.read("t.json"))
        runs = {row["name"]: row["runs"] for row in self.run_json("herd.lua", "--profile")["profile"]}
        self.assertEqual((runs["roam"], runs["measure"]), (12, 12))
        self.assertNotEqual(self.hash_of("herd.lua", "--seed", 4), expected)
        self.assert_refused(["run", "herd.lua", "--save", "herd.lua"], "would replace the model")

    def test_load_and_export(self):
        self.write("start.csv", "pos.x\n2.5\n-7\n")
        self.tickwork("run", "herd.lua", "--load", "herd=start.csv", "--set", "herd.speed=0", "--record", "a.twr")
        rows = self.tickwork("export", "a.twr", "herd", "--tick", 1, "--model", "herd.lua").stdout.splitlines()
        self.assertEqual([row.split(",")[1] for row in rows], ["pos.x", "2.5", "-7", "0"])
        self.assertEqual(len(self.tickwork("export", "a.twr", "births").stdout.splitlines()), 13)

    def test_a_resumed_run_ends_as_one_never_interrupted(self):
        self.tickwork("run", "herd.lua", "--ticks", 5, "--seed", 9, "--save", "a.tws")
        resumed = self.hash_of("herd.lua", "--from", "a.tws", "--ticks", 7)
        self.assertEqual(resumed, self.hash_of("herd.lua", "--seed", 9))

    def test_replay_and_diff(self):
        ran = self.hash_of("herd.lua", "--record", "a.twr", "--keyframe-every", 5, "--set", "herd.count=9")
        for words in ([], ["--to", 12]):
            replayed = self.tickwork("replay", "a.twr", "--model", "herd.lua", "--json", *words).stdout
            self.assertEqual(json.loads(replayed)["hash"], ran)
        self.assert_refused(["replay", "a.twr"], "herd.lua", "--model")
        self.assert_refused(["replay", "a.twr", "--model", "small.lua"], "is a scenario", 'its model is "ecosystem"')
        self.write("other.lua", HERD.replace("random(100)", "random(b.tick < 7 and 100 or 50)"))
        self.assertIn("8", self.tickwork("replay", "a.twr", "--model", "other.lua", status=1).stderr)
        self.tickwork("run", "other.lua", "--record", "b.twr", "--set", "herd.count=9")
        found = self.tickwork("diff", "a.twr", "b.twr", "--model", "herd.lua", "--model", "other.lua", status=1)
        self.assert_says(found.stdout, "different at tick 8", "stats.mean")

    def start(self, body, *words):
        process = self.enter(
            subprocess.Popen(
                [TICKWORK, "run", self.model(body), *words], cwd=self.folder, stderr=subprocess.PIPE, text=True
            )
        )
        self.addCleanup(process.kill)
        self.assertEqual(process.stderr.readline(), "stuck\n")
        process.send_signal(signal.SIGINT)
        return process

    def test_a_second_interrupt_ends_a_loop_with_no_end(self):
        # It allocates, since ThreadSanitizer holds a signal back until the next call of the C library.
        loop = "print 'stuck'\nwhile true do pcall(function() while true do local _ = {} end end) end"
        self.assertEqual(self.start(loop).wait(TIMEOUT_SECONDS), -signal.SIGINT)
        system = f"w:system {{ name = 'spin', run = function(b) if b.tick == 3 then {loop} end end }}"
        process = self.start(system, "--record", "a.twr", "--threads", "3")
        self.assertIn("interrupt again", process.stderr.readline())
        process.send_signal(signal.SIGINT)
        self.assert_says(process.communicate(timeout=TIMEOUT_SECONDS)[1], "m.lua:2:", "spin", "interrupted")
        self.assertEqual(process.returncode, 1)
        self.assertIn("3 ticks", self.tickwork("replay", "a.twr", "--model", "m.lua").stdout)

    def test_one_interrupt_waits_for_the_tick(self):
        # It prints more than a pipe holds, so the tick is still running when the signal comes.
        tick = "print 'stuck' for _ = 1, 3 do print(('x'):rep(1 << 21)) end"
        process = self.start(f"w:system {{ name = 'slow', run = function() {tick} end }}", "--save", "a.tws")
        process.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual(self.run_json("m.lua", "--from", "a.tws", "--ticks", 0)["tick"], 1)


class Library(ModelTest):
    def test_nothing_reaches_outside(self):
        for name in ("io", "os", "debug", "package", "load", "loadfile", "dofile", "collectgarbage", "coroutine"):
            self.assert_body_refused(f"print({name})", f"a model has no {name}")
        for method in ("save", "load", "step", "close"):
            self.assert_body_refused(f'w:{method}("made")', f"cannot call w:{method}")
        self.assert_body_refused('w:record { path = "made" }', "cannot call w:record")
        self.assert_body_refused('require("tickwork").world {}', "makes no world")
        self.assertFalse((self.folder / "made").exists())
        self.assertEqual(self.printed('print(string.dump, ("").dump, (getmetatable ""))'), "nil nil nil")

    def test_nothing_differs_between_runs(self):
        for body, phrase in (
            ("tostring({})", "differs in every run"),
            ('("%s"):format(print)', "differs in every run"),
            ('("%p"):format("text")', "differs in every run"),
            ("pairs { [{}] = 1 }", "no repeatable order"),
            ("next { [w] = 1 }", "no repeatable order"),
            ("setmetatable({}, { __gc = print })", "no __gc"),
            ('setmetatable({}, { __mode = "k" })', "__mode"),
            ("math.randomseed(1)", "--seed"),
            ("print(sped)", '"sped" is not defined'),
            ("table.sort { 1, 'a' }", "m.lua:1: attempt to compare"),
        ):
            self.assert_body_refused(body, phrase)

    def test_a_schema_built_with_pairs_has_one_hash_in_every_process(self):
        self.model("""
            local kinds, values = {}, {}
            for word in ("ash birch cedar elm fir larch oak pine rowan yew"):gmatch "%a+" do
              kinds[word], values[word] = "size:f64 kind:symbol", { size = #word, kind = word }
            end
            local names = {}
            for name, fields in pairs(kinds) do w:component(name, fields) names[#names + 1] = name end
            for name in next, kinds do
              w:table { name = name .. "s", components = table.concat(names, " ") }
              values[name].size = math.random()
              w:spawn(name .. "s", values)
            end""")
        self.assertEqual(len({self.hash_of("m.lua", "--ticks", 1) for _ in range(8)}), 1)

    def test_order(self):
        body = """local t, keys = { b = 1, a = 1, [2] = 1, [-1.5] = 1 }, {}
            for key in pairs(t) do keys[#keys + 1] = key end
            for key in next, t do keys[#keys + 1], t[key] = key, nil end
            for _, key in pairs(setmetatable({}, { __pairs = function() return ipairs { "own" } end })) do
              keys[#keys + 1] = key
            end
            print(table.concat(keys, " "), next(t))"""
        self.assertEqual(self.printed(body), "-1.5 2 a b -1.5 2 a b own nil")
        body = """local list = {}
            for i = 1, 301 do list[i] = i end
            table.sort(list, function(a, b) return a % 7 < b % 7 end)
            print(table.concat(list, " "))"""
        self.assertEqual([*map(int, self.printed(body).split())], sorted(range(1, 302), key=lambda i: i % 7))

    def test_the_maths_is_the_portable_maths(self):
        body = """local tw, unlike = require "tickwork", 0
            for i = 1, 2000 do
              local x = i / 37
              for _, name in ipairs { "sin", "cos", "exp", "log" } do
                if math[name](x) ~= tw[name](x) then unlike = unlike + 1 end
              end
              if math.atan(x, 3) ~= tw.atan2(x, 3) then unlike = unlike + 1 end
            end
            print(unlike, math.log(1000, 10), math.log(2 ^ 29, 2), math.pow)
            print(math.tan(1), math.asin(0.5), math.acos(-0.5), math.atan(2), math.log(5, 3))"""
        exact, near = self.printed(body).splitlines()
        self.assertEqual(exact, "0 3.0 29.0 nil")
        for got, wanted in zip(
            near.split(), (1.5574077247, 0.5235987756, 2.0943951024, 1.1071487178, 1.4649735207), strict=True
        ):
            self.assertAlmostEqual(float(got), wanted, places=9)

    def test_powers_are_portable_and_keep_their_meaning(self):
        body = r"""local tw, unlike = require "tickwork", 0
            for i = 1, 500 do
              local t = { x = i / 37, f = function(_, x) return x, 0 end }
              for _, power in ipairs { t.x ^ 1.7, t["x"]^1.7, (t.x) --[=[ ^ ]=] ^ 1.7, t:f(t.x) ^ 17e-1 } do
                if power ~= tw.pow(t.x, 1.7) then unlike = unlike + 1 end
              end
            end
            local own = setmetatable({}, { __pow = function(a, b) return type(a) .. type(b) end })
            print(unlike, -2 ^ 3, 2 ^ 2 ^ 3, 2 ^ -1, 3 * 2 ^ (1 + 2) - 1, 0x1p+1 ^ 3, 1e+1 ^ 3, 4 ^ 2.5, #"ab" .. 2^3)
            print(own ^ 3, 3 ^ own, (2 ^ tw.range(3)):sum(), (tw.range(2) ^ 3):sum(), "a\"^b", [[^]]) -- x ^ y
        """
        exact, others = self.printed(body).splitlines()
        self.assertEqual(exact, "0 -8.0 256.0 0.5 23.0 8.0 1000.0 32.0 28.0")
        self.assertEqual(others, 'tablenumber numbertable 14.0 9.0 a"^b ^')
        self.assert_body_refused("print(2 ^ {})", "arithmetic on a table")

    def test_random_numbers(self):
        body = """local seen = { 0, 0, 0, 0, 0 }
            for _ = 1, 5000 do local k = math.random(-2, 2) + 3 seen[k] = seen[k] + 1 end
            print(table.unpack(seen))
            for _, name in ipairs { "a", "b" } do
              w:component(name) w:table { name = name .. "s", components = name }
              w:system { name = name, tables = "as bs", run = function() print(math.random(0), math.random(0)) end }
            end"""
        counts, draws = self.printed(body).split("\n", 1)
        self.assertTrue(all(880 < int(count) < 1120 for count in counts.split()), counts)
        self.assertEqual(len(set(re.findall(r"\d+", draws))), 16)


if __name__ == "__main__":
    unittest.main()
