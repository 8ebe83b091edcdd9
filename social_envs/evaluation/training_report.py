"""The report of a training run: its curves, and talks with each turn's probe, gate and credit."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from jinja2 import UndefinedError
from pydantic import BaseModel, ConfigDict

from social_envs.core.errors import UsageError
from social_envs.evaluation.files import Folder
from social_envs.evaluation.pages import write_page

FORMAT = 1
INFO, METRICS, LAST_BATCH = "training.json", "metrics.jsonl", "last_batch.jsonl"

_MOST_POINTS, _MOST_TALKS = 60, 8
_CURVES = {
    "success": "Success in training",
    "return": "Reward in training",
    "loss": "Loss",
    "kl": "Divergence from the start",
    "value_loss": "Critic's loss",
    "clipped": "Tokens clipped",
    "gate_open": "Probes with the gate open",
    "output_tokens": "Tokens an output",
    "unscored": "Unscored dialogues a batch",
}


class Curve(NamedTuple):
    title: str
    points: list[tuple[float, float, float, float]]  # dialogues, the value, and the ends of its interval


class _Info(BaseModel):
    model_config = ConfigDict(extra="allow")

    format: int
    settings: dict[str, Any]
    inputs: dict[str, Any]
    result: dict[str, Any] | None


def read_info(folder: Path) -> dict[str, Any]:
    try:
        return Folder(folder).read_info(INFO, _Info, FORMAT).model_dump()
    except OSError as error:
        raise UsageError(f"Can't read {folder / INFO} ({error.strerror}). Restore it.") from None


def write_training_report(folder: Path, path: Path | None = None) -> None:
    info, rows = read_info(folder), list(_lines(folder / METRICS))
    if info["settings"].get("method") == "trl":
        raise UsageError(f"TRL trained {folder}, and keeps its own logs. Evaluate hf:{folder}, and report on that run.")
    talks = list(islice(_lines(folder / LAST_BATCH), _MOST_TALKS))
    try:
        curves = [*_dev_curves(rows), *_training_curves(rows, info["settings"]["method"])]
        write_page("training.html", path or folder / "report.html", info=info, rows=rows, curves=curves, talks=talks)
    except UsageError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RuntimeError, UndefinedError) as error:
        raise UsageError(
            f"{INFO}, {METRICS} or {LAST_BATCH} in {folder} is damaged ({error!r:.200}). Restore what was edited."
        ) from error


def _dev_curves(rows: Sequence[Mapping[str, Any]]) -> Iterator[Curve]:
    """Of the game's first metric, which is its headline."""
    evaluations = [(row["dialogues"], row["dev"]) for row in rows if row.get("dev", {}).get("scored")]
    if evaluations:
        name = next(name for name, figure in evaluations[0][1].items() if isinstance(figure, dict))
        points = [(at, dev[name]["mean"], dev[name]["low"], dev[name]["high"]) for at, dev in evaluations]
        yield Curve(f"Dev {name.replace('_', ' ')}, with its 95% interval", points)


def _training_curves(rows: Sequence[Mapping[str, Any]], method: str) -> Iterator[Curve]:
    for name, title in _CURVES.items():
        known = [(row["dialogues"], row[name]) for row in rows if name in row]
        if any(value for _, value in known) and not (method == "sft" and name == "success"):  # the teacher's
            width = -(-len(known) // _MOST_POINTS)
            spans = [known[start : start + width] for start in range(0, len(known), width)]
            yield Curve(title, [(span[-1][0], mean := fmean(v for _, v in span), mean, mean) for span in spans])


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    """A run that is under way, or was killed, may have half a last line."""
    if not path.exists():
        return
    try:
        with path.open("rb") as file:
            yield from (json.loads(line) for line in file if line.endswith(b"\n") and line.strip())
    except (ValueError, RecursionError):
        raise UsageError(f"{path} is damaged. Restore it, or remove the line that isn't JSON.") from None
