"""tickwork export, and run --load."""

import csv
import io
import unittest
from pathlib import Path

from command import CommandTest


class CsvTest(CommandTest):
    def export(self, *words):
        return self.tickwork("export", *words).stdout

    def rows(self, *words):
        return list(csv.DictReader(io.StringIO(self.export(*words))))


class Ignore(CsvTest):
    def test_named_columns_are_left_out(self):
        Path(self.folder, "a.csv").write_text('id,x,"net, of tax",y\nAnn,1,n/a,2\n')
        load = ["run", "probe.lua", "--ticks", 0, "--load", "things=a.csv"]
        self.tickwork(*load, "--ignore", "things=id,net\\, of tax", "--ignore", "things=y", "--save", "s")
        self.assertEqual([(row["pos.x"], row["pos.y"]) for row in self.rows("s", "things")], [("1", "0")])
        self.assert_refused(load, 'no column "id"')
        self.assert_refused([*load, "--ignore", "things=ID"], 'no column "ID" to ignore')
        self.assert_refused([*load, "--ignore", "thing=id"], "no --load gives that table")
        self.assert_refused([*load, "--ignore", "id"], "TABLE=COLUMN")
        self.assert_refused(["run", "probe.lua", "--ignore", "things=id"], "needs --load")

    def test_parquet_needs_the_python_command(self):
        self.assert_refused(["run", "probe.lua", "--load", "things=a.parquet"], "Parquet", "pip install")


class Export(CsvTest):
    def test_a_recording_gives_every_row_of_a_log(self):
        self.tickwork("run", "probe.lua", "--record", "r", "--save", "s")
        self.assertEqual(
            self.export("r", "squares"), "row,square.value\n" + "".join(f"{t},{t * t}\n" for t in range(20))
        )
        self.assertEqual(self.export("r", "squares", "--tick", 3), "row,square.value\n0,0\n1,1\n2,4\n")
        self.assertEqual([row["row"] for row in self.rows("s", "squares")], ["16", "17", "18", "19"])

    def test_any_tick_of_a_recording_is_as_a_snapshot_of_it(self):
        self.tickwork("run", "small.lua", "--record", "r")
        for tick, flag in ((0, ["--tick", 0]), (7, ["--tick", 7]), (10, [])):
            self.tickwork("run", "small.lua", "--ticks", tick, "--save", "s")
            self.assertGreater(len(self.rows("s", "creatures")), 50)
            self.assertEqual(self.export("r", "creatures", *flag), self.export("s", "creatures"))

    def test_a_tick_that_cannot_be_replayed_names_the_keyframe(self):
        self.tickwork("run", "probe.lua", "--record", "r")
        result = self.tickwork("export", "r", "things", "--tick", 2, status=2)
        self.assertEqual(result.stdout, "")
        self.assert_says(result.stderr, "--model", "--tick 0")
        self.assertEqual(
            [row["pos.x"] for row in self.rows("r", "things", "--tick", 2, "--model", "./probe.so")], ["1", "0"]
        )

    def test_refusals(self):
        self.tickwork("run", "small.lua", "--save", "s")
        self.assert_refused(["export", "s", "creature"], 'no table "creature"', "creatures, food")
        self.assert_refused(["export", "s", "creatures", "--tick", 11], "--tick", "10")
        self.assert_refused(["export", "small.lua", "creatures"], "small.lua")
        self.assert_refused(["export", "s"], "table")

    def test_a_full_disk_is_a_failure(self):
        self.tickwork("run", "small.lua", "--save", "s")
        with Path("/dev/full").open("w", encoding="utf-8") as full:
            result = self.tickwork("export", "s", "creatures", status=1, stdout=full)
        self.assertRegex(result.stderr, r"\Atickwork: cannot write to standard output: No space.*\n\Z")


class Load(CsvTest):
    def test_exported_starting_rows_give_the_same_run(self):
        self.tickwork("run", "small.lua", "--ticks", 0, "--save", "s")
        loads = []
        for table in ("creatures", "food", "food_spawner"):
            loads += ["--load", f"{table}={self.write(table + '.csv', self.export('s', table))}"]
        others = ["--set", "food.count=3", "--set", "spawners.1.rate=1"]
        self.assertEqual(self.hash_of("small.lua", *loads, *others), self.hash_of("small.lua"))

    def test_the_living_are_born_less_dead_and_the_run_replays(self):
        text = "My herd\r\n\r\nEnergy;POS.Y;pos.x\r\n" + "".join(f"{i},5;{i};2\r\n" for i in range(12))
        self.write("herd.csv", text.encode("utf-16"))
        self.tickwork("run", "small.lua", "--load", "creatures=herd.csv", "--record", "r")
        self.assertEqual(
            [row["energy.value"] for row in self.rows("r", "creatures", "--tick", 0)], [f"{i}.5" for i in range(12)]
        )
        born = {row["birth.child"] for row in self.rows("r", "born")}
        dead = {row["death.creature"] for row in self.rows("r", "dead")}
        self.assertTrue(dead and dead <= born)
        self.assertEqual({row["handle"] for row in self.rows("r", "creatures")}, born - dead)
        self.tickwork("replay", "r")

    def test_a_model_needs_no_code_for_it_and_the_file_may_be_a_pipe(self):
        self.tickwork(
            "run",
            "probe.lua",
            "--ticks",
            1,
            "--load",
            "things=/dev/stdin",
            "--save",
            "s",
            input="label.code[2],pos.x\n9,4\n",
        )
        self.assertEqual(
            [(row["pos.y"], row["label.code[2]"]) for row in self.rows("s", "things")], [("5", "9"), ("0", "0")]
        )

    def test_refusals(self):
        self.write("good.csv", "pos.x\n1\n")
        self.write("bad.csv", "pos.x,pos.y\n1,2\n3,four\n")
        with (self.folder / "huge.csv").open("wb") as huge:
            huge.truncate(2_000_000_001)
        for load, *phrases in (
            ("creatures=bad.csv", "tickwork: bad.csv: line 3, column 2 (pos.y)", '"four"'),
            ("creature=good.csv", 'did you mean "creatures"'),
            ("born=good.csv", '"born"', "creatures"),
            ("creatures=none.csv", "none.csv", "No such file"),
            ("creatures=.", "directory"),
            ("creatures=huge.csv", "limit"),
            ("good.csv", "TABLE=FILE"),
        ):
            self.assert_refused(["run", "small.lua", "--load", load, "--save", "s"], *phrases)
        self.assertFalse((self.folder / "s").exists())
        self.tickwork("run", "small.lua", "--save", "s")
        self.assert_refused(["run", "small.lua", "--from", "s", "--load", "food=good.csv"], "--load", "--from")


if __name__ == "__main__":
    unittest.main()
