"""Wrappers around the environments. docs/wrappers.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from social_envs.core.errors import UsageError
from social_envs.wrappers.dense_reward import DenseReward
from social_envs.wrappers.probe_shaping import ProbeShaping
from social_envs.wrappers.single_agent import SingleAgent
from social_envs.wrappers.vector_shaping import VecProbeShaping

if TYPE_CHECKING:
    from social_envs.wrappers.sb3 import SB3VecEnv

__all__ = ["DenseReward", "ProbeShaping", "SB3VecEnv", "SingleAgent", "VecProbeShaping"]


def __getattr__(name: str) -> Any:
    if name != "SB3VecEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _sb3_vec_env()


def _sb3_vec_env() -> Any:
    """Loaded on first use, since it needs torch. Without the extra it can still be imported, and fails when called."""
    try:
        return import_module("social_envs.wrappers.sb3").SB3VecEnv
    except UsageError as error:
        message = str(error)

    def missing(*args: Any, **options: Any) -> None:
        raise UsageError(message)

    return missing
