"""The report: one self-contained HTML file, for one run or as the leaderboard of several."""

import os
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from social_envs.core.errors import UsageError
from social_envs.core.outcome import RULES
from social_envs.core.paths import user_path
from social_envs.evaluation import labels
from social_envs.evaluation.leaderboard import Entry, ranked, unlike_settings
from social_envs.evaluation.measures import RATING_SCALES
from social_envs.evaluation.pages import environment, joined, write_page
from social_envs.evaluation.report_rows import script_rows
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import HIGH_GOAL, Summary, summarise
from social_envs.evaluation.training_report import INFO, write_training_report
from social_envs.judges.ratings import DIMENSIONS


def report(*folders: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Path:
    """Write the report of one run or training folder, or the leaderboard of several runs, and return its path."""
    if not folders:
        raise UsageError("No run to report on. Name one folder that eval made, or several for a leaderboard.")
    runs = [RunFolder(folder) for folder in folders]
    path = runs[0].path / "report.html" if len(runs) == 1 else Path("leaderboard.html")
    if out:
        path = user_path(out)
    if path.suffix.lower() not in (".html", ".htm"):  # so that no slip replaces a run's own files
        raise UsageError(f"Can't write the report to {path}. Name a file that ends in .html.")
    if len(runs) == 1 and (runs[0].path / INFO).exists():
        write_training_report(runs[0].path, path)
    else:
        write_report(runs, [summarise(run) for run in runs], path)
    return path


def write_report(runs: Sequence[RunFolder], summaries: Sequence[Summary], path: Path) -> None:
    entries = ranked(Entry(run, run.info(), summary) for run, summary in zip(runs, summaries, strict=True))
    script = joined("marks.js", "pair.js", "talks.js")
    environment().filters.update(
        figure=labels.figure,
        label=labels.label,
        percent=labels.percent,
        with_interval=labels.with_interval,
        script_rows=script_rows,
        path=_path_text,
    )
    environment().globals.update(
        labels=labels,
        DIMENSIONS=DIMENSIONS,
        HIGH_GOAL=HIGH_GOAL,
        RATING_SCALES=RATING_SCALES,
        RULES=RULES,
    )
    write_page(
        "page.html",
        path,
        entries=entries,
        unlike=unlike_settings(entries),
        style=joined("page.css", "talks.css"),
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),  # the page lets no other script run
    )


def _path_text(folder: RunFolder) -> str:
    """A path may hold bytes that are no text in the system's encoding."""
    return os.fsencode(folder.path).decode(errors="replace")
