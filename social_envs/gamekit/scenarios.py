"""Shipped data, and its splits."""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any, Literal, Protocol, TypeVar, get_args

from social_envs.core.errors import UsageError, suggest

Split = Literal["train", "dev", "test"]
SPLITS: tuple[str, ...] = get_args(Split)


class _HasSplit(Protocol):
    @property
    def split(self) -> str | None: ...


ScenarioT = TypeVar("ScenarioT", bound=_HasSplit)


def in_split(scenarios: Iterable[ScenarioT], split: str | None, default: str = "train") -> list[ScenarioT]:
    """The scenarios that the `split` option of `make` asks for."""
    split = default if split is None else split
    if split not in (*SPLITS, "all"):
        raise UsageError(f"No split {split!r}. {suggest(str(split), (*SPLITS, 'all'))}")
    return [scenario for scenario in scenarios if split in ("all", scenario.split)]


def read_rows(package: str, name: str) -> list[dict[str, Any]]:
    """The rows of a package's data/NAME.jsonl."""
    return [json.loads(line) for line in (files(package) / "data" / f"{name}.jsonl").read_bytes().splitlines()]
