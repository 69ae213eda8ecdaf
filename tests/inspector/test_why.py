"""/api/values and /api/why on a recording; /api/pause-when and /api/step-system on a live run."""

import json
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from serving import ROOT, TICKWORK, TIMEOUT_SECONDS, Server

FARM = Path(__file__).with_name("farm.lua")
SYSTEMS = ["age", "fatten", "scatter", "lay", "fox"]


def command(*words):
    return subprocess.run([TICKWORK, *map(str, words)], capture_output=True, text=True, check=False)


class Serving(unittest.TestCase):
    def serve(self, *words):
        server = Server(*words)
        self.addCleanup(server.stop)
        return server

    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def assert_refused(self, answer, status, words):
        self.assertEqual(answer[0], status, answer)
        self.assertIn(words, answer[1]["error"])

    def until(self, server, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition(status := server.get("status")):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)
        return status


class Recorded(Serving):
    def setUp(self):
        self.file = self.folder() / "farm.twr"
        command("run", FARM, "--record", self.file, "--keyframe-every", 4).check_returncode()
        self.server = self.serve("view", self.file, "--model", FARM)

    def why(self, entity, tick, **more):
        while True:
            found = self.server.get("why", id=entity, tick=tick, **more)
            if (tick := found["next"]) is None:
                keys = ("what", "stage", "name", "before", "after")
                return found["tick"], [tuple(event[key] for key in keys) for event in found["events"]]

    def values(self, server, entity, column, **more):
        points = []
        while True:
            found = server.get("values", id=entity, **more)
            points += [(point["tick"], point["values"].get(column)) for point in found["points"]]
            if found["next"] is None:
                return points
            more["from"] = found["next"]

    def test_values_are_those_of_each_tick_of_a_life(self):
        self.assertEqual(self.values(self.server, "hens:0:1", "life.age"), [(t, t) for t in range(10)])
        self.assertEqual(self.values(self.server, "hens:2:1", "life.age", every=10), [(t, t) for t in (0, 10, 20, 25)])
        self.assertEqual([tick for tick, _ in self.values(self.server, "eggs:1:1", None)], list(range(9, 20)))
        self.assertEqual(self.values(self.server, "eggs:7:1", None), [])

    def test_the_last_change_is_found_however_the_search_is_cut(self):
        for ticks in (1, 3, 64):
            for column, before, after in (
                ("body.weight", 0, 7),
                ("body.mood", "calm", "cross"),
                ("diary.days", [], [4]),
            ):
                found = self.why("hens:2:1", 25, column=column, ticks=ticks)
                self.assertEqual(found, (5, [("change", "system", "fatten", before, after)]))
        self.assertEqual(self.why("hens:2:1", 4, column="body.weight"), (None, []))
        self.assertEqual(self.why("hens:2:1", 12, column="life.age"), (12, [("change", "system", "age", 11, 12)]))

    def test_adds_claims_and_resets(self):
        hen = "hens:2:1"
        self.assertEqual(self.why(hen, 7, column="feed.grain"), (7, [("add", "system", "scatter", 0, 2)]))
        self.assertEqual(self.why(hen, 7, column="perch.by"), (7, [("claim", "system", "scatter", None, hen)]))
        self.assertEqual(self.why(hen, 20, column="feed.grain"), (8, [("change", "reset", None, 2, 0)]))

    def test_births_and_deaths(self):
        self.assertEqual(self.why("hens:1:1", 25), (20, [("death", "system", "fox", None, None)]))
        born = self.why("eggs:1:1", 15, column="nest.mother")
        self.assertEqual(born, (9, [("birth", "system", "lay", None, "hens:1:1")]))
        (death,) = self.server.get("why", id="eggs:1:1", tick=25)["events"]
        self.assertEqual((death["stage"], death["note"]), ("commit", "it died with the entity in its nest.mother"))
        self.assertEqual(self.why("eggs:1:1", 8), (None, []))

    def test_a_lattice_stores_the_position_of_what_a_system_has_moved(self):
        model = ROOT / "models/lua/wolf_sheep.lua"
        command("run", model, "--ticks", 1, "--record", self.file).check_returncode()
        self.server = self.serve("view", self.file, "--model", model)
        moves = [event for axis in "xy" for event in self.why("wolves:0:1", 1, column=f"pos.{axis}")[1]]
        self.assertEqual({event[:3] for event in moves}, {("change", "module", "meadow")})

    def test_bad_questions(self):
        for parameters, words in (({"id": "hens"}, "table:slot"), ({"id": "hens:0:1", "column": "x"}, "no entity has")):
            self.assert_refused(self.server.ask("GET", "why", parameters), 400, words)
        self.assert_refused(self.server.ask("POST", "pause-when", {"where": "tag.n > 1"}), 409, "a file")
        self.assert_refused(self.server.ask("POST", "step-system", {}), 409, "a file")

    def test_without_the_model_there_are_keyframes_and_no_causes(self):
        bare = self.serve("view", self.file)
        self.assertEqual(self.values(bare, "hens:0:1", "life.age"), [(0, 0), (4, 4), (8, 8)])
        self.assert_refused(bare.ask("GET", "why", {"id": "hens:0:1", "tick": 8}), 400, "--model")

    def test_diff_names_the_system_even_if_its_effect_waits_for_the_commit(self):
        other = self.file.with_name("other.twr")
        for setting, system in (("weight=8", "fatten"), ("lay_at=3", "lay"), ("fox=4", "fox")):
            command("run", FARM, "--record", other, "--set", setting).check_returncode()
            words = ("diff", self.file, other, "--model", FARM)
            self.assertIn(f'  they part in system "{system}"\n', command(*words).stdout)
            parted = json.loads(command(*words, "--json").stdout)["parted"]
            self.assertEqual(parted, {"stage": "system", "name": system, "only_in": None})
        self.assertIsNone(json.loads(command("diff", self.file, other, "--json").stdout)["parted"])

    def test_diff_names_a_system_that_one_model_lacks(self):
        edited, other = self.file.with_name("edited.lua"), self.file.with_name("other.twr")
        edited.write_text(FARM.read_text().replace("\nend\n", '\nw:remove_system("fatten")\nend\n'))
        command("run", edited, "--record", other).check_returncode()
        said = command("diff", other, self.file, "--model", edited, "--model", FARM).stdout
        self.assertIn(f'they part in system "fatten", which only {self.file} runs there', said)


class Live(Serving):
    def run_to_match(self, server, **condition):
        self.assertIsNone(server.post("pause-when", **condition)["pause_when"]["tick"])
        server.post("resume")
        status = self.until(server, lambda status: status["pause_when"]["tick"] is not None)
        self.assertTrue(status["paused"])
        self.assertEqual(server.get("schema")["tick"], status["pause_when"]["tick"])
        return [status["pause_when"][key] for key in ("tick", "count", "entity")]

    def step_system(self, server):
        before = server.get("status")
        server.post("step-system")
        place = lambda status: (status["tick"], status["held_after"])  # noqa: E731
        moved = lambda status: place(status) not in (place(before), (before["tick"], None))  # noqa: E731
        return place(self.until(server, moved))

    def test_a_run_pauses_at_the_first_match_and_only_then(self):
        server = self.serve("run", FARM, "--paused")
        self.assertEqual(self.run_to_match(server, where="body.weight > 0 and tag.n >= 2"), [5, 2, "hens:1:1"])
        self.assertEqual(self.run_to_match(server, where="tag.n > 0", table="kills"), [10, 1, None])
        self.assertEqual(self.run_to_match(server, where="tag.n > 0", table="kills"), [20, 1, None])
        self.assertEqual(server.post("pause-when", where="life.age > 1")["pause_when"]["tick"], 20)
        self.assert_refused(server.ask("POST", "pause-when", {"where": "body.aeg > 1"}), 400, "aeg")
        self.assert_refused(server.ask("POST", "pause-when", {"where": "x", "table": "cats"}), 400, "cats")
        self.assert_refused(server.ask("GET", "why", {"id": "hens:2:1"}), 409, "--record")
        self.assertIsNone(server.post("pause-when")["pause_when"])

    def test_systems_are_stepped_in_turn(self):
        server = self.serve("run", FARM, "--paused")
        server.step_to(4)
        for system in SYSTEMS:
            self.assertEqual(self.step_system(server), (4, system))
            values = server.get("entity", id="hens:0:1")["values"]
            self.assertEqual((values["life.age"], values["body.weight"]), (5, 0 if system == "age" else 7))
        self.assertEqual(self.step_system(server), (5, None))
        self.assertEqual(self.step_system(server), (5, "age"))
        server.step_to(7)
        self.assertEqual(server.get("schema")["tick"], 7)
        self.assertEqual(self.step_system(server), (7, "age"))  # and Ctrl-C must end it from there

    def test_a_setting_waits_for_the_end_of_a_held_tick(self):
        model, folder = FARM.with_name("sails.lua"), self.folder()
        run = ("run", model, "--ticks", 3, "--record")
        command(*run, folder / "plain.twr").check_returncode()
        server = Server(*run, folder / "set.twr", "--paused", "--controls")
        try:
            self.step_system(server)
            self.assert_refused(server.ask("POST", "set", {"key": "sails", "value": 3}), 409, "step to its end")
            server.step_to(1)
            server.post("set", key="sails", value=3)
            server.step_to(3)
            self.until(server, lambda status: status["finished"])
        finally:
            server.stop()
        said = command("diff", folder / "plain.twr", folder / "set.twr", "--model", model).stdout
        self.assertRegex(said, '(?s)at tick 2.*they part in system "sail"')

    def test_looking_inside_ticks_changes_no_hash(self):
        folder = self.folder()
        small = ("--set", "side=20")
        for words in ((FARM,), (ROOT / "scenarios/factory.lua",), (ROOT / "models/lua/wolf_sheep.lua", *small)):
            run = ("run", *words, "--ticks", 4, "--save")
            command(*run, folder / "plain.tws").check_returncode()
            server = Server(*run, folder / "held.tws", "--paused")
            try:
                while self.step_system(server)[0] < 3:
                    schema = server.get("schema")
                    placed = [table["name"] for table in schema["tables"] if table["position"]]
                    server.fetch("map", layers=",".join(placed))
                    for module in schema["modules"]:
                        if module["kind"] == "pipes":
                            server.fetch("pipes", module=module["name"], left=-1e6, top=-1e6, right=1e6, bottom=1e6)
                    for route in ("changes", "measures", "systems"):
                        server.get(route)
                server.post("resume")
                self.until(server, lambda status: status["finished"])
            finally:
                server.stop()
            self.assertRegex(command("diff", folder / "plain.tws", folder / "held.tws").stdout, "^same")


if __name__ == "__main__":
    unittest.main()
