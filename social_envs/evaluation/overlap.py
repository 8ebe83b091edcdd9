"""Which of a run's scenarios its agent was trained on, as far as the trainers' own records tell."""

import json
from collections.abc import Iterable
from typing import Any

from social_envs.agents import reward_folder
from social_envs.core.errors import UsageError
from social_envs.core.paths import user_path
from social_envs.evaluation import training_report


def scenario_name(env: str, scenario: str) -> str:
    """As `trained_on` lists it: alike in all the environments of one game."""
    return f"{env.partition('/')[0]}/{scenario}"


def trained_on(agent: str, env: str, scenarios: Iterable[str]) -> list[str]:
    known = history(agent)
    return [scenario for scenario in scenarios if scenario_name(env, scenario) in known]


def history(spec: str) -> set[str]:
    """The names of all the scenarios that went into this agent, or into the base model under its adapter."""
    kind, _, target = spec.partition(":")
    if kind.startswith("best-of-"):
        folder, _, policy = target.partition(":")
        return {*_field(folder, reward_folder.INFO, "trained_on", list), *history(policy)}
    if kind != "hf":
        return set()
    base = _field(target, "adapter_config.json", "base_model_name_or_path", str)
    return {name for folder in (target, base) for name in _field(folder, training_report.INFO, "trained_on", list)}


def _field(folder: str, file: str, name: str, kind: type) -> Any:
    """Empty if the folder has no such file."""
    if not folder or not (path := user_path(folder) / file).is_file():
        return kind()
    try:
        return kind(json.loads(path.read_bytes()).get(name) or kind())
    except (OSError, ValueError, AttributeError, TypeError, RecursionError):
        raise UsageError(f"Can't tell from {path} what the agent was trained on. Restore it, or remove it.") from None
