"""Cambridge's hotels and restaurants, and the constraints that pick among them."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from social_envs.gamekit.scenarios import read_rows

Constraints = Mapping[str, str]  # a value for some of the slots

SLOTS = {"hotel": ("type", "area", "price", "stars", "parking", "wifi"), "restaurant": ("food", "area", "price")}
AMENITIES = ("parking", "wifi")  # whose values are "yes" and "no"
WANTED = {"hotel": "a place to stay", "restaurant": "a restaurant"}  # "hotel" is also one of the two types

_NEEDS = {
    "food": "{} food",
    "area": "in the {}",
    "price": "in the {} price range",
    "stars": "with {} stars",
    "type": {"hotel": "a hotel rather than a guesthouse", "guesthouse": "a guesthouse"},
    "parking": {"yes": "with parking", "no": "without parking"},
    "wifi": {"yes": "with wifi", "no": "without wifi"},
}


class Place(NamedTuple):
    name: str
    values: Constraints

    def misses(self, constraints: Constraints) -> list[str]:
        """The slots in which it isn't what is asked for."""
        return [slot for slot, value in constraints.items() if self.values[slot] != value]


@cache
def places(domain: str) -> dict[str, Place]:
    """By name."""
    return {
        row["name"]: Place(row["name"], {slot: row[slot] for slot in SLOTS[domain]})
        for row in read_rows(__package__, domain)
    }


@cache
def values_of(domain: str, slot: str) -> list[str]:
    return sorted({place.values[slot] for place in places(domain).values()})


def in_english(constraints: Constraints) -> str:
    """Such as "a guesthouse, in the north, with parking"."""
    ways = ((_NEEDS[slot], value) for slot, value in constraints.items())
    return ", ".join(way[value] if isinstance(way, dict) else str(way).format(value) for way, value in ways)


def label(slot: str, value: str) -> str:
    """A value in the fewest words, as searches and their results give it."""
    if slot in AMENITIES:
        return slot if value == "yes" else f"no {slot}"
    return f"{value} stars" if slot == "stars" else value


def listing(place: Place, without: Constraints | None = None) -> str:
    labels = [label(slot, value) for slot, value in place.values.items() if slot not in (without or {})]
    return f"{place.name} ({', '.join(labels)})" if labels else place.name
