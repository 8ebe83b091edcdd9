"""What the wrappers check of their arguments."""

import math
from contextlib import suppress
from typing import Any

from pettingzoo import AECEnv

from social_envs.core.errors import UsageError, suggest
from social_envs.hico.acts.vector import ActsVectorEnv


def check_seat(env: AECEnv[str, Any, Any], agent: str) -> None:
    if not isinstance(env, AECEnv):
        raise UsageError(f"This wraps an env from social_envs.make, not {type(env).__name__}. Put SingleAgent last.")
    if agent not in env.possible_agents:
        raise UsageError(f"No agent {agent!r} in this game. {suggest(str(agent), env.possible_agents)}")


def check_callable(**policies: object) -> None:
    for name, policy in policies.items():
        if not callable(policy):
            raise UsageError(f"The {name} must be a callable, not {type(policy).__name__}.")


def check_vector(env: object) -> ActsVectorEnv:
    if not isinstance(inner := getattr(env, "unwrapped", None), ActsVectorEnv):
        raise UsageError(f"This wraps an env from social_envs.make_vec, not {type(env).__name__}.")
    return inner


def check_shaping(alpha: float, beta: float, gamma: float) -> None:
    check_finite(alpha=alpha, beta=beta, gamma=gamma)
    if not 0 < gamma <= 1:
        raise UsageError(f"gamma is {gamma}. Pass the learner's discount: above 0, and at most 1.")


def check_finite(**weights: float) -> None:
    for name, weight in weights.items():
        with suppress(TypeError, ValueError):
            if math.isfinite(weight):
                continue
        raise UsageError(f"{name} is {weight!r:.60}. Pass a finite number.")
