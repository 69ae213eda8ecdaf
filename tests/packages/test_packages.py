"""Each way to get the C library and the command, from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from sources import ROOT, commit_sources

BUILD = Path(os.environ["TICKWORK_BUILD"])
HARE = "after one second the hare is at x = 3\n"


def run(*command, cwd=None, **variables):
    result = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


def hash_of(command, scenario):
    return json.loads(run(command, "run", scenario, "--ticks", "3", "--json", cwd="/"))["hash"]


def links_shared(program):
    abi = re.search(r"define TW_ABI_VERSION (\d+)", (ROOT / "include/tickwork/base.h").read_text())[1]
    return re.search(rf"NEEDED +libtickwork\.so\.{abi}\n", run("objdump", "-p", program)) is not None


def check_notices(prefix):
    folder = prefix / "share/doc/tickwork"
    holders = {
        "xxHash": "Yann Collet",
        "Dragonbox": "Junekey Jeon",
        "UTF8-CPP": "Trifunovic",
        "fast_float": "fast_float",
    }
    for name, holder in holders.items():
        text = (folder / f"LICENSE.{name}").read_text(encoding="utf-8")
        assert holder in text and "Copyright" in text and "#define" not in text
    assert "Redistributions in binary form" in (folder / "LICENSE.xxHash").read_text(encoding="utf-8")
    assert (folder / "LICENSE.uPlot").exists() == (BUILD / "libtickwork_inspector.a").exists()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and used from another."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def consumer(tmp_path):
    folder = shutil.copytree(ROOT / "tests/packages/consumer", tmp_path / "consumer")
    for name in ("first.c", "inspect.c", "plugin/herd.c", "plugin/herd.lua"):
        shutil.copy(ROOT / "examples" / name, folder)
    return folder


def build_and_run(consumer, *options):
    build = consumer / "build"
    run("cmake", "-G", "Ninja", "-S", consumer, "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
    run("cmake", "--build", build)
    for program in ("c_tickwork", "cpp_tickwork", "c_shared", "cpp_shared"):
        assert run(build / program) == HARE
        assert links_shared(build / program) == program.endswith("shared")
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if Path(entry["file"]).parent == consumer:
            assert "-ffp-contract=off" in entry["command"]
            assert not re.search(r" -(W|O|std)", entry["command"])
    return build


def test_find_package(prefix, consumer):
    build = build_and_run(consumer, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert (build / "inspect").exists() == (BUILD / "libtickwork_inspector.a").exists()
    scenario = shutil.copy(consumer / "herd.lua", build)
    assert hash_of(prefix / "bin/tickwork", scenario) == hash_of(BUILD / "tickwork", BUILD / "examples/plugin/herd.lua")


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize(("compiler", "source"), [("cc", "first.c"), ("c++", "first.cpp")])
def test_pkg_config(prefix, consumer, compiler, source, static):
    folder = next(prefix.rglob("tickwork.pc")).parent
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "tickwork", PKG_CONFIG_PATH=folder).split()
    assert "-ffp-contract=off" in flags
    run(compiler, source, *["-static"] * static, *flags, "-o", "first", cwd=consumer)
    assert run(consumer / "first", LD_LIBRARY_PATH=folder.parent) == HARE
    assert links_shared(consumer / "first") != static


def test_fetch_content_needs_no_lua_python_mpi_or_node(consumer, tmp_path):
    repository = commit_sources(tmp_path / "tickwork")
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Lua", "Python3", "MPI", "SDL2")]
    build = build_and_run(consumer, f"-DREPOSITORY={repository.as_uri()}", *hidden)
    assert not re.findall(r"(?im)^_?(?:lua|python3|mpi|node|npm)\w*:.*", (build / "CMakeCache.txt").read_text())
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_a_copy_of_the_game_builds(prefix, tmp_path):
    game = shutil.copytree(ROOT / "examples/game", tmp_path / "game")
    run("cmake", "-G", "Ninja", "-S", game, "-B", game / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", game / "build")
    assert (
        "usage: arena"
        in subprocess.run([game / "build/arena", "--help"], capture_output=True, text=True, check=False).stderr
    )


def test_a_project_of_only_c_needs_no_cpp_runtime(consumer):
    (consumer / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(plain LANGUAGES C)
        add_subdirectory("{ROOT}" tickwork EXCLUDE_FROM_ALL)
        add_executable(first first.c)
        target_link_libraries(first PRIVATE tickwork::tickwork)
        """
    )
    run("cmake", "-G", "Ninja", "-S", consumer, "-B", consumer / "build")
    run("cmake", "--build", consumer / "build")
    assert run(consumer / "build/first") == HARE
    assert "stdc++" not in run("objdump", "-p", consumer / "build/first")


def test_the_notices_of_what_is_compiled_in_are_installed(prefix):
    check_notices(prefix)


def test_nothing_installed_names_the_checkout(prefix):
    files = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert len(files) >= 4
    assert [path.name for path in files if str(ROOT) in path.read_text() or "first" in path.read_text()] == []


def test_the_samples_and_the_lua_module_run(prefix):
    samples = prefix / "share/tickwork"
    for installed, source in [("scenarios/factory.lua",) * 2, ("models/schelling.lua", "models/lua/schelling.lua")]:
        assert hash_of(prefix / "bin/tickwork", samples / installed) == hash_of(BUILD / "tickwork", ROOT / source)
    path = f"{next(prefix.rglob('lua/5.4'))}/?.so"
    assert run("lua5.4", "-e", 'print(require("tickwork").world{}:tick())', cwd="/", LUA_CPATH=path) == "0\n"


def test_the_man_page_has_every_command_and_flag(prefix):
    page = (prefix / "share/man/man1/tickwork.1").read_text().replace("\\-", "-")
    told = run(prefix / "bin/tickwork", "--help")
    assert re.findall(r"^\.SS tickwork (\w+)", page, re.M) == re.findall(r"^tickwork (\w+)", told, re.M) != []
    assert re.findall(r"^\.TP\n\.B (--\S+)", page, re.M) == re.findall(r"^  (--\S+)", told, re.M) != []


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="a .deb is made with Debian's tools")
def test_the_deb(consumer, tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    [package] = tmp_path.glob("*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libc6", "libzstd1", "liblua5.4")) and "mpi" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    check_notices(usr)
    scenario = "scenarios/factory.lua"
    assert hash_of(usr / "bin/tickwork", usr / "share/tickwork" / scenario) == hash_of(
        BUILD / "tickwork", ROOT / scenario
    )
    build_and_run(consumer, f"-DCMAKE_PREFIX_PATH={usr}")
