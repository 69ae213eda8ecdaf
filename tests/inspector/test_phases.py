"""Phases and disabled systems in /api/systems."""

import tempfile
import unittest
from pathlib import Path

from serving import Server

MODEL = """return { name = "day", set_up = function(w)
  w:phase { name = "dusk" }
  w:system { name = "sleep", in_phase = "dusk", run = function() end }
  w:disable_system("sleep")
end }"""


class Phases(unittest.TestCase):
    def test_the_route_shows_them(self):
        with tempfile.TemporaryDirectory() as folder:
            (model := Path(folder, "day.lua")).write_text(MODEL)
            server = Server("run", model, "--paused")
            try:
                plan = server.get("systems")
            finally:
                server.stop()
        self.assertEqual(plan["phases"], ["dusk"])
        self.assertEqual(
            [[each[key] for key in ("name", "wave", "in_phase", "disabled")] for each in plan["systems"]],
            [["sleep", -1, "dusk", True], ["commit", 0, None, False]],
        )


if __name__ == "__main__":
    unittest.main()
