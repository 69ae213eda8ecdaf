"""Each way to install gives the package and the command, which work with the sources out of reach.

The builds use this environment's tools, and fetch only uPlot. They have the flags of the gcc preset, and a folder as
deep as its own, so ccache already has nearly all that they compile.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
import tickwork as tw
from clean_root import CleanRoot
from sources import commit_sources

ROOT = Path(__file__).resolve().parents[2]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
AS_THE_PRESET = {"CMAKE_C_COMPILER_LAUNCHER": "ccache", "CMAKE_ARGS": "-DTICKWORK_WERROR=ON"}
IN_THE_SOURCE = "-Cbuild-dir=build/pip"
PROGRAM = """
import importlib.metadata, json
import tickwork as tw

with tw.load_model("wolf_sheep.lua") as w:
    w.step(3)
    print(json.dumps([tw.__file__, importlib.metadata.version("tickwork"), w.hash()]))
"""
WITH_A_RULE = """
import tickwork as tw

w = tw.World(seed=1)
w.component("wealth", "coins:i32=1")
agents = w.table("agents", components="wealth")
w.spawn_many("agents", 10)

@w.rule(tables="agents")
def earn(agent, c):
    agent.wealth.coins += 2

w.step(3)
w.save("rule.tws")
print(agents.wealth.coins.sum())
"""


def attempt(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))}
    return subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True, timeout=800, check=False
    )


def run(*command, cwd, **variables):
    result = attempt(*command, cwd=cwd, **variables)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    return result.stdout


def pip(action, *arguments):
    return [sys.executable, "-m", "pip", action, *OFFLINE, *arguments]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return commit_sources(tmp_path_factory.mktemp("sources") / "tickwork")


@pytest.fixture(scope="module")
def cached(tmp_path_factory):
    """The variables for a build. pip clones into TMPDIR, and ccache makes the paths under its base relative."""
    base = str(tmp_path_factory.getbasetemp())
    return AS_THE_PRESET | {"CCACHE_BASEDIR": base, "TMPDIR": base}


@pytest.fixture(scope="module")
def wheel(checkout, cached):
    run("scripts/wheel.sh", sys.executable, cwd=checkout, **cached)
    (built,) = checkout.glob("build/dist/tickwork-*-cp310-abi3-manylinux_*.whl")
    return built


@pytest.fixture
def root(wheel, tmp_path):
    """Without Numba, whose LLVM may bring a Zstandard of its own."""
    made = CleanRoot(tmp_path / "root")
    made.add_packages("cffi", "_cffi_backend", "pycparser", "numpy", "tqdm")
    run(*pip("install", "--no-compile", "--target", made.site, wheel), cwd=tmp_path)
    (made.folder / "tmp/rule.py").write_text(WITH_A_RULE)
    shutil.copy(ROOT / "models/lua/wolf_sheep.lua", made.folder / "tmp")
    return made


def check_serves(process):
    """Ends the process."""
    with process:
        try:
            said = process.stderr.readline()
            assert said.startswith("The inspector is at http://127.0.0.1:"), said
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for path, part in (("", "<title>"), ("uPlot.iife.min.js", "uPlot"), ("api/schema", "sheep")):
                with direct.open(said.split()[-1] + path, timeout=60) as answer:
                    assert part in answer.read().decode()
        finally:
            process.kill()


def serve(target):
    command = [target / "bin/tickwork", "run", ROOT / "models/lua/wolf_sheep.lua", "--serve", "0", "--paused"]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(target)}, stderr=subprocess.PIPE, text=True)


def check_installed(target, checkout):
    elsewhere = target.parent / "elsewhere"
    elsewhere.mkdir()
    shutil.copy(ROOT / "models/lua/wolf_sheep.lua", elsewhere)
    (elsewhere / "herd.py").write_text("ticks = 2\ndef set_up(w, s): w.resource('clock', 't:i64')")
    command, found = target / "bin/tickwork", {"PYTHONPATH": str(target)}
    hidden = checkout.rename(checkout.with_name("hidden"))
    try:
        output = run(sys.executable, "-c", PROGRAM, cwd=elsewhere, **found)
        summary = json.loads(run(command, "run", "wolf_sheep.lua", "--ticks", "3", "--json", cwd=elsewhere, **found))
        banner = run(command, "--version", cwd=elsewhere, **found)
        in_python = json.loads(run(command, "run", "herd.py", "--json", cwd=elsewhere, **found))
    finally:
        hidden.rename(checkout)
    file, version, state = json.loads(output)
    assert Path(file) == target / "tickwork/__init__.py"
    assert banner.startswith(f"tickwork {version} ")
    assert in_python["model"] == "herd"
    assert state == int(summary["hash"], 16)
    assert (target / "tickwork/py.typed").exists()
    assert (target / "tickwork/scenarios/meadow.lua").is_file()
    assert (target / "tickwork/_native.pyi").exists()


def test_from_a_checkout_where_npm_fails_it_says_what_the_inspector_lacks(checkout, cached, tmp_path):
    no_registry = {"npm_config_offline": "true", "npm_config_cache": str(tmp_path / "empty")}
    run(*pip("install", IN_THE_SOURCE, "--target", tmp_path / "site", "."), cwd=checkout, **cached, **no_registry)
    check_installed(tmp_path / "site", checkout)
    with serve(tmp_path / "site") as process:
        said = process.stderr.readline()
        process.kill()
    assert re.search("needs the inspector.*uPlot.*pip install.*npm", said), said
    assert "libmicrohttpd" not in said


def test_from_git_it_has_the_inspector(checkout, cached, tmp_path):
    address = f"git+{checkout.as_uri()}"
    run(*pip("install", IN_THE_SOURCE, "--target", tmp_path / "site", address), cwd=tmp_path, **cached)
    check_installed(tmp_path / "site", checkout)
    check_serves(serve(tmp_path / "site"))


def test_the_wheel_passes_auditwheel_and_has_a_licence_for_each_library(wheel, checkout, tmp_path):
    tools = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    verdict = " ".join(run("auditwheel", "show", wheel, cwd=tmp_path, PATH=tools).split())
    assert f'consistent with the following platform tag: "{wheel.stem.split("-")[-1]}"' in verdict
    site = tmp_path / "site"
    run(*pip("install", "--no-compile", "--target", site, wheel), cwd=tmp_path)
    check_installed(site, checkout)
    (licences,) = site.glob("tickwork-*.dist-info/licenses")
    listed = dict(line.split()[:2] for line in (licences / "libraries/SOURCES").read_text().splitlines()[1:])
    assert set(listed) == {path.name for path in site.glob("tickwork.libs/*")}
    for name in listed.values():
        notice = (licences / "libraries" / name).read_text()
        assert "copyright" in notice.lower()
        for full_text in re.findall(r"/usr/share/(common-licenses/[-\w.]*\w)", notice):
            assert (licences / "libraries" / full_text).is_file()
    assert (licences / "LICENSE.uPlot").is_file()


def test_the_wheel_runs_in_a_root_that_has_only_python(root):
    carried = {re.split(r"-\w{8}\.", path.name)[0] for path in root.site.glob("tickwork.libs/*")}
    assert carried >= {"libzstd", "liblua5", "libmicrohttpd"}
    own = {path.name.split(".")[0] for path in root.folder.rglob("lib*.so*") if path.parent.name != "tickwork.libs"}
    assert carried & own <= {"libffi"}  # which ctypes needs

    done = root.run("-m", "tickwork", "run", "wolf_sheep.lua", "--ticks", "3", "--save", "wolves.tws", "--json")
    assert done.returncode == 0, done.stderr
    with tw.load_model(ROOT / "models/lua/wolf_sheep.lua") as w:
        w.load(root.folder / "tmp/wolves.tws")
        assert (w.tick, w.hash()) == (3, int(json.loads(done.stdout)["hash"], 16))
    check_serves(root.start("-m", "tickwork", "view", "wolves.tws", "--model", "wolf_sheep.lua", "--serve", "0"))

    slowly = root.run("rule.py")
    assert (slowly.stdout, "install numba" in slowly.stderr) == ("70\n", True), slowly.stderr
    root.add_packages("numba", "llvmlite")
    compiled = root.run("-Werror::RuntimeWarning", "rule.py")
    assert compiled.stdout == "70\n", compiled.stderr
    assert list(root.folder.glob("tmp/.cache/tickwork/*.rule"))

    shutil.rmtree(root.site / "tickwork.libs")
    assert "cannot open shared object file" in root.run("-c", "import tickwork").stderr


@pytest.mark.parametrize(
    ("hiding", "package"),
    [
        ("CMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY", "libxxhash-dev"),
        ("CMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY", "libzstd-dev"),
        ("CMAKE_DISABLE_FIND_PACKAGE_Lua=ON", "liblua5.4-dev"),
    ],
)
def test_a_missing_library_is_named_by_its_package(checkout, tmp_path, hiding, package):
    defines = [f"-Ccmake.define.{hiding}", f"-Ccmake.define.CMAKE_FIND_ROOT_PATH={tmp_path}"]
    result = attempt(*pip("install", *defines, "--target", tmp_path / "site", "."), cwd=checkout)
    assert result.returncode != 0
    assert f"apt-get install {package}" in result.stdout + result.stderr


def test_a_build_that_requires_the_inspector_fails_without_it(checkout, tmp_path):
    defines = ["-Ccmake.define.TICKWORK_INSPECTOR=REQUIRED", "-Ccmake.define.MICROHTTPD_LIBRARY=OFF"]
    result = attempt(*pip("install", *defines, "--target", tmp_path / "site", "."), cwd=checkout)
    assert result.returncode != 0
    assert "The inspector needs libmicrohttpd" in result.stdout + result.stderr
