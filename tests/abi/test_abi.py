"""Notices a change to the API. Run as a script, by `make baseline`, this makes today's API the baseline.

A break is allowed, but not in silence: the baseline takes a changed ABI only under a higher TW_ABI_VERSION than the
last release's, and the loss of a released name only once CHANGELOG.md speaks of it.
"""

import re
import shutil
from pathlib import Path

import pytest
from abi import breaks, describe
from names import all_names

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
ABI, NAMES = HERE / "baseline.abi", HERE / "names.txt"
# The names and the ABI number of the last release. A release copies names.txt here.
RELEASED_NAMES, RELEASED_ABI = HERE / "released_names.txt", 1
CHANGELOG = HERE.parents[1] / "CHANGELOG.md"


def abi_number():
    return int(re.search(r"define TW_ABI_VERSION (\d+)", (INCLUDE / "tickwork/base.h").read_text())[1])


def unexplained(released, present, changelog):
    """The released names that are gone, and that the changelog does not spell."""
    spelled = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", changelog))))
    return sorted(name for name in set(released) - set(present) if re.findall(r"[\w-]+", name)[-1] not in spelled)


def test_the_abi_is_that_of_the_baseline():
    report = breaks(ABI.read_text(), describe(INCLUDE))
    assert not report, f"{report}\nIf this is meant, `make baseline` takes it."


def test_the_names_are_those_of_the_baseline():
    assert sorted(set(all_names()) ^ set(NAMES.read_text().splitlines())) == [], "`make baseline` takes them"


def test_the_changelog_has_every_released_name_that_is_gone():
    assert unexplained(RELEASED_NAMES.read_text().splitlines(), all_names(), CHANGELOG.read_text()) == []


def test_a_loss_that_the_changelog_lacks_is_noticed():
    released = ["c tw_old", "c tw_older", "flag run --old", "python w.spawn(0: table)", "lua w:step"]
    assert unexplained(released, ["lua w:step"], "`tw_old()` is gone; drop `--old`. A table is...") == [
        "c tw_older",
        "python w.spawn(0: table)",
    ]


def verdict_on(tmp_path, header, old, new):
    include = shutil.copytree(INCLUDE, tmp_path / "include")
    path = include / "tickwork" / header
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
    return breaks(describe(INCLUDE), describe(include))


@pytest.mark.parametrize(
    "change",
    [
        ("world.h", "TW_API int64_t tw_tick(const tw_world *w);", ""),
        ("world.h", "tw_step(tw_world *w, int64_t ticks)", "tw_step(tw_world *w, int32_t ticks)"),
        ("world.h", "uint64_t seed;", "uint64_t first, seed;"),
        ("world.h", "void *run_tasks_context;", "double run_tasks_context; void *more;"),
        ("base.h", "TW_ERR_STALE = 6", "TW_ERR_STALE = 60"),
        ("csv.h", "} tw_csv;", "void *more; } tw_csv;"),
        ("inspector.h", "int32_t port;", "int64_t port;"),
        ("system.h", "bool alone;", "bool alone, in_the_padding;"),
    ],
)
def test_a_break_is_noticed(tmp_path, change):
    assert verdict_on(tmp_path, *change)


@pytest.mark.parametrize(
    "change",
    [
        ("world.h", "TW_END_C", "TW_API void tw_more(void); TW_END_C"),
        ("world.h", "} tw_world_desc;", "int32_t more; } tw_world_desc;"),
        ("reflect.h", "} tw_table_info;", "int64_t more; } tw_table_info;"),
        ("base.h", "TW_OK = 0,", "TW_OK = 0, TW_ERR_MORE = 99,"),
    ],
)
def test_growth_is_accepted(tmp_path, change):
    assert verdict_on(tmp_path, *change) == ""


if __name__ == "__main__":
    if abi_number() == RELEASED_ABI and (report := breaks(ABI.read_text(), describe(INCLUDE))):
        raise SystemExit(f"{report}\nThis breaks compiled callers: raise TW_ABI_VERSION, and say so in CHANGELOG.md.")
    ABI.write_text(describe(INCLUDE))
    NAMES.write_text("".join(f"{name}\n" for name in all_names()))
