"""Environment ids, and the games behind them."""

import pkgutil
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

from social_envs.core.errors import UsageError, suggest
from social_envs.core.game import Game

GameFactory = Callable[..., Game[Any]]

_VERSION = re.compile(r"-v\d+$")
_factories: dict[str, Callable[[], GameFactory]] = {}


def register(id: str, factory: GameFactory | str) -> None:
    """Add a game. `factory(id, **options)` makes it, and may be given as "module:name" to import it on first use."""
    full_id = id if _VERSION.search(id) else f"{id}-v0"
    if full_id in _factories:
        raise UsageError(f"{full_id} is registered already. Choose another name or version.")
    _factories[full_id] = partial(pkgutil.resolve_name, factory) if isinstance(factory, str) else lambda: factory
    gymnasium.register(full_id, entry_point="social_envs.factory:from_spec", kwargs={"game": full_id})


def ids() -> list[str]:
    return [unversioned(id) for id in _factories]


def unversioned(id: str) -> str:
    return _VERSION.sub("", id)


def game_class(name: str) -> type[Game[Any]]:
    """The class behind the ids that start with `name/`. Where there is none, `Game` with its defaults."""
    factory = next((load() for id, load in _factories.items() if id.startswith(f"{name}/")), Game)
    return factory if isinstance(factory, type) and issubclass(factory, Game) else Game


def make_game(id: str, **options: Any) -> Game[Any]:
    """The game with this id. Without a version, the id means the one registered last."""
    matches = [known for known in _factories if id in (known, unversioned(known))]
    if not matches:
        raise UsageError(f"No environment {id!r}. {suggest(str(id), ids())}")
    return _factories[matches[-1]]()(matches[-1], **options)
