"""A HICO family from outside the package."""

import inspect
import os
from functools import partial
from typing import Any

from social_envs.core.errors import UsageError
from social_envs.core.registry import GameFactory
from social_envs.hico.families import KNOWN_FAMILIES
from social_envs.hico.family import Family
from social_envs.hico.game import HicoGame
from social_envs.hico.scenario_files import load_scenarios


def family_game(family: type[Family[Any]], scenarios: str | os.PathLike[str]) -> GameFactory:
    """What `social_envs.register` takes, to play this family on its scenarios in that file or folder."""
    if not (isinstance(family, type) and issubclass(family, Family) and hasattr(family, "name")):
        raise UsageError(f"{family!r} is no family. Pass a subclass of Family that has a name.")
    if inspect.isabstract(family):
        raise UsageError(f"{family.__name__} is incomplete. Add {', '.join(sorted(family.__abstractmethods__))}.")
    if KNOWN_FAMILIES.setdefault(family.name, family) is not family:
        raise UsageError(f"There is a family {family.name!r} already. Give {family.__name__} a name of its own.")
    if suite := [scenario for scenario in load_scenarios(scenarios) if scenario.family == family.name]:
        return partial(HicoGame, suite=suite)
    raise UsageError(f'{scenarios} holds no scenario of this family. Add one with family = "{family.name}".')
