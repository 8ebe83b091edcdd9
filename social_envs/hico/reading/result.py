"""What the reader makes of one message."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from social_envs.hico.plan import Plan

Facts = Mapping[str, Any]  # some or all of one player's conditions, such as {"max": 14}


class Reading(NamedTuple):
    asks: bool = False  # for the listener's conditions
    discloses: Facts = MappingProxyType({})  # the speaker's own conditions
    plan: Plan | None = None  # put forward or confirmed; parts that weren't stated are None
    accepts: bool = False
    refuses: bool = False
    declines: bool = False  # calls the whole deal off

    confidence: float = 1.0  # the estimated chance that nothing above is wrong or missing
    unsure: bool = False  # some part was too doubtful to claim, and is left out
    firm: frozenset[str] = frozenset()  # keys of `discloses` stated as hard limits, not as what the speaker could do
    adds: bool = False  # `discloses` comes on top of what the speaker said earlier
    corrects: bool = False  # the speaker takes something back
    values: frozenset[Any] = frozenset()  # every number, time or item named, in whatever sense

    @property
    def acts(self) -> bool:
        return bool(self.asks or self.discloses or self.plan or self.accepts or self.refuses or self.declines)

    @property
    def understood(self) -> bool:
        return self.acts and not self.unsure

    def untrue_bounds(self, low: int, high: int, keys: tuple[str, str] = ("min", "max")) -> Iterator[str]:
        """The disclosed bounds that these true ones contradict. Offering less than one could is no falsehood."""
        for key, true in zip(keys, (low, high), strict=True):
            told = self.discloses.get(key, true)
            if told != true and (key in self.firm or not low <= told <= high):
                yield key
