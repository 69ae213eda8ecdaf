"""Keeps the results behind the page, so that a run can be resumed, or some of its rows measured again."""

import json
import os
import platform
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from measure import BenchError
from results import Result


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.+)$", info.read_text(), re.MULTILINE) if info.exists() else None
    return f"{os.cpu_count()} processors ({model[1] if model else platform.machine()}) under {platform.system()}"


def save(path: Path, setting: str, results: Mapping[str, Result]) -> None:
    """`setting` names the machine and the versions. An interrupted call leaves the old file."""
    draft = path.with_name(f"{path.name}.new")
    content = {"setting": setting, "results": [asdict(result) for result in results.values()]}
    draft.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
    draft.replace(path)


def load(path: Path, setting: str) -> dict[str, Result]:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        theirs, results = content["setting"], [Result(**record) for record in content["results"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BenchError(f"cannot read the saved run {path}: {error}; make a whole run first") from error
    if theirs != setting:
        raise BenchError(f"{path} was measured on {theirs}, but this is {setting}; make a whole run instead")
    return {result.workload: result for result in results}
