"""A git repository of the sources as they are now, committed or not, for tests that install from one."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def commit_sources(folder):
    shutil.copytree(
        ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "build-*", "__pycache__", "node_modules")
    )
    shutil.copy(ROOT / ".gitignore", folder)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "Sources"]):
        subprocess.run([*git, *step], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder
