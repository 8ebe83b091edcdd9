"""Dialogue games for LLM social agents, with plans checked by a program."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

if Path(__file__).with_name("agents").is_file():  # a clone without symbolic links, as git makes on Windows
    __path__.append(str(Path(__file__).parents[1]))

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
    from social_envs.labelling import label
    from social_envs.training import train
    from social_envs.training.reward_model import train_reward_model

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
    "label",
    "make",
    "make_single",
    "make_vec",
    "play",
    "register",
    "report",
    "scenarios",
    "train",
    "train_reward_model",
    "validate",
    "wrappers",
]

# These load on first use, since they bring in libraries that an environment alone doesn't need.
_MODULES = {
    "calibrate": "evaluation.calibration",
    "compare": "evaluation.comparison",
    "diagnose": "evaluation.runner",
    "evaluate": "evaluation.runner",
    "judge": "evaluation.runner",
    "label": "labelling",
    "play": "evaluation.single_episode",
    "report": "evaluation.report",
    "train": "training",
    "train_reward_model": "training.reward_model",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"social_envs.{_MODULES[name]}:{name}")


for _name in (*_FAMILIES, "all"):
    register(f"hico/{_name}-v0", "social_envs.hico.game:HicoGame")
for _name in ("all", "hard"):
    register(f"sotopia/{_name}-v0", "social_envs.sotopia.game:SotopiaGame")
register("casino/negotiation-v0", "social_envs.casino.game:CasinoGame")
register("multiwoz/recommendation-v0", "social_envs.multiwoz.game:MultiwozGame")
