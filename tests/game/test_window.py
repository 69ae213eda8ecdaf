"""Plays the example game with real key presses, on an X server of its own, and reads the window's title."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest

ARENA = Path(os.environ["TICKWORK_BUILD"]) / "arena"


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "960x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}", "SDL_VIDEODRIVER": "x11"}
        server.terminate()


def test_fire_rewind_and_quit(display):
    def xdotool(*words):
        return subprocess.run(["xdotool", *words], env=display, capture_output=True, text=True, check=False).stdout

    def wait_for(condition):
        for _ in range(1200):
            assert game.poll() is None
            title = re.search(r"(\d+) s \| score (\d+)", xdotool("search", "--name", "^Arena", "getwindowname"))
            if title and condition(*map(int, title.groups())):
                return int(title[1])
            time.sleep(0.05)
        pytest.fail(f"the title stayed at {title}")

    with subprocess.Popen([ARENA, "test"], env=display | {"SDL_RENDER_DRIVER": "software"}) as game:
        try:
            wait_for(lambda seconds, score: True)
            xdotool("search", "--name", "^Arena", "windowfocus", "--sync")
            xdotool("keydown", "space")
            scored_at = wait_for(lambda seconds, score: score > 0 and seconds > 0)
            xdotool("keyup", "space", "keydown", "r")
            wait_for(lambda seconds, score: seconds < scored_at and score == 0)
            xdotool("keyup", "r", "key", "Escape")
            assert game.wait(60) == 0
        finally:
            game.kill()
