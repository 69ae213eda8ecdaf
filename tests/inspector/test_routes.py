"""The routes that read tables, logs and the plan, against what `tickwork export` says of the same run."""

import csv
import functools
import io
import json
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from serving import ROOT, TICKWORK, TIMEOUT_SECONDS, Server

ODDMENTS = ROOT / "tests/inspector/oddments.lua"
WOLVES = ROOT / "tests/inspector/wolves.lua"
NAMES = ROOT / "tests/inspector/names.lua"
MEADOW = ROOT / "scenarios/meadow.lua"
LAST = 30


def from_text(kind, text):
    if kind in ("symbol", "i64", "u64") or text in ("NaN", "Inf", "-Inf"):
        return text
    if kind == "entity":
        return None if text == "null" else text
    return float(text) if kind in ("f32", "f64") else json.loads(text)


def from_row(column, row):
    name, kind = column["name"], column["type"]
    if column["length"] > 1:
        return [from_text(kind, row[f"{name}[{i}]"]) for i in range(column["length"])]
    return None if column["optional"] and row[name] == "" else from_text(kind, row[name])


def sort_key(kind, value):
    if kind == "entity":
        return tuple(map(int, value.split(":")[1:])) if value else ()
    return value.encode() if kind == "symbol" else int(value) if kind in ("i64", "u64") else float(value)


def sorted_rows(kind, values, descending):
    nans = [row for row, value in enumerate(values) if value == "NaN"]
    absent = [row for row, value in enumerate(values) if value is None and kind != "entity"]
    rest = sorted(set(range(len(values))) - {*nans, *absent})
    return sorted(rest, key=lambda row: sort_key(kind, values[row]), reverse=descending) + nans + absent


def death(after, by, log=None):
    exact = after == by - 1
    return {"tick": by if exact else None, "exact": exact, "after": after, "by": by, "log": log}


class Recorded(unittest.TestCase):
    """Records RUN, and serves the recording."""

    RUN = (ODDMENTS,)
    MODEL = ("--model", ODDMENTS)
    KEYFRAME_EVERY = 8

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.file = Path(folder.name) / "run.twr"
        words = [TICKWORK, "run", *cls.RUN, "--record", cls.file, "--keyframe-every", str(cls.KEYFRAME_EVERY), "--json"]
        cls.hash = json.loads(subprocess.check_output(words))["hash"]
        cls.server = Server("view", cls.file, *cls.MODEL)
        cls.addClassCleanup(cls.server.stop)
        cls.tables = {table["name"]: table for table in cls.server.get("schema")["tables"]}

    @classmethod
    @functools.cache
    def export(cls, table, tick):
        """Each row's values, by its handle or number."""
        text = subprocess.check_output([TICKWORK, "export", cls.file, table, "--tick", str(tick), *cls.MODEL]).decode()
        columns = cls.tables[table]["columns"]
        return {
            row.get("handle") or int(row["row"]): {column["name"]: from_row(column, row) for column in columns}
            for row in csv.DictReader(io.StringIO(text, newline=""))
        }

    def assert_changes(self, answer, start, end):
        self.assertEqual((answer["from"], answer["to"]), (start, end))
        self.assertEqual([table["name"] for table in answer["tables"]], list(self.tables))
        for table in answer["tables"]:
            before, after = self.export(table["name"], start), self.export(table["name"], end)
            counts = [len(before), len(after), len(after.keys() - before.keys()), len(before.keys() - after.keys())]
            self.assertEqual([table[key] for key in ("rows_before", "rows_after", "born", "died")], counts)
            expected = []
            for name in (column["name"] for column in self.tables[table["name"]]["columns"]):
                changed = [
                    {"entity": None if key == row else key, "row": row, "before": before[key][name], "after": now[name]}
                    for row, (key, now) in enumerate(after.items())
                    if key in before and before[key][name] != now[name]
                ]
                expected += [{"name": name, "changed": len(changed), "examples": changed[:5]}] if changed else []
            self.assertEqual(table["columns"], expected)


class Oddments(Recorded):
    def test_the_schema_finds_positions(self):
        positions = {name: table["position"] for name, table in self.tables.items() if table["position"]}
        self.assertEqual(
            positions,
            {
                "things": {"x": "pos.x", "y": "pos.y"},
                "nothing": {"x": "place.east", "y": "place.north"},
                "spots": {"x": "spot.x", "y": "spot.y"},
            },
        )
        self.assertIn({"name": "index", "kind": "grid", "table": "nothing"}, self.server.get("schema")["modules"])

    def test_every_table_reads_as_it_is_exported(self):
        for name, table in self.tables.items():
            page, rows = self.server.get("rows", table=name, tick=11), self.export(name, 11)
            self.assertEqual((page["tick"], page["total"]), (11, len(rows)))
            self.assertEqual(page["entities"] if table["policy"] == "recycle" else page["rows"], list(rows))
            names = [column["name"] for column in table["columns"]]
            self.assertEqual(page["columns"], {key: [row[key] for row in rows.values()] for key in names})

    def test_awkward_values_arrive_whole(self):
        columns = self.server.get("rows", table="things")["columns"]
        self.assertEqual(columns["odd.text"][:4], ['say "hi"\\', "<b>&amp;</b>", "bell\a\nline", ""])
        self.assertEqual(columns["odd.signed"][:2], [str(-(2**63)), str(2**63 - 1)])
        self.assertEqual(columns["odd.unsigned"][1], str(2**64 - 1))
        self.assertEqual(columns["odd.real"][:3], ["NaN", "Inf", "-Inf"])
        self.assertEqual(columns["shield.hp"][:2], [-1, None])

    def test_pages_come_in_order(self):
        rows = list(self.export("things", 11).values())
        for column in (column for column in self.tables["things"]["columns"] if column["length"] == 1):
            name = column["name"]
            for descending in (0, 1):
                order = sorted_rows(column["type"], [row[name] for row in rows], descending)
                for first, count in ((0, 100), (7, 9), (45, 20), (60, 5)):
                    asked = {"sort": name, "descending": descending, "first": first, "count": count}
                    page = self.server.get("rows", table="things", tick=11, columns=name, **asked)
                    self.assertEqual(page["rows"], order[first : first + count], asked)
                    self.assertEqual(page["columns"], {name: [rows[row][name] for row in page["rows"]]})
        page = self.server.get("rows", table="things", descending=1, first=1, count=3)
        self.assertEqual((page["rows"], page["columns"]["odd.n"]), ([58, 57, 56], [58, 57, 56]))

    def test_an_entity_has_its_values_and_links(self):
        rows = self.export("things", 11)
        found = self.server.get("entity", id="things:59:1", tick=11)
        self.assertEqual((found["row"], found["values"]), (list(rows).index("things:59:1"), rows["things:59:1"]))
        self.assertEqual(found["position"], [59, 2])
        self.assertEqual(found["references"], [{"column": "link.to", "entity": "things:0:1", "alive": True}])
        holders = [key for key, row in rows.items() if row["link.to"]]
        self.assertEqual(
            self.server.get("entity", id="things:0:1", tick=11)["referrers"],
            [{"table": "things", "column": "link.to", "count": len(holders), "entities": holders[:20]}],
        )

    def test_a_trail_follows_the_scrubber(self):
        for tick in (3, 25, 11, LAST, 1):
            named = [row for row in self.export("notes", tick).items() if row[1]["note.about"] == "things:0:1"]
            rows = [
                {"row": row, "tick": i + 1, "column": "note.about", "values": values}
                for i, (row, values) in enumerate(named)
            ]
            log = self.server.get("entity", id="things:0:1", tick=tick)["logs"][0]
            self.assertEqual(log, {"table": "notes", "count": tick, "complete": True, "rows": rows[::-1][:20]})

    def test_the_unborn_are_not_dead(self):
        def state(entity, tick):
            found = self.server.get("entity", id=entity, tick=tick)
            return found["born"], found["alive"], found["died"]

        self.assertEqual(state("things:5:1", 4), (True, True, None))
        self.assertEqual(state("things:5:1", 20), (True, False, death(4, 5, "gone")))
        self.assertEqual(state("things:5:2", 20), (True, True, None))
        for tick in (0, 5):
            self.assertEqual(state("things:5:2", tick), (False, False, None))

    def test_series_fold_each_tick(self):
        sizes = [row["note.size"] for row in self.export("notes", LAST).values()]
        by_tick = [[size for size in sizes[i : i + 3] if size != "NaN"] for i in range(0, 3 * LAST, 3)]
        for fold, of in (("sum", sum), ("min", min), ("max", max), ("mean", lambda some: sum(some) / len(some))):
            series = self.server.get("series", table="notes", column="note.size", fold=fold)
            self.assertEqual((series["ticks"], series["values"]), ([*range(1, LAST + 1)], [*map(of, by_tick)]))
        coarse = self.server.get("series", table="recent", column="note.size", fold="sum", points=4)
        self.assertEqual((coarse["ticks"], coarse["spans"], coarse["read"]), ([10, 20, 30], [10] * 3, [10] * 3))
        self.assertEqual(self.server.get("series", table="things", points=4)["spans"], [1] * 4)
        self.assertEqual(coarse["values"], [sum(map(sum, by_tick[i : i + 10])) / 10 for i in (0, 10, 20)])
        self.assertEqual(self.server.get("series", table="notes")["values"], [3] * LAST)
        self.assertEqual(self.server.get("series", table="things")["values"], [60] * (LAST + 1))

    def test_systems_and_owners(self):
        plan = self.server.get("systems")
        self.assertEqual([system["name"] for system in plan["systems"]], ["age", "mend", "commit"])
        self.assertIn(
            {"access": "emits", "table": "notes", "column": None, "module": None, "fold": None},
            plan["systems"][0]["access"],
        )
        self.assertIn({"table": "things", "column": "pos.y", "owner": "age", "others": ["mend"]}, plan["owners"])
        self.assertEqual([other["name"] for other in plan["other"]], ["(tick start)", "index"])

    def test_changes_match_by_handle(self):
        for start, end in ((3, 11), (11, 3), (11, 11)):
            self.assert_changes(self.server.get("changes", **{"from": start, "to": end}), start, end)

    def test_bad_parameters_are_named(self):
        things, notes = {"table": "things"}, {"table": "notes"}
        cases = [
            *[(route, {}, key) for route, key in (("rows", "table"), ("series", "table"), ("entity", "id"))],
            *[(route, {"table": '<no"ne>'}, '<no"ne>') for route in ("rows", "series")],
            *[(route, {"tick": LAST + 1}, "tick") for route in ("schema", "systems", "changes")],
            *[(route, {"colour": 1}, "colour") for route in ("schema", "rows", "entity", "series", "systems")],
            *[("changes", {key: value}, key) for key in ("from", "to") for value in (-1, LAST + 1, "x")],
            *[("rows", {**things, key: value}, key) for key in ("first", "count", "descending") for value in (-1, "x")],
            *[("rows", {**things, key: "pos.z"}, "pos.z") for key in ("columns", "sort")],
            ("rows", {**things, "count": 1001}, "count"),
            ("rows", {**things, "columns": "pos.x,pos.x"}, "twice"),
            ("rows", {**things, "columns": "pos.x,"}, "no column"),
            ("rows", {**things, "columns": "x" * 500}, "no column"),
            ("rows", {**things, "sort": "link.pair"}, "array"),
            *[("entity", {"id": text}, "`id`") for text in ("things", "things:1", "things:1:1:", "things:-1:1")],
            *[("entity", {"id": text}, "`id`") for text in (f"things:{2**64}:1", f"things:1:{2**20}", "notes:0:1")],
            ("entity", {"id": "none:0:1"}, "none"),
            ("series", {**things, "column": "pos.x"}, "needs a log"),
            ("series", {**notes, "column": "note.about"}, "number"),
            ("series", {**notes, "column": "pos.z"}, "pos.z"),
            ("series", {**notes, "column": "note.size", "fold": "median"}, "median"),
            ("series", {**notes, "fold": "sum"}, "needs a `column`"),
            *[("series", {**notes, "points": points}, "points") for points in (1, 10001)],
        ]
        for route, parameters, phrase in cases:
            with self.subTest(route, **parameters):
                status, body = self.server.ask("GET", route, parameters)
                self.assertEqual(status, 400)
                self.assertIn(phrase, body["error"])
        self.assertEqual(self.server.ask("POST", "mark", {})[0], 409)

    def test_a_live_run_keeps_what_its_windows_drop_and_its_hash(self):
        saved = self.file.with_name("watched.tws")
        live = Server("run", ODDMENTS, "--save", saved)
        self.addCleanup(live.stop)
        tick = live.post("pause")["tick"]
        self.assertEqual(live.ask("GET", "changes", {})[0], 409)
        self.assertEqual(live.ask("GET", "schema", {"tick": 0})[0], 400)
        while tick < LAST:
            plotted = live.get("series", table="recent", column="note.size")
            live.get("entity", id="things:0:1")
            live.get("rows", table="things", sort="odd.text")
            live.get("systems")
            self.assertEqual(live.post("step")["mark"], tick)
            tick += 1
            if tick == 4:
                self.assert_changes(live.get("changes"), 3, 4)
        self.assertEqual(
            plotted["values"], self.server.get("series", table="recent", column="note.size")["values"][:-1]
        )

        page = live.get("rows", table="recent")
        self.assertLess(page["total"], 3 * LAST)
        self.assertEqual(page["rows"], [*range(3 * LAST - page["total"], 3 * LAST)])
        recent = live.get("entity", id="things:0:1")["logs"][1]
        self.assertEqual((recent["count"], recent["rows"][-1]["values"]), (LAST, {}))
        self.assertEqual([row["tick"] for row in recent["rows"]], [*range(LAST, LAST - 20, -1)])
        self.assertEqual(live.post("mark")["mark"], LAST)

        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not saved.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        words = [TICKWORK, "run", ODDMENTS, "--from", saved, "--ticks", "0", "--json"]
        self.assertEqual(json.loads(subprocess.check_output(words))["hash"], self.hash)

    def test_what_a_window_dropped_unseen_is_not_passed_off_as_read(self):
        live = Server("run", ODDMENTS, "--paused")
        self.addCleanup(live.stop)
        live.step_to(20)
        logs = live.get("entity", id="things:0:1")["logs"]
        self.assertEqual([(log["count"] == 20, log["complete"]) for log in logs], [(True, True), (False, False)])
        series = live.get("series", table="recent", column="note.size", points=3)
        self.assertEqual((series["spans"], series["read"]), ([10, 10], [0, logs[1]["count"]]))


class Wolves(Recorded):
    RUN = (WOLVES,)
    MODEL = ("--model", WOLVES)

    def died(self, server, wolf, **parameters):
        return server.get("entity", id=f"wolves:{wolf}:1", **parameters)["died"]

    def test_a_replay_finds_the_tick_of_each_death(self):
        for wolf in range(24):
            self.assertEqual(self.died(self.server, wolf, tick=LAST), death(wolf + 3, wolf + 4))
            self.assertEqual(self.died(self.server, wolf, tick=wolf + 4), death(wolf + 3, wolf + 4))
            self.assertIsNone(self.died(self.server, wolf, tick=wolf + 3))

    def test_without_the_model_a_death_lies_between_keyframes(self):
        bare = Server("view", self.file)
        self.addCleanup(bare.stop)
        for wolf, after, by in ((0, 0, 8), (4, 0, 8), (5, 8, 16), (20, 16, 24), (23, 24, LAST)):
            self.assertEqual(self.died(bare, wolf, tick=LAST), death(after, by))

    def test_so_it_does_with_a_model_that_replays_differently(self):
        edited = self.file.with_name("edited.lua")
        edited.write_text(WOLVES.read_text().replace("level = b.tick + 1", "level = 0"))
        astray = Server("view", self.file, "--model", edited)
        self.addCleanup(astray.stop)
        self.assertEqual(self.died(astray, 7, tick=24), death(8, 16))

    def test_a_live_run_watches_an_entity_from_the_first_request(self):
        live = Server("run", WOLVES, "--paused")
        self.addCleanup(live.stop)
        self.assertIsNone(self.died(live, 7))
        live.step_to(20)
        self.assertEqual(self.died(live, 7), death(10, 11))
        self.assertEqual(self.died(live, 8), death(None, 20))

    def test_without_the_model_only_keyframes_are_compared(self):
        bare = Server("view", self.file)
        self.addCleanup(bare.stop)
        self.assert_changes(bare.get("changes", **{"from": 8, "to": 16}), 8, 16)
        for ticks, name in (({"from": 9, "to": 14}, "from"), ({"from": 8, "to": 14}, "to"), ({"tick": 14}, "tick")):
            status, body = bare.ask("GET", "changes", ticks)
            self.assertEqual(status, 400)
            self.assertRegex(body["error"], f'"{name}" is tick .* choose 8 or 16, or .* --model')


class Damaged(Recorded):
    RUN = (WOLVES, "--ticks", "400")
    MODEL = ("--model", WOLVES)
    KEYFRAME_EVERY = 50

    def view(self, content):
        file = self.file.with_name(f"{hash(bytes(content))}.twr")
        file.write_bytes(content)
        server = Server("view", file, *self.MODEL)
        self.addCleanup(server.stop)
        return server, server.get("status")

    def assert_whole(self, server, tick):
        for route, parameters in (("rows", {"table": "howls", "count": 1000}), ("rows", {"table": "wolves"})):
            self.assertEqual(
                server.get(route, tick=tick, **parameters), self.server.get(route, tick=tick, **parameters)
            )
        self.assertEqual(server.get("entity", id="wolves:7:1", tick=tick)["died"], death(10, 11))

    def test_the_ticks_on_both_sides_of_a_zeroed_page_are_shown(self):
        content = bytearray(self.file.read_bytes())
        middle = len(content) // 2
        content[middle : middle + 4096] = bytes(4096)
        server, status = self.view(content)
        lost = status["damaged_at"]
        self.assertEqual((100 < lost < 300, status["last_tick"], status["cut_short"]), (True, 400, False))
        for tick in (399, lost - 1):
            self.assert_whole(server, tick)
        refusal, body = server.ask("GET", "schema", {"tick": lost})
        self.assertEqual(refusal, 409)
        self.assertIn("damaged", body["error"])
        values = server.get("series", table="howls", column="noise.level")["values"]
        self.assertEqual([value for value in values if value is not None], [*range(1, lost)])

    def test_a_zeroed_end_is_damage_and_a_missing_one_is_not(self):
        content = self.file.read_bytes()
        half = content[: len(content) // 2]
        server, status = self.view(half.ljust(len(content), b"\0"))
        self.assert_whole(server, status["damaged_at"] - 1)
        server, status = self.view(half)
        self.assertEqual((status["damaged_at"], status["cut_short"]), (None, True))
        self.assert_whole(server, status["last_tick"])
        self.assertFalse(self.server.get("status")["cut_short"])


class Names(Recorded):
    RUN = (NAMES,)
    MODEL = ("--model", NAMES)
    KEYFRAME_EVERY = 1000

    def first_change(self, answer):
        example = next(table for table in answer["tables"] if table["name"] == "people")["columns"][0]["examples"][0]
        return example["before"], example["after"]

    def test_a_recording_spells_symbols_that_its_replay_has_forgotten(self):
        names = [f"{tick}.1" for tick in range(1, 200)]
        for order, expected in (({}, names), ({"sort": "tag.name"}, sorted(names))):
            page = self.server.get("rows", table="roll", tick=199, count=200, **order)
            self.assertEqual(page["columns"]["tag.name"], expected)
        self.assertEqual(self.first_change(self.server.get("changes", **{"from": 1, "to": 199})), ("1.1", "199.1"))

    def test_a_mark_keeps_the_texts_of_its_symbols(self):
        live = Server("run", NAMES, "--paused")
        self.addCleanup(live.stop)
        live.step_to(1)
        live.step_to(199)
        self.assertEqual(self.first_change(live.get("changes")), ("1.1", "199.1"))

    def test_an_add_has_its_fold(self):
        access = self.server.get("systems")["systems"][0]["access"]
        folds = {each["column"]: each["fold"] for each in access if each["fold"]}
        self.assertEqual(folds, {"tally.sum": "wrap", "tally.least": "min"})


class Meadow(Recorded):
    RUN = (MEADOW, "--ticks", "1", "--set", "creature.count=70000")
    MODEL = ()

    def test_a_table_of_several_chunks_is_paged_in_order(self):
        text = subprocess.check_output([TICKWORK, "export", self.file, "creatures"], text=True)
        rows = list(csv.DictReader(text.splitlines()))
        for name in ("pos.x", "block.key"):
            values = [float(row[name]) for row in rows]
            for descending in (0, 1):
                order = sorted(range(len(rows)), key=values.__getitem__, reverse=descending)
                for first in (0, 9000, len(rows) // 2, len(rows) - 30):
                    page = self.server.get(
                        "rows", table="creatures", tick=1, sort=name, descending=descending, first=first
                    )
                    self.assertEqual(page["rows"], order[first : first + 100])


if __name__ == "__main__":
    unittest.main()
