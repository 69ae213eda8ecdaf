"""run --serve: what watching does to a run, and whom the server answers."""

import json
import re
import socket
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from command import ROOT
from serving import ServingTest


class Running(ServingTest):
    def hammer(self, served):
        """Asks every route about every table, and returns the ticks that it saw."""
        schema = served.get("/api/schema")
        paths = ["/api/systems", "/api/changes"]
        served.post("/api/mark")
        for table in schema["tables"]:
            name, columns = table["name"], [each["name"] for each in table["columns"] if each["length"] == 1]
            paths += [f"/api/series?table={name}", f"/api/rows?table={name}&sort={columns[0]}"]
            if table["policy"] == "recycle":
                paths.append(f"/api/entity?id={name}:0:1")
            if table["position"]:
                paths.append(f"/api/map?layers={name}")
            if table["position"] and table["policy"] == "recycle":
                paths.append(f"/api/pick?table={name}&x=1&y=1")
        for path in paths:
            response = served.ask(path)
            self.assertEqual(response.status, 200, (path, response.body))
        return schema["tick"]

    def test_a_watched_run_ends_on_the_same_hash(self):
        for file in ("small.lua", ROOT / "models/lua/wolf_sheep.lua"):
            with self.subTest(file), ThreadPoolExecutor(3) as clients:
                words = [file, "--ticks", 200, "--threads", 2]
                served = self.serve("run", *words, "--json")
                seen = set(clients.map(self.hammer, [served] * 3))
                for _ in range(3):
                    served.post("/api/step?ticks=5")
                    seen.add(self.hammer(served))
                served.post("/api/speed?times=0")
                served.post("/api/resume")
                seen.update(clients.map(self.hammer, [served] * 3))
                served.finish()
                status, output = served.interrupt()
                self.assertGreater(len(seen), 1)
                self.assertEqual((status, json.loads(output)["hash"]), (0, self.hash_of(*words)))

    def test_it_runs_no_faster_than_hz_times_the_speed(self):
        start = time.monotonic()
        served = self.serve("run", "probe.lua", "--ticks", 9)
        self.assertEqual(served.post("/api/speed?times=2")["speed"], 2)
        served.status_when(lambda status: status["finished"])
        self.assertGreaterEqual(time.monotonic() - start, 8 / 20)

    def test_paused_waits_for_the_page(self):
        served = self.serve("run", "probe.lua", "--ticks", 3, "--paused")
        self.assertEqual(served.get("/api/schema")["tick"], 0)
        self.assertTrue(served.get("/api/status")["paused"])
        served.finish()
        self.assertEqual(served.interrupt()[0], 0)

    def test_pause_and_step(self):
        served = self.serve("run", "probe.lua", "--ticks", 10**6)
        self.assertTrue(served.post("/api/pause")["paused"])
        tick = served.get("/api/schema")["tick"]
        served.post("/api/step?ticks=3")
        served.status_when(lambda status: status["tick"] >= tick + 3)
        time.sleep(0.15)
        self.assertEqual(served.get("/api/status")["tick"], tick + 3)
        self.assertEqual(served.interrupt()[0], 1)

    def test_the_outputs_are_written_while_it_stays_up(self):
        served = self.serve("run", "probe.lua", "--save", "end.tws", "--profile", "--json")
        served.get("/api/systems")
        served.finish()
        result = json.loads(served.process.stdout.readline())
        self.assertEqual(result["profile"][0]["runs"], 20)
        self.assertTrue((self.folder / "end.tws").exists())
        self.assertEqual(served.get("/api/schema")["tick"], 20)

    def test_a_failed_tick_can_be_looked_at(self):
        served = self.serve("run", "probe.lua", "--set", "fail_at=3")
        self.assertIn("asked to fail", served.finish()["failure"])
        self.assertEqual(served.get("/api/rows?table=things")["total"], 3)
        self.assertEqual(self.hammer(served), 3)
        self.assertEqual(served.interrupt(), (1, ""))

    def test_the_status_answers_during_a_tick(self):
        served = self.serve("run", "probe.lua", "--set", "announce_at=1", "--set", "hang_at=1")
        served.read_until("running")
        self.assertEqual(served.get("/api/status")["tick"], 1)

    def test_stalled_clients_hold_up_neither_the_run_nor_its_end(self):
        served = self.serve("run", "small.lua", "--ticks", 300)
        silent, halfway, deaf = (self.enter(served.connect()) for _ in range(3))
        halfway.sendall(b"GET /api/schema HTTP/1.1\r\nHo")
        # It asks for far more than the sockets' buffers hold, and reads none of it.
        pair = b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n"
        deaf.sendall((pair % b"/api/rows?table=food" + pair % b"/uPlot.iife.min.js") * 300)
        self.assertEqual(served.finish()["tick"], 300)
        self.assertEqual(served.get("/api/schema")["tick"], 300)
        self.assertEqual(served.interrupt()[0], 0)
        self.assertEqual(silent.recv(1), b"")

    def test_a_port_in_use_is_refused_before_the_first_tick(self):
        port = self.enter(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        words = ["run", "probe.lua", "--set", "announce_at=0", "--record", "a.twr", "--serve"]
        self.assert_refused([*words, port], f"port {port}", "another program")
        self.assert_refused([*words, 65536], "from 0 to 65535")
        self.assertEqual(list(self.folder.glob("*a.twr*")), [])


class Guards(ServingTest):
    def setUp(self):
        super().setUp()
        self.served = self.serve("run", "probe.lua", "--ticks", 10**6)

    @unittest.skipUnless(Path("/proc/net/tcp").exists(), "needs /proc")
    def test_it_listens_on_loopback_only(self):
        rows = [line.split() for line in Path("/proc/net/tcp").read_text(encoding="ascii").splitlines()]
        listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{self.served.port:04X}")]
        self.assertEqual(listening, [f"0100007F:{self.served.port:04X}"])

    def test_host(self):
        for host in ("site.invalid", "localhost.site.invalid", "127.0.0.1:80.site.invalid", "127.0.0.10", ""):
            for path in ("/", "/api/status"):
                self.assert_answers(self.served.ask(path, headers={"Host": host}), 403, "Host")
        self.assertEqual(self.served.ask("/api/status", headers={"Host": "localhost:9"}).status, 200)

    def test_another_site_cannot_read_or_control(self):
        own = f"http://127.0.0.1:{self.served.port}"
        for header, value in (
            *(("Origin", origin) for origin in ("http://site.invalid", "null", "http://127.0.0.1", own + "0")),
            *(("Sec-Fetch-Site", site) for site in ("cross-site", "same-site")),
        ):
            self.assert_answers(self.served.ask("/api/pause", "POST", {header: value}), 403, header)
            self.assert_answers(self.served.ask("/api/status", "GET", {header: value}), 403, header)
        self.assert_answers(self.served.ask("/api/pause"), 405, "POST")
        self.assertFalse(self.served.get("/api/status")["paused"])
        self.assertEqual(self.served.ask("/", headers={"Sec-Fetch-Site": "cross-site"}).status, 200)
        self.assertEqual(
            self.served.ask("/api/pause", "POST", {"Origin": own, "Sec-Fetch-Site": "same-origin"}).status, 200
        )

    def test_every_route_that_changes_anything_needs_the_token(self):
        token, before = self.served.token, self.served.get("/api/status")
        self.assertRegex(token, "^[0-9a-f]{32}$")
        other = self.serve("run", "small.lua").token
        near = [token[:i] + "10"[token[i] == "1"] + token[i + 1 :] for i in (0, 31)]
        paths = re.findall(r'\{"POST", "(\S+)"', (ROOT / "inspector/routes/routes.c").read_text(encoding="utf-8"))
        self.assertIn("/api/step", paths)
        for path in paths:
            for wrong in ("", other, *near):
                self.assert_answers(self.served.ask(path, "POST", token=wrong), 403, "token")
        for wrong in (token[:-1], token + "0"):
            self.assertEqual(self.served.ask("/api/pause", "POST", token=wrong).status, 404)
        after = self.served.get("/api/status")
        self.assertEqual([after[name] for name in ("paused", "speed", "mark")], [False, before["speed"], None])

    def test_reading_needs_no_token_and_never_gives_it_away(self):
        token = self.served.token
        for given in ("", token, "0" * 32):
            for path in ("/", "/api/status", "/api/schema", "/api/nothing"):
                response = self.served.ask(path, token=given)
                self.assertEqual(response.status, 404 if "nothing" in path else 200)
                self.assertNotIn(token, f"{response.headers}{response.body}")
                self.assertEqual(response.getheader("Referrer-Policy"), "strict-origin")
            self.assertEqual(json.loads(self.served.ask("/api/status", token=given).body)["has_token"], given == token)

    def test_only_the_built_in_page_is_served(self):
        for path in ("/small.lua", "/../small.lua", "/%2e%2e/small.lua", f"/{self.folder}/small.lua"):
            self.assert_answers(self.served.ask(path), 404, "nothing at")
        page = self.served.ask("/")
        self.assertEqual(page.body, (ROOT / "inspector/page/index.html").read_bytes())
        self.assertIn("default-src 'none'", page.getheader("Content-Security-Policy"))
        self.assertEqual(page.getheader("X-Content-Type-Options"), "nosniff")

    def test_large_requests(self):
        self.assert_answers(self.served.ask("/api/pause", "POST", {"Content-Length": "1000000000"}), 413, "no body")
        self.assert_answers(self.served.ask("/api/pause", "POST", {"Cookie": "a=" + "x" * 33000}), 431, "cookies")
        self.assertFalse(self.served.get("/api/status")["paused"])

    def test_cookies_may_fill_a_request(self):
        for count, size in ((1, 16000), (8, 4000), (2000, 8)):
            cookies = "; ".join(f"c{i}={'x' * size}" for i in range(count))
            self.assertEqual(self.served.ask("/api/schema", headers={"Cookie": cookies}).status, 200)

    def test_head_is_get_without_the_body(self):
        for path in ("/", "/api/status", "/api/schema"):
            connection = self.enter(self.served.connect())
            connection.sendall(f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
            head, body = self.enter(connection.makefile("rb")).read().split(b"\r\n\r\n")
            self.assertRegex(head, rb"(?s)^HTTP/1.1 200 .*Content-Length: [1-9]")
            self.assertEqual(body, b"")

    def test_a_wrong_method_is_told_the_right_ones(self):
        for path, method, allowed in (
            ("/", "POST", "GET, HEAD"),
            ("/api/status", "DELETE", "GET, HEAD"),
            ("/api/pause", "HEAD", "POST"),
        ):
            response = self.served.ask(path, method)
            self.assertEqual((response.status, response.getheader("Allow")), (405, allowed))
        self.assertFalse(self.served.get("/api/status")["paused"])

    def test_connections_past_the_limit_are_dropped(self):
        connections = [self.enter(self.served.connect()) for _ in range(64)]
        for each in connections:
            each.sendall(b"GET /api/status HTTP/1.1\r\nHost: localhost\r\n\r\n")
            self.assertIn(b" 200 ", each.recv(4096))
        self.assertEqual(self.enter(self.served.connect()).recv(1), b"")

    def test_bad_parameters_are_named(self):
        for path, phrase in (
            ("/api/step?tick=1", 'no parameter "tick"; it takes ticks'),
            ("/api/step?ticks=0", '"ticks" must be an integer from 1'),
            ("/api/step?ticks=1.5", '"1.5"'),
            ("/api/step?ticks=1&ticks=2", "twice"),
            ("/api/step?ticks=1%002", "zero byte"),
            ("/api/speed", "missing"),
            ("/api/speed?times=nan", '"times" must be a number'),
            ("/api/speed?times=1e-9", "at least"),
        ):
            self.assert_answers(self.served.ask(path, "POST"), 400, phrase)
        self.assert_answers(self.served.ask("/api/schema?tick=0"), 400, "only the present")


if __name__ == "__main__":
    unittest.main()
