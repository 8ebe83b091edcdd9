"""Dialogue games for LLM social agents, with plans checked by a program."""

import pkgutil
from typing import TYPE_CHECKING, Any

from social_envs import agents, wrappers
from social_envs.core.errors import JudgeError, PolicyError, UsageError
from social_envs.core.policy import Reply
from social_envs.core.registry import ids, register
from social_envs.factory import make, make_single, make_vec, scenarios
from social_envs.hico.families import FAMILIES as _FAMILIES
from social_envs.hico.scenario_files import load_scenarios as validate

if TYPE_CHECKING:
    from social_envs.evaluation.calibration import calibrate
    from social_envs.evaluation.comparison import compare
    from social_envs.evaluation.report import report
    from social_envs.evaluation.runner import diagnose, evaluate, judge
    from social_envs.evaluation.single_episode import play

__all__ = [
    "JudgeError",
    "PolicyError",
    "Reply",
    "UsageError",
    "agents",
    "calibrate",
    "compare",
    "diagnose",
    "evaluate",
    "ids",
    "judge",
    "make",
    "make_single",
    "make_vec",
    "play",
    "register",
    "report",
    "scenarios",
    "validate",
    "wrappers",
]

# These load on first use, since they bring in libraries that an environment alone doesn't need.
_EVALUATION = {
    "calibrate": "calibration",
    "compare": "comparison",
    "diagnose": "runner",
    "evaluate": "runner",
    "judge": "runner",
    "play": "single_episode",
    "report": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _EVALUATION:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"social_envs.evaluation.{_EVALUATION[name]}:{name}")


for _name in (*_FAMILIES, "all"):
    register(f"hico/{_name}-v0", "social_envs.hico.game:HicoGame")
