"""Policies, and the specs that name them."""

import pkgutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

from social_envs.agents.baselines import Silent
from social_envs.agents.options import ModelOptions
from social_envs.agents.programmed import PROGRAMMED, Programmed, register_players
from social_envs.core.errors import UsageError, needs_extra, suggest
from social_envs.core.policy import Policy

__all__ = ["DEFAULT_PARTNER", "SPECS", "load", "register_players", "spec_of"]

DEFAULT_PARTNER = "scripted:reticent"
SPECS = (
    *PROGRAMMED,
    "silent",
    "human",
    "openai:MODEL",
    "openai:MODEL@BASE_URL",
    "hf:NAME_OR_FOLDER",
    "sb3:PATH",
    "best-of-N:REWARD_MODEL_FOLDER:SPEC",
    "py:module:callable",
)


def load(spec: str | Policy, **options: Any) -> Policy:
    """The policy that a spec names. A callable is returned as it is. `options` are those of `ModelOptions`."""
    if callable(spec):
        return spec
    match str(spec).partition(":"):
        case _ if spec in PROGRAMMED:
            return Programmed(spec)
        case ("silent", "", ""):
            return Silent()
        case ("human", "", ""):
            from social_envs.agents.human import Human

            return Human()
        case ("openai", _, target) if target:
            from social_envs.agents.openai_chat import OpenAIChat

            return OpenAIChat(target, ModelOptions(**options))
        case ("hf", _, name) if name:
            with needs_extra("local", "An hf: agent"):
                from social_envs.agents.local import LocalModel

            return LocalModel(name, ModelOptions(**options))
        case ("sb3", _, target) if target:
            with needs_extra("sb3", "An sb3: agent"):
                from social_envs.agents.sb3_player import SB3Player

            return SB3Player(target)
        case (kind, _, _) if kind.startswith("best-of-"):
            with needs_extra("local", "A best-of-N agent"):
                from social_envs.agents import best_of_n

            return best_of_n.load(spec, partial(load, **options))
        case ("py", _, target) if target:
            return _imported(target)
    raise UsageError(f"No agent {spec!r}. {suggest(str(spec), SPECS)}")


def spec_of(policy: str | Policy) -> str | Policy:
    """The spec of a scripted player or a floor. Anything else is returned as it is."""
    return policy.spec if isinstance(policy, Programmed | Silent) else policy


def _imported(target: str) -> Policy:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # an installed command doesn't look in the working folder, but its user expects it to
    try:
        policy: Policy = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"Can't load py:{target} ({error}). Write py:module:callable, without .py.") from error
    if not callable(policy):
        raise UsageError(f"py:{target} isn't callable. Name a function that takes an observation and returns text.")
    return policy
