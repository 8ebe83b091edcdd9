"""Which of a run's scenarios its agent was trained on, as far as the trainers' own records tell."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from social_envs.core.errors import UsageError


def trained_on(agent: str, env: str, scenarios: Iterable[str]) -> list[str]:
    known = {entry for path in _records(agent) if path.is_file() for entry in _entries(path)}
    return [scenario for scenario in scenarios if f"{env.partition('/')[0]}/{scenario}" in known]


def _records(spec: str) -> Iterator[Path]:
    kind, _, target = spec.partition(":")
    if kind == "hf":
        yield Path(target).expanduser() / "training.json"
    elif kind.startswith("best-of-"):
        reward_model, _, policy = target.partition(":")
        yield Path(reward_model).expanduser() / "reward_model.json"
        yield from _records(policy)


def _entries(path: Path) -> set[str]:
    try:
        return set(json.loads(path.read_bytes()).get("trained_on", ()))
    except (OSError, ValueError, AttributeError, TypeError):
        raise UsageError(f"Can't tell from {path} what the agent was trained on. Restore it, or remove it.") from None
