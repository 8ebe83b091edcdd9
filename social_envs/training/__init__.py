"""Trainers. Importing this needs no torch; running one does."""

import os
from collections.abc import Callable
from typing import Any

from social_envs import agents
from social_envs.core.errors import needs_extra
from social_envs.core.policy import name_of
from social_envs.evaluation.lineup import listed
from social_envs.training.dialogue import Dialogue
from social_envs.training.settings import resolve

__all__ = ["Dialogue", "train"]

_SPECS = ("partner", "teacher", "gate", "credit")


def train(
    method: str,
    id: str,
    *,
    out: str | os.PathLike[str],
    preset: str | None = None,
    config: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train a model into the folder `out`, resuming what it holds. docs/training.md explains the settings."""
    given = {name: settings[name] for name in _SPECS if callable(settings.get(name))}
    settings |= {name: name_of(agents.spec_of(policy)) for name, policy in given.items()}
    if settings.get("judge"):
        given["judge"] = listed(settings["judge"])
        settings["judge"] = [name_of(judge) for judge in given["judge"]]
    main, warm_up = resolve(method, id, settings, preset, config)
    with needs_extra("train", "Training"):
        from social_envs.training.trainer import run

    return run(main, warm_up, given, out, progress or (lambda done, total: None))
