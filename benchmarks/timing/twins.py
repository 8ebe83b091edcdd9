"""Time a command's Python twin."""

import json
from pathlib import Path
from typing import Any

import social_envs
import social_envs.agents.openai_chat  # imports are off the clock, as they are for the peers and the baselines
from timing.clock import on_the_clock


def call(name: str, arguments: list[Any], options: dict[str, Any]) -> float:
    twin = getattr(social_envs, name)
    return on_the_clock(lambda: check(twin(*arguments, **options)))


def check(result: object) -> None:
    """A job that failed would look fast."""
    assert not (isinstance(result, dict) and (result.get("unscored") or result.get("missing"))), result


def episodes_of(run: str | Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(run, "episodes.jsonl").read_bytes().splitlines()]
