"""/api/map, /api/pick and /api/pipes over saved worlds, against what `tickwork export` says is in them."""

import csv
import json
import math
import struct
import subprocess
import tempfile
import unittest
import urllib.error
import urllib.parse
from collections import Counter, defaultdict
from pathlib import Path

from serving import ROOT, TICKWORK, Server

NO_SHADE = 255


def edges(left, top, right, bottom):
    return {"left": left, "top": top, "right": right, "bottom": bottom}


def f32(text):
    return struct.unpack("f", struct.pack("f", float(text)))[0]


def place(row):
    return f32(row["pos.x"]), f32(row["pos.y"])


def within(view, x, y):
    return view["left"] <= x <= view["right"] and view["top"] <= y <= view["bottom"]


def ids(table, handles):
    return [f"{table}:{handle & 0xFFFFFFFF}:{handle >> 32 & 0xFFFFF}" for handle in handles]


class Viewed(unittest.TestCase):
    """Runs RUN, whose last word is the flag that writes a file, and serves that file."""

    RUN = ()
    TICK = None

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.file = Path(folder.name) / "world.tw"
        subprocess.run([TICKWORK, "run", *cls.RUN, cls.file], cwd=ROOT, check=True, capture_output=True)
        cls.server = Server("view", cls.file)
        cls.addClassCleanup(cls.server.stop)

    def export(self, table):
        words = [TICKWORK, "export", self.file, table, *(["--tick", str(self.TICK)] if self.TICK else [])]
        return list(csv.DictReader(subprocess.check_output(words, text=True).splitlines()))

    def get(self, route, **parameters):
        query = urllib.parse.urlencode({**({"tick": self.TICK} if self.TICK else {}), **parameters})
        with self.server.opener.open(f"{self.server.origin}/api/{route}?{query}", timeout=60) as answer:
            return answer.read()

    def binary(self, route, **parameters):
        body = self.get(route, **parameters)
        (length,) = struct.unpack_from("<I", body)
        start = (4 + length + 7) // 8 * 8

        def array(offset, code, count):
            return None if offset is None else list(struct.unpack_from(f"<{count}{code}", body, start + offset))

        return json.loads(body[4 : 4 + length]), array

    def layer(self, layers, **parameters):
        """The first layer with its arrays, and the header's members too."""
        header, array = self.binary("map", layers=layers, **parameters)
        layer = header["layers"][0]
        codes = {"entities": "Q", "x": "H", "y": "H", "counts": "H", "shades": "B", "headings": "B"}
        count = layer["inside"] if layer["points"] else header["width"] * header["height"]
        arrays = {name: array(at, codes[name], count) for name, at in (layer["points"] or layer["density"]).items()}
        return {**header, **layer, **arrays}

    def assert_refused(self, status, phrase, route, **parameters):
        with self.subTest(parameters), self.assertRaises(urllib.error.HTTPError) as caught:
            self.get(route, **parameters)
        with caught.exception as answer:
            self.assertEqual(answer.code, status)
            self.assertIn(phrase, json.load(answer)["error"])


class Meadow(Viewed):
    RUN = ("scenarios/meadow.lua", "--ticks", "12", "--set", "creature.count=3000", "--record")
    TICK = 9
    VIEW = edges(100, 50, 356, 562)

    def inside(self):
        return [row for row in self.export("creatures") if within(self.VIEW, *place(row))]

    def test_points_are_the_rows_in_view(self):
        rows, layer = self.inside(), self.layer("creatures:energy.value", **self.VIEW)
        energies = [f32(row["energy.value"]) for row in self.export("creatures")]
        low, high = min(energies), max(energies)
        self.assertGreater(len(rows), 500)
        self.assertEqual((layer["tick"], layer["rows"], layer["scale"]), (9, len(energies), {"low": low, "high": high}))
        self.assertEqual(ids("creatures", layer["entities"]), [row["handle"] for row in rows])
        for i, row in enumerate(rows):
            self.assertAlmostEqual(100 + layer["x"][i] * 256 / 65535, place(row)[0], delta=0.002)
            self.assertAlmostEqual(50 + layer["y"][i] * 512 / 65535, place(row)[1], delta=0.004)
            self.assertAlmostEqual(
                layer["shades"][i], 254 * (f32(row["energy.value"]) - low) / (high - low), delta=0.51
            )
            heading = math.atan2(f32(row["vel.y"]), f32(row["vel.x"]))
            self.assertEqual(layer["headings"][i], round(heading * 128 / math.pi) % 256)

    def test_one_past_the_limit_gives_counts_and_mean_shades(self):
        rows, cells = self.inside(), defaultdict(list)
        points = self.layer("creatures:energy.value", limit=len(rows), **self.VIEW)
        self.assertIsNone(points["density"])
        for row, shade in zip(rows, points["shades"], strict=True):
            x, y = place(row)
            cells[int((y - 50) // 16) * 16 + int((x - 100) // 16)].append(shade)
        image = self.layer("creatures:energy.value", limit=len(rows) - 1, width=16, height=32, **self.VIEW)
        self.assertEqual(image["inside"], len(rows))
        self.assertEqual(image["counts"], [len(cells[i]) for i in range(512)])
        means = [int(sum(cells[i]) / len(cells[i]) + 0.5) if cells[i] else NO_SHADE for i in range(512)]
        self.assertEqual(image["shades"], means)

    def test_a_count_stops_at_its_largest(self):
        image = self.layer("food", width=1, height=1)
        self.assertEqual(image["counts"], [65535])
        self.assertEqual(image["inside"], len(self.export("food")))

    def test_pick_finds_the_nearest(self):
        best = min(self.export("creatures"), key=lambda row: math.dist(place(row), (300, 200)))
        distance = math.dist(place(best), (300, 200))
        for factor, entity, position in (1.01, best["handle"], list(place(best))), (0.99, None, None):
            picked = json.loads(self.get("pick", table="creatures", x=300, y=200, radius=distance * factor))
            self.assertEqual(picked, {"tick": 9, "entity": entity, "position": position})

    def test_the_view_follows_only_the_living(self):
        row = self.export("creatures")[-1]
        x, y = place(row)
        layer = self.layer("creatures", selected=row["handle"], follow=1, **edges(0, 0, 8, 4))
        self.assertEqual((layer["selected"], layer["view"]), ([x, y], [x - 4, y - 2, x + 4, y + 2]))
        layer = self.layer("creatures", selected=row["handle"] + "7", follow=1, **edges(0, 0, 8, 4))
        self.assertEqual((layer["selected"], layer["view"]), (None, [0, 0, 8, 4]))


class Places(Viewed):
    RUN = ("tests/inspector/places.lua", "--save")

    def test_a_fit_leaves_out_strays_and_what_has_no_place(self):
        for limit in 0, 1000:
            layer = self.layer("odd", limit=limit)
            self.assertEqual((layer["rows"], layer["inside"], layer["unplaced"]), (104, 100, 3))
            self.assertLess(layer["view"][2] - layer["view"][0], 12)
            self.assertEqual(self.layer("odd", limit=limit, **edges(-1e18, -1e18, 1e18, 1e18))["inside"], 101)

    def test_one_point_none_absent_positions_and_a_log(self):
        one = self.layer("one:position.x")
        self.assertEqual((one["view"], one["shades"], one["headings"]), ([-12, 195, -2, 205], [0], None))
        none = self.layer("none:pos.x")
        self.assertEqual((none["inside"], none["scale"], none["view"]), (0, {}, [-5, -5, 5, 5]))
        some, marks = self.layer("some"), self.layer("marks")
        self.assertEqual((some["inside"], some["unplaced"]), (15, 5))
        self.assertEqual((marks["inside"], marks["entities"]), (3, None))

    def test_shades_of_every_kind_of_column(self):
        kinds = self.layer("odd:look.kind")
        self.assertEqual((kinds["scale"], kinds["shades"][:4]), ({"categories": ["sheep", "wolf"]}, [1, 0, 0, 1]))
        self.assertEqual(self.layer("odd:has(shield)")["shades"][:4], [1, 1, 1, 0])
        self.assertEqual(self.layer("odd:shield.strength")["shades"][:4], [0, 1, 2, NO_SHADE])
        self.assertEqual(self.layer("odd:look.sizes[0]")["shades"][:2], [0, 254])
        self.assertEqual(self.layer("odd:look.sizes[1]")["scale"], {"low": 0, "high": 99})
        many = self.layer("some:look.kind")
        texts = [many["scale"]["categories"][shade] for shade in many["shades"]]
        self.assertEqual(texts, [f"k{i}" if i <= 11 else "(other)" for i in range(6, 21)])

    def test_a_cell_takes_its_commonest_category(self):
        image = self.layer("odd:look.kind", limit=0, width=3, height=1, **edges(-1, -0.5, 2, 9.5))
        self.assertEqual((image["counts"], image["shades"]), ([0, 10, 20], [NO_SHADE, 0, 0]))
        self.assertEqual(
            self.layer("odd:look.kind", limit=0, width=1, height=1, **edges(0, 0, 0.5, 0.5))["shades"], [1]
        )

    def test_refusals(self):
        for status, phrase, parameters in (
            (404, '"od"', {"layers": "od"}),
            (404, 'no table ""', {"layers": "odd,"}),
            (400, "no position", {"layers": "nowhere"}),
            (404, '"look.kin"', {"layers": "odd:look.kin"}),
            (400, "[0] to [1]", {"layers": "odd:look.sizes[2]"}),
            (400, "[0] to [1]", {"layers": "odd:look.sizes[]"}),
            (400, "more than 32", {"layers": ",".join(["one"] * 33)}),
            (400, "layers", {}),
            (400, "all of left", {"layers": "odd", "left": 0}),
            (400, "empty", {"layers": "odd", **edges(1, 0, 1, 1)}),
            (400, "left", {"layers": "odd", **edges("nan", 0, 1, 1)}),
            (400, "width", {"layers": "odd", "width": 2049}),
            (400, "limit", {"layers": "odd", "limit": 200001}),
            (400, "fewer layers", {"layers": ",".join(["one"] * 6), "limit": 0, "width": 2048, "height": 2048}),
        ):
            self.assert_refused(status, phrase, "map", **parameters)
        self.assert_refused(400, "not entities", "pick", table="marks", x=0, y=0)
        self.assert_refused(400, "radius", "pick", table="odd", x=0, y=0, radius=-1)
        self.assert_refused(404, '"sewer"', "pipes", module="sewer", **edges(0, 0, 1, 1))
        self.assert_refused(400, "give a view", "pipes", module="sewer")


class Factory(Viewed):
    RUN = ("scenarios/factory.lua", "--ticks", "300", "--save")

    def network(self, **parameters):
        header, array = self.binary("pipes", module="pipes", **parameters)
        for name, count, size in ("boxes", header["box_count"], 5), ("links", header["link_count"], 8):
            numbers = array(header[name], "f", count * size)
            header[name] = [tuple(numbers[i : i + size]) for i in range(0, len(numbers), size)]
        return {**header, "entities": ids("boxes", array(header["entities"], "Q", header["box_count"]))}

    def test_boxes_are_those_in_view(self):
        view = edges(4.5, 0, 14.5, 9)
        network, rows = self.network(**view), [row for row in self.export("boxes") if within(view, *place(row))]
        self.assertGreater(len(rows), 20)
        self.assertEqual(network["entities"], [row["handle"] for row in rows])
        for (x, y, amount, capacity, fluid), row in zip(network["boxes"], rows, strict=True):
            self.assertEqual((x + 4.5, y, capacity), (*place(row), int(row["box.capacity"]) / 10000))
            self.assertAlmostEqual(amount, int(row["level.amount"]) / 10000, places=3)
            self.assertIn(network["fluids"][int(fluid)], {"water", "oil", "steam", "gas"})

    def test_each_link_comes_once_and_pumps_push_forward(self):
        rows = {row["handle"]: row for row in self.export("boxes")}
        pairs = {
            frozenset((entity, row[f"sides.neighbour[{side}]"]))
            for entity, row in rows.items()
            for side in range(4)
            if row[f"sides.neighbour[{side}]"] in rows
        }
        ends = [tuple(sorted(place(rows[entity]) for entity in pair)) for pair in pairs]
        for view in edges(0, 0, 40, 40), edges(0, 0, 8.5, 4.5):
            links = self.network(**view)["links"]
            expected = Counter(pair for pair in ends if any(within(view, *end) for end in pair))
            self.assertEqual(Counter(tuple(sorted((link[:2], link[2:4]))) for link in links), expected)
        pumps = [link for link in self.network(**edges(0, 0, 40, 40))["links"] if link[5] == 2]
        self.assertEqual([(to_x - x, flow > 0) for x, _, to_x, _, flow, *_ in pumps], [(1, True)] * 2)

    def test_past_the_limit_nothing_is_sent(self):
        count = len(self.export("boxes"))
        for limit, expected in (count, (False, count)), (count - 1, (True, 0)):
            network = self.network(limit=limit, **edges(0, 0, 40, 40))
            self.assertEqual((network["too_many"], network["box_count"]), expected)


if __name__ == "__main__":
    unittest.main()
