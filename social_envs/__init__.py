"""Dialogue games for LLM social agents, with plans checked by a program."""

from importlib import import_module
from typing import Any

from social_envs import agents, wrappers
from social_envs.core.errors import JudgeError, PolicyError, UsageError
from social_envs.core.policy import Reply
from social_envs.core.registry import ids, register
from social_envs.factory import make, make_single, scenarios
from social_envs.hico.families import FAMILIES as _FAMILIES

__all__ = [
    "JudgeError",
    "PolicyError",
    "Reply",
    "UsageError",
    "agents",
    "ids",
    "make",
    "make_single",
    "register",
    "scenarios",
    "wrappers",
]

for _name in (*_FAMILIES, "all"):
    register(f"hico/{_name}-v0", "social_envs.hico.game:HicoGame")
