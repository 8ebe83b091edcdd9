"""A scenario: a real visitor's goal, and a twin of it that differs in one constraint."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations
from random import Random
from typing import Any, Self

from social_envs.gamekit.scenarios import read_rows
from social_envs.multiwoz.database import Constraints, places

Profile = tuple[tuple[str, str], ...]  # constraints in the order of their slots, to be hashed


@dataclass(frozen=True)
class Scenario:
    id: str
    split: str
    family: str  # the domain: hotel or restaurant
    worlds: tuple[Profile, Profile]

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        goal = data["constraints"]
        return cls(
            data["id"], data["split"], data["family"], (tuple(goal.items()), tuple((goal | data["twin"]).items()))
        )

    def to_dict(self) -> dict[str, Any]:
        goal, twin = map(dict, self.worlds)
        changed = {self.difference: twin[self.difference]}
        return {"id": self.id, "split": self.split, "family": self.family, "constraints": goal, "twin": changed}

    @property
    def difference(self) -> str:
        """The slot in which the worlds differ."""
        return differences(*self.worlds)[0]

    def constraints(self, world: int) -> Constraints:
        return dict(self.worlds[world])

    def resampled(self, rng: Random) -> Self:
        """Fresh values for the same slots."""
        return replace(self, worlds=rng.choice(_pairs(self.split, self.family, tuple(self.constraints(0)))))


@cache
def shipped() -> tuple[Scenario, ...]:
    return tuple(map(Scenario.from_dict, read_rows(__package__, "scenarios")))


def differences(first: Profile, second: Profile) -> list[str]:
    """Two profiles of the same slots that differ anywhere have no place in common, as a place has one value a slot."""
    return [slot for (slot, value), (_, other) in zip(first, second, strict=True) if value != other]


def possible_profiles(domain: str, slots: Collection[str]) -> list[Profile]:
    """Those that some place meets and that a visitor might have: we invent nobody who insists on having no wifi."""
    found = {tuple((slot, place.values[slot]) for slot in slots) for place in places(domain).values()}
    return sorted(profile for profile in found if "no" not in dict(profile).values())


@cache
def _pairs(split: str, domain: str, slots: tuple[str, ...]) -> list[tuple[Profile, Profile]]:
    """Every pair that a split may play. The profiles that no scenario uses belong to train."""
    owners = dict.fromkeys(possible_profiles(domain, slots), "train")
    for scenario in shipped():
        if scenario.family == domain and tuple(scenario.constraints(0)) == slots:
            owners |= dict.fromkeys(scenario.worlds, scenario.split)
    own = [profile for profile, owner in owners.items() if owner == split]
    return [(first, second) for first, second in permutations(own, 2) if len(differences(first, second)) == 1]
