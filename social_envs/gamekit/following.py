"""Following a talk without going through all of it at every move.

A programmed player keeps no state, and gets the whole talk each time. So we remember where recent talks stood.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from threading import Lock
from typing import Any, Protocol, TypeVar

_TALKS_KEPT = 256
_TURNS_BACK = 3  # between two moves of one player, a talk grows by two turns
_CONTAINERS = list, set, dict


class Standing(Protocol):
    def add(self, agent: str, text: str) -> None:
        """Take in a message. It may change its own lists, sets and dicts, but nothing that is inside them."""


StandingT = TypeVar("StandingT", bound=Standing)

_recent: OrderedDict[Hashable, Any] = OrderedDict()
_lock = Lock()  # a key may hash in Python, and a thread switch there corrupts an OrderedDict


def followed(talk: Iterable[tuple[str, str]], start: Callable[..., StandingT], *setting: Hashable) -> StandingT:
    """`start(*setting)` after these (agent, text) pairs. Other callers may get the same object, so don't change it."""
    turns = tuple(talk)
    for known in range(len(turns), max(0, len(turns) - _TURNS_BACK), -1):
        with _lock:
            earlier = _recent.pop((start, setting, turns[:known]), None)
        if earlier is not None:
            standing: StandingT = earlier if known == len(turns) else _branch(earlier)
            break
    else:
        known, standing = 0, start(*setting)
    for agent, text in turns[known:]:
        standing.add(agent, text)
    with _lock:
        _recent[start, setting, turns] = standing
        if len(_recent) > _TALKS_KEPT:
            _recent.popitem(last=False)
    return standing


def _branch(standing: StandingT) -> StandingT:
    branch = object.__new__(type(standing))
    branch.__dict__ = {name: v.copy() if isinstance(v, _CONTAINERS) else v for name, v in vars(standing).items()}
    return branch
