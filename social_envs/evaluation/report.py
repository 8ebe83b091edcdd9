"""The report: one self-contained HTML file."""

import os
from collections.abc import Sequence
from pathlib import Path

from social_envs.evaluation.store import RunFolder, replacing
from social_envs.evaluation.summary import Summary, summarise


def report(*folders: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Path:
    """Write the report of one run, or the leaderboard of several, and return its path."""
    runs = [RunFolder(folder) for folder in folders]
    path = Path(out) if out else runs[0].path / "report.html" if len(runs) == 1 else Path("leaderboard.html")
    write_report(runs, [summarise(run) for run in runs], path)
    return path


def write_report(runs: Sequence[RunFolder], summaries: Sequence[Summary], path: Path) -> None:
    with replacing(path) as file:
        file.write("<!doctype html>")
