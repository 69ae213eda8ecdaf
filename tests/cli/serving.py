"""Starts the command with its inspector on a free port, and asks it things."""

import http.client
import json
import re
import signal
import socket
import subprocess
import time

from command import TICKWORK, CommandTest

PATIENCE_SECONDS = 60


class Served:
    def __init__(self, folder, words):
        self.process = subprocess.Popen(
            [TICKWORK, *map(str, words), "--serve", "0"],
            cwd=folder,
            encoding="utf-8",
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.said = ""
        address = self.read_until(r"http://127\.0\.0\.1:(\d+)/(\w+)/")
        self.port, self.token = int(address[1]), address[2]

    def read_until(self, pattern):
        while not (found := re.search(pattern, self.said)):
            line = self.process.stderr.readline()
            assert line, f"it ended, and said {self.said}"
            self.said += line
        return found

    def ask(self, path, method="GET", headers=None, body=None, token=None):
        """A POST has the run's token, unless another is given; "" is none."""
        token = self.token if token is None and method == "POST" else token
        path = f"/{token}{path}" if token else path
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def get(self, path, method="GET"):
        response = self.ask(path, method)
        assert response.status == 200, f"{path}: {response.status} {response.body}"
        return json.loads(response.body)

    def post(self, path):
        return self.get(path, "POST")

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE_SECONDS)

    def status_when(self, holds):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds(status := self.get("/api/status")):
            assert time.monotonic() < deadline, status
            time.sleep(0.005)
        return status

    def finish(self):
        """Lets the run go to its end at once."""
        self.post("/api/speed?times=0")
        self.post("/api/resume")
        return self.status_when(lambda status: status["finished"])

    def interrupt(self):
        """The exit status, and standard output."""
        self.process.send_signal(signal.SIGINT)
        output, _ = self.process.communicate(timeout=PATIENCE_SECONDS)
        return self.process.returncode, output

    def close(self):
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()


class ServingTest(CommandTest):
    def serve(self, *words):
        served = Served(self.folder, words)
        self.addCleanup(served.close)
        return served

    def assert_answers(self, response, status, phrase):
        self.assertEqual(response.status, status, response.body)
        self.assertIn(phrase, json.loads(response.body)["error"])


class WatchingTest(ServingTest):
    """A run under --watch that is paused, and stepped through the inspector, so each edit lands in a known tick."""

    def watch(self, *words):
        self.run_ = self.serve("run", *words, "--watch", "--paused")
        self.run_.read_until("watching")
        return self.run_

    def edit(self, name, content, pattern="reloaded .* at tick"):
        """Replaces the file in one step, and waits for the verdict."""
        self.run_.said = ""
        (self.folder / self.write("draft", content)).replace(self.folder / name)
        self.run_.read_until(r"reloaded.*\n")
        self.assertRegex(self.run_.said, pattern)

    def step(self, ticks=1):
        tick = self.run_.get("/api/status")["tick"] + ticks
        self.run_.post(f"/api/step?ticks={ticks}")
        self.run_.status_when(lambda status: status["tick"] == tick)

    def end(self):
        status, output = self.run_.interrupt()
        self.assertEqual(status, 0)
        return output
