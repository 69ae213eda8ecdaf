"""Starts the command's inspector on a free port of the loopback interface, and asks it things."""

import json
import os
import re
import signal
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TICKWORK = Path(os.environ["TICKWORK_BUILD"]).resolve() / "tickwork"
TIMEOUT_SECONDS = 60


class Server:
    def __init__(self, *words):
        command = [TICKWORK, *map(str, words), "--serve", "0"]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        line = next((said for said in self.process.stderr if not said.startswith("tickwork: note:")), "")
        found = re.search(r"http://[\w.]+:\d+/\w+", line)
        if not found:
            self.process.kill()
            raise AssertionError(line + self.process.communicate()[1])
        self.origin = found[0]  # with the token
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        said = self.process.communicate(timeout=TIMEOUT_SECONDS)[1]
        assert "Sanitizer" not in said and "runtime error" not in said, said

    def ask(self, method, route, parameters):
        """The status and the JSON of the answer."""
        url = f"{self.origin}/api/{route}?{urllib.parse.urlencode(parameters)}"
        try:
            answer = self.opener.open(urllib.request.Request(url, method=method), timeout=TIMEOUT_SECONDS)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, json.load(answer)

    def get(self, route, method="GET", **parameters):
        status, body = self.ask(method, route, parameters)
        assert status == 200, (route, parameters, status, body)
        return body

    def fetch(self, route, **parameters):
        """The bytes of an answer that is not JSON."""
        url = f"{self.origin}/api/{route}?{urllib.parse.urlencode(parameters)}"
        with self.opener.open(url, timeout=TIMEOUT_SECONDS) as answer:
            return answer.read()

    def post(self, route, **parameters):
        return self.get(route, "POST", **parameters)

    def step_to(self, tick):
        """Of a paused run."""
        self.post("step", ticks=tick - self.get("status")["tick"])
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.get("status")["tick"] < tick:
            assert time.monotonic() < deadline
            time.sleep(0.005)
