"""Each way to install gives the package and the command, which work with the sources out of reach.

Nothing is fetched: the build uses this environment's tools. It is unoptimised, to be quick.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sources import commit_sources

ROOT = Path(__file__).resolve().parents[2]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
UNOPTIMISED = ["-Ccmake.define.CMAKE_C_FLAGS_RELEASE=-O0"]
PROGRAM = """
import importlib.metadata, json
import tickwork as tw

with tw.load_model("wolf_sheep.lua") as w:
    w.step(3)
    print(json.dumps([tw.__file__, importlib.metadata.version("tickwork"), w.hash()]))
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
    return [sys.executable, "-m", "pip", action, *OFFLINE, *UNOPTIMISED, *arguments]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return commit_sources(tmp_path_factory.mktemp("sources") / "tickwork")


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


def test_from_the_checkout(checkout, tmp_path):
    run(*pip("install", "-Cbuild-dir=build", "--target", tmp_path / "site", "."), cwd=checkout)
    check_installed(tmp_path / "site", checkout)


def test_from_a_wheel(checkout, tmp_path):
    run(*pip("wheel", "-Cbuild-dir=build", "--wheel-dir", tmp_path, "."), cwd=checkout)
    (wheel,) = tmp_path.glob("tickwork-*-cp310-abi3-*.whl")
    run(*pip("install", "--target", tmp_path / "site", wheel), cwd=tmp_path)
    check_installed(tmp_path / "site", checkout)


def test_from_git(checkout, tmp_path):
    run(*pip("install", "--target", tmp_path / "site", f"git+{checkout.as_uri()}"), cwd=tmp_path)
    check_installed(tmp_path / "site", checkout)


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
