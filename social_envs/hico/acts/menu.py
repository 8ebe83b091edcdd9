"""A menu: the plans that a player can name, with cards and plans as pictures, which are rows of zeros and ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import and_
from typing import Any, ClassVar

import numpy as np

from social_envs.hico.acts.view import Array, Layout
from social_envs.hico.family import Pair
from social_envs.hico.plan import Kind, Plan, Rule
from social_envs.hico.reading.result import Facts
from social_envs.hico.scale import Scale
from social_envs.hico.values import DAY

GRID_POINTS = 41  # room for any shipped scenario, so that every split has the same spaces


class Numbering:
    """A player numbers first the plans at points that its own card allows, and then the others.

    A learner then meets the same few numbers in every scenario, and needn't learn each point of the grid afresh.
    """

    def __init__(self, places: Array) -> None:
        self._places = places  # by number
        self._numbers = places.argsort()

    def number(self, place: int) -> int:
        return int(self._numbers[place]) if 0 <= place < len(self._numbers) else place

    def place(self, number: int) -> int:
        return int(self._places[number]) if number < len(self._places) else number

    def ordered(self, by_place: Array) -> Array:
        by_number = by_place.copy()
        by_number[..., : len(self._places)] = by_place.take(self._places, axis=-1)
        return by_number


@dataclass(frozen=True, eq=False)
class Menu(ABC):
    """The plans that one player can name. By default there are `variants` of them at each point of a public grid."""

    setting: Any
    grid: Scale
    layout: Layout
    basis: Any  # what the plans take from the player's knowledge

    variants: ClassVar[int] = 1

    @staticmethod
    def default_grid(setting: Any) -> Scale:
        """For a file with no `scale`. `Scenario.grid` won't do: it is fitted to the cards, and would give them away."""
        return Scale(0, DAY, 5) if setting.timed else Scale(0, 100, 1)

    @classmethod
    def room(cls, setting: Any, grid: Scale, cards: Iterable[Any]) -> Layout:
        size = cls.variants * max(grid.steps + 1, GRID_POINTS)
        return Layout(size, size)

    @staticmethod
    def basis_for(seat: int, card: Any, known: Facts) -> Any:
        return None

    @abstractmethod
    def plan_at(self, point: Any, variant: int) -> Plan:
        """The plan at one point, or at an array of them."""

    def sayable(self, plans: Plan) -> Any:
        """Which of the plans at all the points can be put into words."""
        return True

    @cached_property
    def points(self) -> Array:
        return np.arange(self.grid.min, self.grid.max + 1, self.grid.step)

    @cached_property
    def plans(self) -> list[Plan | None]:
        """By place. None where the menu has no plan."""
        points = self.points.tolist()
        return [
            self.plan_at(points[place // self.variants], place % self.variants) if nameable else None
            for place, nameable in enumerate(self.nameable.tolist())
        ]

    @cached_property
    def places(self) -> dict[Plan, int]:
        return {plan: place for place, plan in enumerate(self.plans) if plan}

    @cached_property
    def nameable(self) -> Array:
        return self.where(self.sayable)

    def numbering(self, seat: int, card: Any) -> Numbering:
        size = self.variants * len(self.points)
        allowed = suiting(self, seat, card)[:size].reshape(-1, self.variants).any(axis=1).repeat(self.variants)
        onwards = (np.arange(size) + allowed.argmax()) % size  # from the first allowed, round to the one before it
        return Numbering(onwards[(~allowed[onwards]).argsort(kind="stable")])

    def place_of(self, kind: Kind, request: int | None) -> int:
        """The place of the plan that approves or refers a request. -1 without one, as in most families."""
        return self.places.get(self.setting.plan(kind, request), -1) if request else -1

    def meeting(self, rules: Callable[[Plan], Iterable[Rule]]) -> Array:
        """Which plans keep some of the family's rules, found for all of them at once."""
        return self.where(lambda plans: reduce(and_, (rule.holds for rule in rules(plans))))

    def where(self, holds: Callable[[Plan], Any]) -> Array:
        """By place, what `holds` says of each variant's plans, which it is given as one plan of arrays."""
        met = np.zeros(self.layout.plans, bool)
        for variant, plans in enumerate(self._plan_arrays):
            met[variant : self.variants * len(self.points) : self.variants] = holds(plans)
        return met

    def card_picture(self, seat: int, card: Any) -> Array:
        """The plans that this one card allows."""
        picture = np.zeros(self.layout.width, bool)
        picture[: self.layout.plans] = suiting(self, seat, card)[: self.layout.width]
        return picture

    def plan_picture(self, plan: Plan | None) -> Array:
        """Blank for a plan that isn't on the menu."""
        picture: Array = np.arange(self.layout.width) == (self.places.get(plan, -1) if plan else -1)
        return picture

    def packed_pictures(self, others: Sequence[Plan | None]) -> Array:
        """Eight marks to a byte, the picture of each plan by number, and then of some that aren't on the menu."""
        return _one_mark_each(self.layout, len(others))  # marks are numbered as plans are, in any numbering

    @cached_property
    def _plan_arrays(self) -> list[Plan]:
        return [self.plan_at(self.points, variant) for variant in range(self.variants)]


@lru_cache(maxsize=16)
def _one_mark_each(layout: Layout, blanks: int) -> Array:
    return np.packbits(np.pad(np.eye(layout.plans, layout.width, dtype=bool), [(0, blanks), (0, 0)]), axis=1)


# The four tasks of a scenario share most of these two.


@lru_cache(maxsize=256)
def suiting(menu: Menu, seat: int, card: Any) -> Array:
    return menu.meeting(lambda plan: menu.setting.own_rules(seat, card, plan))


@lru_cache(maxsize=256)
def right_in(menu: Menu, world: Pair[Any]) -> Array:
    right: Array = menu.meeting(lambda plan: menu.setting.rules(world, plan)) & menu.nameable
    return right
