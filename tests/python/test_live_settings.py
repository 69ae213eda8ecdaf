"""Settings that change during a run reach systems and rules, also between the ticks of one step."""

import pickle
import urllib.error
import urllib.request

import pytest
import tickwork as tw

MODEL = """
import tickwork as tw

settings = {
    "wind": {"speed": tw.setting(1.0, min=0, max=10, live=True), "bearing": 90},
    "sails": tw.setting(2, min=1, live=True),
    "anchored": tw.setting(False, live=True),
}

def set_up(w, s):
    tw.seen = s
    w.component("pos", "x:f64")
    w.table("boats", components="pos")
    w.spawn("boats")
"""
RULE = """
    @w.rule(tables="boats", compiled={})
    def sail(boat, c):
        if not s.anchored:
            boat.pos.x += s.wind.speed * s["sails"] + s.wind.bearing - 90
"""
SYSTEM = """
    @w.system(writes="pos")
    def sail(c):
        if not s.anchored:
            c["pos.x"] += s.wind.speed * s["sails"]
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(tw, "seen", None, raising=False)

    def write(body=SYSTEM):
        (tmp_path / "sails.py").write_text(MODEL + body)
        return tmp_path / "sails.py"

    return write


def x(w):
    return w["boats"].entities()[0].pos.x


@pytest.mark.parametrize("body", [SYSTEM, RULE.format(False), RULE.format(True)], ids=["system", "plain", "compiled"])
def test_changes_are_replayed_and_rolled_back(model, tmp_path, body):
    with tw.load_model(model(body)) as w:
        w.record(tmp_path / "r.twr")
        for key, value, reached in (("wind.speed", 2.5, 10), ("sails", 1, 15), ("anchored", True, 15)):
            w.set_live_setting(key, value)
            w.step(2)
            assert x(w) == reached
        w.stop_recording()
        assert w.live_settings == {"wind.speed": 2.5, "sails": 1, "anchored": True}
        end = w.hash()
    with tw.load_model(model(body)) as w:
        start = w.snapshot()
        w.replay(tmp_path / "r.twr")
        assert (w.hash(), x(w)) == (end, 15)
        w.restore(start)
        w.step()
        assert x(w) == 2
        w.set_live_setting("sails", 7)
        w.reload(settings={"sails": 3})
        w.step()
        assert x(w) == 5


def test_they_read_like_other_settings_and_outlast_the_world(model):
    with tw.load_model(model(), {"sails": 4}) as w:
        s = tw.seen
        w.set_live_setting("wind.speed", 3)
        assert repr(s) == "Settings({'wind': Settings({'speed': 3.0, 'bearing': 90}), 'sails': 4, 'anchored': False})"
        assert pickle.loads(pickle.dumps(s)) == s
        with pytest.raises(tw.InvalidError, match="from 0 to 10"):
            w.set_live_setting("wind.speed", 11)
        with pytest.raises(tw.NotFoundError, match="not a live"):
            w.set_live_setting("wind.bearing", 1)
        with pytest.raises(AttributeError, match="speed"):
            _ = s.wind.sped
        w.step()
    assert s.wind.speed == 3


def test_the_page_changes_them_only_with_controls(model):
    def change(page):
        request = urllib.request.Request(f"{page.address}api/set?key=sails&value=5", method="POST")
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60).close()

    with tw.load_model(model()) as w:
        with pytest.raises(urllib.error.HTTPError, match="409") as refused:
            change(w.serve())
        refused.value.close()
        change(w.serve(controls=True))
        w.step()
        assert x(w) == 5
