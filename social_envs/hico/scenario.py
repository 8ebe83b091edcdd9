"""A scenario: one situation in two worlds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any, Self

from pydantic import TypeAdapter

from social_envs.core.errors import UsageError
from social_envs.gamekit.scenarios import Split
from social_envs.hico.family import Family, Pair
from social_envs.hico.scale import Scale
from social_envs.hico.values import clock


@dataclass(frozen=True, eq=False)
class Scenario:
    id: str
    split: Split | None
    context: str
    setting: Family[Any]  # the names and public facts, with the family's rules
    cards: tuple[str, str]  # with placeholders; empty where the file gives none
    worlds: tuple[Pair[Any], Pair[Any]]
    scale: Scale | None = None

    @property
    def family(self) -> str:
        return self.setting.name

    @property
    def holder(self) -> int:
        """The seat whose conditions differ between the worlds."""
        return int(self.worlds[0][0] == self.worlds[1][0])

    def grid(self) -> Scale:
        """The scale that fresh conditions are drawn from."""
        scale = self.scale or self.setting.scale_for(card for world in self.worlds for card in world)
        try:
            self.setting.check_scale(scale)
        except ValueError as error:
            raise UsageError(f"Scenario {self.id!r} can't be resampled: {error}. Change it or drop resample.") from None
        return scale

    def resampled(self, rng: Random) -> Self:
        """The same situation with fresh conditions."""
        return replace(self, worlds=self.setting.fresh_worlds(rng, self.grid()))

    def to_dict(self) -> dict[str, Any]:
        """The scenario as a file gives it."""
        roles = []
        for seat, (name, card) in enumerate(zip(self.setting.names, self.cards, strict=True)):
            conditions, other = (as_table(world[seat]) for world in self.worlds)
            twin = {key: value for key, value in other.items() if value != conditions[key]}
            roles.append({"name": name, **_given(card=card), "conditions": conditions, **_given(twin=twin)})
        scale: dict[str, Any] = self.scale._asdict() if self.scale else {}
        if scale and self.setting.timed:
            scale |= {end: clock(scale[end]) for end in ("min", "max")}
        head = {"id": self.id, "family": self.family, **_given(split=self.split), "context": self.context}
        return {**head, "public": as_table(self.setting), **_given(scale=scale), "role": roles}


adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def as_table(value: object) -> dict[str, Any]:
    """Conditions or public facts, as a file gives them."""
    table: dict[str, Any] = adapter(type(value)).dump_python(value, mode="json", exclude={"names"})
    return table


def _given(**optional: Any) -> dict[str, Any]:
    return {key: value for key, value in optional.items() if value}
