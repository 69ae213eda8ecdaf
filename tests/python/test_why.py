"""The host's input as a cause, which only a program can record."""

import subprocess
import sys
from pathlib import Path

import tickwork as tw

FARM = Path(__file__).resolve().parents[1] / "inspector" / "farm.lua"


def test_diff_names_the_hosts_input(tmp_path):
    for number in (1, 5):
        with tw.load_model(FARM) as w:
            w.record(tmp_path / f"{number}.twr")
            w.step(2)
            w.spawn("hens", {"tag.n": number})
            w.step(2)
            w.stop_recording()
    words = ["diff", tmp_path / "1.twr", tmp_path / "5.twr", "--model", FARM]
    said = subprocess.run([sys.executable, "-m", "tickwork", *words], capture_output=True, text=True, check=False)
    assert "different at tick 3" in said.stdout, said.stderr
    assert "they part in the host's input before the tick" in said.stdout
