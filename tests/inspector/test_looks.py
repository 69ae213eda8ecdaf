"""What /api/schema and /api/map say of looks, lattices, networks and samples, in files without their models."""

import json
import math
import unittest

import test_map
from test_map import NO_SHADE, edges, ids, place, within

ROW = math.sqrt(3) / 2


class Drawn(test_map.Viewed):
    def drawing(self, table):
        return next(each["drawing"] for each in json.loads(self.get("schema"))["tables"] if each["name"] == table)

    def places(self, layer):
        left, top, right, bottom = layer["view"]
        pairs = zip(layer["x"], layer["y"], strict=True)
        return [(left + x * (right - left) / 65535, top + y * (bottom - top) / 65535) for x, y in pairs]


class Hive(Drawn):
    RUN = ("tests/inspector/hive.lua", "--keyframe-every", "1", "--record")
    TICK = 1

    def cells(self, layers, **parameters):
        header, array = self.binary("map", layers=layers, **parameters)
        layer = header["layers"][0]
        return {**layer, **layer["cells"], "shades": array(layer["cells"]["shades"], "B", layer["inside"])}

    def test_a_recording_keeps_the_looks_and_the_lattice(self):
        lattice = {"width": 8, "height": 6, "hexagonal": True}
        look = {"shape": "square", "colour": "7=#e0403a -2=#0000ff", "by": "job.rank", "width": None}
        self.assertEqual(self.drawing("bees"), {"form": "points", "directed": False, "lattice": lattice, **look})
        self.assertEqual((self.drawing("hive")["form"], self.drawing("hive")["lattice"]), ("cells", lattice))

    def test_entities_stand_in_the_middle_of_their_hexagons_or_nowhere(self):
        layer = self.layer("bees")
        self.assertEqual((layer["inside"], layer["unplaced"]), (3, 1))
        for got, wanted in zip(self.places(layer), [(1.5, ROW), (2, 2 * ROW), (3.5, 3 * ROW)], strict=True):
            self.assertLess(math.dist(got, wanted), 0.001)
        left, top, right, bottom = layer["view"]
        self.assertTrue(left < -0.5 and top < -0.5 and right > 8 and bottom > 5 * ROW + 0.5)

    def test_cells_are_coloured_by_the_condition_of_their_look_at_the_tick(self):
        for tick in 0, 1, 2:
            self.assertEqual(self.cells("hive:?", tick=tick)["shades"], [cell % 3 <= tick for cell in range(48)])

    def test_a_large_lattice_gives_what_is_in_view_and_then_some_of_it(self):
        for view, step in (edges(6.2, 4.2, 7, 5), 1), (edges(0, 0, 8, 6), 2):
            part = self.cells("hive:comb.honey", width=4, height=3, **view)
            self.assertEqual((part["step"], part["one_in"]), (step, step * step))
            rows = [part["top"] + step * y for y in range(part["rows"])]
            honey = [8 * y + part["left"] + step * x for y in rows for x in range(part["columns"])]
            self.assertEqual(part["scale"], {"low": honey[0], "high": honey[-1]})
            self.assertEqual(part["shades"], [int(254 * (h - honey[0]) / (honey[-1] - honey[0]) + 0.5) for h in honey])

    def test_a_cell_can_be_picked(self):
        picked = json.loads(self.get("pick", table="hive", x=3.4, y=ROW))
        self.assertEqual(picked["entity"], self.export("hive")[11]["handle"])
        self.assertEqual(self.binary("map", layers="hive", selected=picked["entity"])[0]["selected"], [3.5, ROW])

    def test_few_integers_are_categories_and_stay_exact(self):
        ranks = self.layer("bees:job.rank")
        self.assertEqual(ranks["scale"], {"categories": ["-2", "7", "300"], "integers": True})
        self.assertEqual(ranks["shades"], [1, 0, 1])
        self.assertEqual(self.layer("bees:job.serial")["scale"]["categories"], [str(2**53 + i) for i in (1, 2, 3, 4)])

    def test_the_absent_are_counted(self):
        layer = self.layer("bees:load.grams")
        self.assertEqual((layer["absent"], layer["shades"]), (3, [127, NO_SHADE, NO_SHADE]))
        self.assertEqual(self.layer("bees:job.heat")["absent"], 0)


class SplitHive(Hive):
    RUN = ("tests/inspector/hive.lua", "--set", "regions=2", "--keyframe-every", "1", "--record")


class Web(Drawn):
    RUN = ("tests/inspector/web.lua", "--keyframe-every", "1", "--record")

    def nodes(self, tick):
        layer = self.layer("people", tick=tick)
        return dict(zip(ids("people", layer["entities"]), self.places(layer), strict=True))

    def test_a_mesh_is_laid_out_flat_and_stays_when_a_node_joins(self):
        before, after = self.nodes(0), self.nodes(3)
        mesh = list(before.values())[:64]
        for i, a in enumerate(mesh):
            for k, b in enumerate(mesh[:i]):
                self.assertTrue(0.8 < math.dist(a, b) / math.dist(divmod(i, 8), divmod(k, 8)) < 1.6, (i, k))
        (new,) = after.keys() - before.keys()
        self.assertLess(math.dist(after[new], after["people:0:1"]), 2)
        self.assertLess(max(math.dist(before[node], after[node]) for node in list(before)[:64]), 0.6)

    def test_edges_join_their_ends(self):
        self.assertEqual((self.drawing("people")["form"], self.drawing("ties")["directed"]), ("nodes", True))
        nodes, ties = self.nodes(3), self.export("ties")
        header, array = self.binary("map", layers="ties", tick=3, **edges(-50, -50, 50, 50))
        ends = [100 * share - 50 for share in array(header["layers"][0]["edges"]["ends"], "f", 4 * len(ties))]
        self.assertEqual(header["layers"][0]["inside"], 113)
        for i, tie in enumerate(ties):
            wanted = (*nodes[tie["edge.source"]], *nodes[tie["edge.target"]])
            self.assertLess(math.dist(ends[4 * i : 4 * i + 4], wanted), 0.01)

    def test_edges_out_of_view_or_past_the_limit_are_not_sent(self):
        self.assertEqual(self.binary("map", layers="ties", **edges(90, 90, 99, 99))[0]["layers"][0]["inside"], 0)
        self.assertIsNone(self.binary("map", layers="people,ties", limit=111)[0]["layers"][1]["edges"])
        self.assert_refused(400, "no position", "pick", table="ties", x=0, y=0)
        self.assert_refused(400, "no look", "map", layers="people:?")


class Crowd(Drawn):
    RUN = ("scenarios/meadow.lua", "--ticks", "0", "--set", "creature.count=6000", "--set", "food.count=0", "--save")

    def test_a_sample_is_of_the_rows_in_view_with_their_own_shades(self):
        for view in edges(0, 0, 640, 640), edges(0, 0, 300, 300):
            rows = [row for row in self.export("creatures") if within(view, *place(row))]
            layer = self.layer("creatures:pos.x", sample=200, **view)
            self.assertEqual((layer["rows"], layer["entities"]), (6000, None))
            self.assertTrue(150 < layer["inside"] <= 200)
            self.assertAlmostEqual(layer["inside"] * layer["one_in"] / len(rows), 1, delta=0.05)
            low, high = layer["scale"]["low"], layer["scale"]["high"]
            rest = map(place, rows)
            for at, shade in zip(self.places(layer), layer["shades"], strict=True):
                self.assertTrue(any(math.dist(at, other) < 0.02 for other in rest))
                self.assertAlmostEqual(shade, 254 * (at[0] - low) / (high - low), delta=0.6)

    def test_a_close_view_has_every_row_and_any_entity_is_found(self):
        view, last = edges(100, 100, 180, 180), self.export("creatures")[-1]
        whole, close = self.layer("creatures", **view), self.layer("creatures", sample=200, **view)
        self.assertGreater(whole["inside"], 50)
        self.assertEqual(close, whole)
        self.assertEqual(self.layer("creatures", sample=200, selected=last["handle"])["selected"], list(place(last)))
        self.assertEqual(self.layer("creatures", sample=1200)["inside"], 6000)


if __name__ == "__main__":
    unittest.main()
