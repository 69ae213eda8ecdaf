"""What has been released stays. Run as a script, by `make baseline`, this adds what is new to the baseline."""

import shutil
from pathlib import Path

import pytest
from abi import breaks, describe
from names import all_names

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
ABI, NAMES = HERE / "baseline.abi", HERE / "names.txt"


def test_the_abi_has_no_break():
    report = breaks(ABI.read_text(), describe(INCLUDE))
    assert not report, report


def test_no_name_is_gone():
    assert sorted(set(NAMES.read_text().splitlines()) - set(all_names())) == []


def test_new_names_are_in_the_baseline():
    assert sorted(set(all_names()) - set(NAMES.read_text().splitlines())) == [], "`make baseline` adds them"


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
def test_a_break_is_refused(tmp_path, change):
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
    if ABI.exists():
        test_the_abi_has_no_break()
        test_no_name_is_gone()
    ABI.write_text(describe(INCLUDE))
    NAMES.write_text("".join(f"{name}\n" for name in all_names()))
