"""Scenario files and --set: what is accepted, what is refused, and the limits."""

import unittest

from command import SMALL, CommandTest


class ScenarioTest(CommandTest):
    def assert_file_refused(self, content, *phrases):
        self.assert_refused(["run", self.write("bad.lua", content)], "bad.lua", *phrases)

    def assert_edit_refused(self, old, new, *phrases):
        self.assertIn(old, SMALL)
        self.assert_file_refused(SMALL.replace(old, new), *phrases)


class Files(ScenarioTest):
    def test_however_it_was_saved(self):
        expected, text = self.hash_of("small.lua"), "-- prairie d'été\n" + SMALL
        windows = "\ufeff" + text.replace("\n", "\r\n")
        for content in (
            *(windows.encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")),
            text.encode("cp1252"),
            text.replace("\n", "\r"),
            text.rstrip(),
            "#!/usr/bin/env -S tickwork run\n" + text,
            text.replace("count = 100", "count = 1e2"),
        ):
            with self.subTest(content[:40]):
                self.assertEqual(self.hash_of(self.write("saved.lua", content)), expected)

    def test_a_pipe(self):
        self.assertIn(self.hash_of("small.lua"), self.tickwork("run", "/dev/stdin", input=SMALL).stdout)

    def test_files_that_are_no_scenario(self):
        self.assert_refused(["run", "absent.lua"], "absent.lua", "No such file")
        self.assert_refused(["run", "."], "directory")
        self.assert_file_refused("", "returns nothing")
        self.assert_file_refused("return 7", "returns a number")
        self.assert_file_refused("return {}", "model is missing")
        self.assert_file_refused(b"\x1bLuaT\0\x19\x93", "binary")
        self.assert_file_refused(SMALL.encode("utf-16")[:-1], "cut short")
        self.assert_file_refused(SMALL.encode("utf-16-le"), "byte-order mark", "UTF-8")

    def test_errors_in_lua_name_the_line(self):
        self.assert_edit_refused("hz = 30", "hz = = 30", "bad.lua:6:")
        self.assert_file_refused(SMALL.replace("hz = 30", "hz = = 30").replace("\n", "\r\n"), "bad.lua:6:")
        self.assert_edit_refused("hz = 30", "hz = sied", "bad.lua:6:", '"sied" is not defined')
        self.assert_edit_refused('"ecosystem"', "\u201cecosystem\u201d", "bad.lua:3:", "curly quote")
        self.assert_file_refused("\x1b[32m" + SMALL, "bad.lua:1:", "colour code")

    def test_a_long_path_is_not_shortened(self):
        name = self.write("long" * 40 + ".lua", "\nerror('no')")
        self.assert_refused(["run", name], f"{name}:2: no")


class Keys(ScenarioTest):
    def test_a_key_that_is_given_twice(self):
        self.assert_edit_refused("hz = 30", "ticks --[[ more ]] = 30", "bad.lua:6:", '"ticks" is given twice', "line 5")
        self.assert_edit_refused("burn = 10", "burn = 10, speed = 4", '"speed" is given twice')
        self.assert_refused(["run", "small.lua", "--set", "food={count=1, value=2, count=3}"], '"count" is given twice')
        harmless = """side = 1, { side = 2 }, n = side == 1, side == 2, "side = 3", -- side = 4
          f = function() local a a = 1 if a then a = 2 end for _ = 1, 2 do a = 3 end repeat a = 4 until a a = 5 end"""
        self.write("twice.lua", SMALL.replace("return", f"local _ = {{ {harmless} }}\nreturn"))
        self.assertEqual(self.hash_of("twice.lua"), self.hash_of("small.lua"))

    def test_unknown_keys(self):
        self.assert_edit_refused("speed", "sped", 'unknown key "creature.sped"; did you mean "creature.speed"?')
        self.assert_edit_refused("creature", "creatures", 'did you mean "creature"?')
        self.assert_edit_refused("model", "modle", 'did you mean "model"?')
        self.assert_edit_refused("ticks", "tick", 'did you mean "ticks"?')
        self.assert_edit_refused("rate", "Rate", 'did you mean "spawners.1.rate"?')
        self.assert_edit_refused("value = 5", "value = 5, colour_name = 1", "food.colour_name", "the keys there are")
        self.assert_edit_refused("count = 120", "count = 120,000", "a comma inside a number")

    def test_bad_values_in_a_file_and_in_set(self):
        for key, old, lua, word, phrase in (
            ("creature.count", "count = 100", "-1", "-1", "not -1"),
            ("creature.count", "count = 100", "1.5", "1.5", "must be an integer"),
            ("creature.count", "count = 100", "1e12", "1e12", "must be an integer from"),
            ("creature.speed", "speed = 8", "0/0", "nan", "not NaN"),
            ("creature.speed", "speed = 8", "math.huge", "inf", "not inf"),
            ("creature.speed", "speed = 8", '"8"', '"8"', 'not the string "8"'),
            ("creature.speed", "speed = 8", "{}", "{}", "not a table"),
            ("spawners.1.rate", "rate = 200", "true", "true", "not true"),
            ("ticks", "ticks = 10", "-5", "-5", "not -5"),
            ("hz", "hz = 30", "0", "0", "not 0"),
            ("model", 'model = "ecosystem"', "3", "3", "must be a string"),
        ):
            self.assert_edit_refused(old, f"{old.split()[0]} = {lua}", key, phrase)
            self.assert_refused(["run", "small.lua", "--set", f"{key}={word}"], "small.lua with --set", key, phrase)

    def test_what_is_not_data(self):
        self.assert_edit_refused("hz = 30", "hz = print", "hz must be data")
        self.assert_edit_refused("hz = 30", '["a.b"] = 1', '"a.b"')
        self.assert_edit_refused("hz = 30", "[true] = 1", "a boolean as a key")
        self.assert_edit_refused("hz = 30", r'hz = "a\0"', "NUL")
        self.assert_file_refused("local t = {} t.t = t return t", "contains itself")


class Set(ScenarioTest):
    def test_it_is_the_same_as_editing_the_file(self):
        expected = self.hash_of(self.write("edited.lua", SMALL.replace("rate = 200", "rate = 90")))
        self.assertNotEqual(expected, self.hash_of("small.lua"))
        for sets in (
            ["spawners.1.rate=90"],
            ["spawners[1].rate = 9e1"],
            ["spawners.1.rate=-1", "spawners.1.rate=90"],
            ["spawners={{x=0, y=0, width=20, height=20, rate=90}}"],
        ):
            with self.subTest(sets):
                self.assertEqual(self.hash_of("small.lua", *(f"--set={each}" for each in sets)), expected)

    def test_text(self):
        for value, text in (("two words", "two words"), ("a=b", "a=b"), ("'12'", "12"), ("", "")):
            self.assertIn(f"says [{text}]", self.tickwork("run", "probe.lua", "--set", f"say={value}").stderr)

    def test_refusals(self):
        for assignment, phrase in (
            ("creature.speed", "KEY=VALUE"),
            ("=4", "KEY=VALUE"),
            ("creature..speed=4", "is not a key"),
            ("creature.sped=4", 'did you mean "creature.speed"?'),
            ("speed=4", 'did you mean "creature.speed"?'),
            ("creature=4", "creature must be a table"),
            ("spawners.3.rate=4", "no item 2"),
            ("spawners={", "with --set"),
        ):
            self.assert_refused(["run", "small.lua", "--set", assignment], phrase)


class Sandbox(ScenarioTest):
    def test_nothing_reaches_outside(self):
        for name, use in (
            ("io", 'io.open("made", "w")'),
            ("os", 'os.rename("small.lua", "made")'),
            ("require", 'require("io")'),
            ("package", 'package.loadlib("./probe.so", "*")'),
            ("dofile", 'dofile("small.lua")'),
            ("load", 'load("return 1")'),
            ("debug", "debug.sethook()"),
            ("setmetatable", "setmetatable({}, {})"),
        ):
            self.assert_file_refused(f"{use}\n{SMALL}", "bad.lua:1:", f"has no {name}")
        self.assertFalse((self.folder / "made").exists())

    def test_every_process_gets_the_same_settings(self):
        self.write(
            "order.lua",
            """local words = { math.random(1 << 40) }
            for key in pairs({ d = 1, b = 1, c = 1, a = 1, e = 1 }) do words[#words + 1] = key end
            return { model = "probe.so", say = table.concat(words, " ") }""",
        )
        first, second = (self.tickwork("explain", "order.lua").stderr for _ in range(2))
        self.assertRegex(first, r"says \[\d+ a b c d e\]")
        self.assertEqual(first, second)
        self.assert_file_refused("return { model = tostring({}) }", "differs in every run")

    def test_its_maths_is_that_of_a_model(self):
        table = 'local all = {} for i = 1, 500 do all[i] = ("%a"):format(math.tan(i) + math.exp(i / 99)) end\n'
        table += 'print(table.concat(all, " "))\n'
        self.write("scenario.lua", table + SMALL)
        self.write("model.lua", table + 'return { name = "m", set_up = function() end }')
        scenario, model = (
            self.tickwork("explain", name).stderr.split()[:500] for name in ("scenario.lua", "model.lua")
        )
        self.assertEqual((len(scenario), scenario), (500, model))

    def test_its_powers_are_those_of_a_model(self):
        show = 'local all = {} for i = 1, 2000 do all[i] = ("%%a"):format(%s) end print(table.concat(all, " "))\n'
        self.write("scenario.lua", show % "(i / 37) ^ 1.7" + SMALL)
        portable = show % 'require("tickwork").pow(i / 37, 1.7)'
        self.write("model.lua", portable + 'return { name = "m", set_up = function() end }')
        scenario, model = (
            self.tickwork("explain", name).stderr.split()[:2000] for name in ("scenario.lua", "model.lua")
        )
        self.assertEqual((len(scenario), scenario), (2000, model))
        self.assertEqual(
            self.hash_of("small.lua", "--set", "world={width=10^3, height=2^10}"),
            self.hash_of("small.lua", "--set", "world={width=1000, height=1024}"),
        )

    def test_print_stays_out_of_the_result(self):
        result = self.tickwork("run", self.write("loud.lua", "print('side', 20)\n" + SMALL), "--json")
        self.assertEqual(result.stdout[0], "{")
        self.assertIn("side 20\n", result.stderr)

    def test_the_time_limit(self):
        self.assert_file_refused("while true do pcall(function() while true do end end) end", "bad.lua:1", "time limit")
        self.assert_file_refused('("a"):rep(60):find(("a*"):rep(30) .. "b")', "time limit of 2 seconds")

    def test_the_limits_of_size(self):
        self.assert_file_refused('return { ("x"):rep(1 << 28) }', "memory limit of 128 MiB")
        self.assert_file_refused(" " * (16 << 20) + SMALL, "limit of 16 MiB")
        self.assert_file_refused("local t = {} for _ = 1, 40 do t = { t } end return t", "limit of 32 tables")
        self.assert_file_refused('return { [("k"):rep(256)] = 1 }', "limit of 255 bytes")
        self.assert_file_refused('print(("x"):rep(70000))', "limit of 65536 bytes")
        self.assert_file_refused("local t = {} for i = 1, 250000 do t[i] = i end return t", "limit of 250000 values")

    def test_a_table_is_counted_before_its_items_are_read(self):
        self.assert_file_refused("local t = { print } for i = 2, 250000 do t[i] = i end return t", "250000 values")


if __name__ == "__main__":
    unittest.main()
