"""Each family's plans as a numbered menu, and its cards and plans as pictures: rows of zeros and ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, count
from math import comb
from typing import Any, ClassVar, NamedTuple

import numpy as np

from social_envs.core.errors import UsageError
from social_envs.hico.acts.view import Array, Layout
from social_envs.hico.family import Family, Pair
from social_envs.hico.plan import DECLINE, Kind, Plan, Rule, agreement
from social_envs.hico.reading.result import Facts
from social_envs.hico.scale import Scale
from social_envs.hico.scenario import Scenario
from social_envs.hico.values import DAY, Span

# Room for any shipped scenario, so that every split has the same spaces.
GRID_POINTS, ITEMS, ADDED_ITEMS = 41, 8, 2
MOST_PLANS = 1024


class Numbering(NamedTuple):
    """A player counts a menu's plans from the first point that its own card allows, and round to the one before.

    A learner then meets the same few numbers in every scenario, and needn't learn each point of the grid afresh.
    """

    first: int
    size: int

    def number(self, place: int) -> int:
        return (place - self.first) % self.size if 0 <= place < self.size else place

    def place(self, number: int) -> int:
        return (number + self.first) % self.size

    def ordered(self, by_place: Array) -> Array:
        parts = slice(self.first, self.size), slice(self.first), slice(self.size, None)
        return np.concatenate([by_place[..., part] for part in parts], axis=-1) if self.first else by_place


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

    def sayable(self, plan: Plan) -> bool:
        return True

    @cached_property
    def points(self) -> Array:
        return np.arange(self.grid.min, self.grid.max + 1, self.grid.step)

    @cached_property
    def plans(self) -> list[Plan | None]:
        """By place. None where the menu has no plan."""
        plans = [self.plan_at(point, variant) for point in self.points.tolist() for variant in range(self.variants)]
        return [plan if self.sayable(plan) else None for plan in plans] + [None] * (self.layout.plans - len(plans))

    @cached_property
    def places(self) -> dict[Plan, int]:
        return {plan: place for place, plan in enumerate(self.plans) if plan}

    @cached_property
    def nameable(self) -> Array:
        return np.array([plan is not None for plan in self.plans])

    def numbering(self, seat: int, card: Any) -> Numbering:
        first = int(suiting(self, seat, card).argmax())
        return Numbering(first - first % self.variants, self.variants * len(self.points))

    def place_of(self, kind: Kind, request: int | None) -> int:
        """The place of the plan that approves or refers a request. -1 without one, as in most families."""
        return self.places.get(self.setting.plan(kind, request), -1) if request else -1

    def meeting(self, rules: Callable[[Plan], Iterable[Rule]]) -> Array:
        """Which plans keep some of the family's rules, found for all of them at once."""
        met = np.zeros(self.layout.plans, bool)
        for variant, plans in enumerate(self._plan_arrays):
            column = met[variant : self.variants * len(self.points) : self.variants]
            column[:] = True
            for rule in rules(plans):
                column &= rule.holds
        return met

    def card_picture(self, seat: int, card: Any) -> Array:
        """The plans that this one card allows."""
        picture = np.zeros(self.layout.width, bool)
        picture[: self.layout.plans] = suiting(self, seat, card)[: self.layout.width]
        return picture

    def plan_picture(self, plan: Plan | None) -> Array:
        """Blank for a plan that isn't on the menu."""
        picture: Array = np.arange(self.layout.width) == self.places.get(plan or DECLINE, -1)
        return picture

    def spoken(self, plan: Plan) -> set[Any]:
        """Every value in a sentence about this plan."""
        return _numbers_in(plan.terms)

    def told(self, card: Any) -> set[Any]:
        """Every value in a sentence that tells this card."""
        return _numbers_in(tuple(vars(card).values()))

    @cached_property
    def _plan_arrays(self) -> list[Plan]:
        return [self.plan_at(self.points, variant) for variant in range(self.variants)]


class Quantities(Menu):
    def plan_at(self, point: Any, variant: int) -> Plan:
        return agreement(point)


class Shares(Menu):
    """A point is the first player's share."""

    @staticmethod
    def default_grid(setting: Any) -> Scale:
        return Scale(0, setting.total, next(10**n for n in count() if setting.total <= 300 * 10**n))

    def plan_at(self, point: Any, variant: int) -> Plan:
        return agreement((point, self.setting.total - point))


class Approvals(Menu):
    """Each amount, approved and then referred."""

    variants = 2

    def plan_at(self, point: Any, variant: int) -> Plan:
        plan: Plan = self.setting.plan(self.setting.kinds[variant], point)
        return plan

    def sayable(self, plan: Plan) -> bool:
        return bool(plan.terms.amount)


class Slots(Menu):
    def plan_at(self, point: Any, variant: int) -> Plan:
        return agreement(Span(point, point + self.setting.minutes))

    def sayable(self, plan: Plan) -> bool:
        return bool(plan.terms.end <= self.grid.max)


class Handovers(Menu):
    """Two bookings that meet at the point, in either order. They can't be named before both lengths are known."""

    variants = 2

    @staticmethod
    def basis_for(seat: int, card: Any, known: Facts) -> tuple[int, int]:
        lengths = card.minutes, known.get("minutes", 0)
        return lengths[::-1] if seat else lengths

    def plan_at(self, point: Any, variant: int) -> Plan:
        before, after = Span(point - self.basis[variant], point), Span(point, point + self.basis[1 - variant])
        return agreement((after, before) if variant else (before, after))

    def sayable(self, plan: Plan) -> bool:
        return all(self.grid.min <= span.start < span.end <= self.grid.max for span in plan.terms)


class Selections(Menu):
    """What the player requires, plus a few more items. A point is the bit mask of those."""

    @classmethod
    def room(cls, setting: Any, grid: Scale, cards: Iterable[Any]) -> Layout:
        items, added = max(len(setting.items), ITEMS), max(ADDED_ITEMS, *(len(card.required) for card in cards))
        return Layout(sum(comb(items, size) for size in range(added + 1)), 2 * items)

    @staticmethod
    def basis_for(seat: int, card: Any, known: Facts) -> Any:
        return card.required

    @cached_property
    def points(self) -> Array:
        bits = [1 << bit for bit in range(max(len(self.setting.items), ITEMS))]
        masks: list[int] = []
        for size in range(len(bits) + 1):
            if len(masks) + comb(len(bits), size) > self.layout.plans:
                break
            masks += map(sum, combinations(bits, size))
        return np.array(masks)

    def plan_at(self, point: Any, variant: int) -> Plan:
        # An item that is required already would repeat another plan, so it sets a bit that no item has.
        required = self.setting.mask(self.basis)
        return agreement(required | point | (point & required) << len(self.setting.items))

    def sayable(self, plan: Plan) -> bool:
        return bool(plan.terms < 1 << len(self.setting.items))

    def numbering(self, seat: int, card: Any) -> Numbering:
        return Numbering(0, len(self.points))

    def card_picture(self, seat: int, card: Any) -> Array:
        """For each item, whether the card requires it, and whether it rules it out."""
        return self._picture(card.required, card.permitted)

    def plan_picture(self, plan: Plan | None) -> Array:
        return self._picture(self.setting.named(plan.terms) if plan else (), self.setting.items)

    def spoken(self, plan: Plan) -> set[Any]:
        return set(self.setting.named(plan.terms))

    def told(self, card: Any) -> set[Any]:
        return {item for item, stance in self.setting.facts(card).items() if stance != "permitted"}

    def _picture(self, chosen: Sequence[str], permitted: Sequence[str]) -> Array:
        marks = [mark for item in self.setting.items for mark in (item in chosen, item not in permitted)]
        return np.array(marks + [False] * (self.layout.width - len(marks)))


MENUS: dict[str, type[Menu]] = {
    "resource-allocation": Shares,
    "authorization": Approvals,
    "bounded-quantity": Quantities,
    "joint-scheduling": Slots,
    "shared-resource": Handovers,
    "set-consent": Selections,
}


def menu_for(setting: Family[Any], scale: Scale | None, layout: Layout, seat: int, card: Any, known: Facts) -> Menu:
    """The menu of a player who holds `card` and has been told `known`."""
    return _menu(setting, scale, layout, MENUS[setting.name].basis_for(seat, card, known))


def room_for(setting: Family[Any], scale: Scale | None, cards: Iterable[Any]) -> Layout:
    return MENUS[setting.name].room(setting, _grid(setting, scale), cards)


def layout_for(scenarios: Sequence[Scenario]) -> Layout:
    """The sizes that hold all these scenarios. Refuses one in which a player couldn't name a right plan."""
    rooms = [room_for(s.setting, s.scale, (*s.worlds[0], *s.worlds[1])) for s in scenarios]
    layout = Layout(*map(max, zip(*rooms, strict=True)))
    if layout.plans > MOST_PLANS:
        raise UsageError(
            f"Scenario {scenarios[rooms.index(max(rooms))].id!r} has {layout.plans:,} plans, and the acts interface "
            f"holds {MOST_PLANS:,}. Give it a coarser scale, or fewer items."
        )
    for scenario in scenarios:
        for world in scenario.worlds:
            for seat in (0, 1):
                check_reachable(
                    scenario, scenario.setting.solve(world), informed_menu(scenario, world, seat, layout), world
                )
    return layout


def informed_menu(scenario: Scenario, world: Pair[Any], seat: int, layout: Layout) -> Menu:
    setting = scenario.setting
    return menu_for(setting, scenario.scale, layout, seat, world[seat], setting.facts(world[1 - seat]))


def check_reachable(scenario: Scenario, solution: Plan, menu: Menu, world: Pair[Any]) -> None:
    if solution != DECLINE and not right_in(menu, world).any():
        raise UsageError(
            f"The acts interface can't name a right plan of scenario {scenario.id!r}, such as "
            f"{scenario.setting.describe(solution)}. Give it a scale on which its conditions lie, as in "
            "scale = { min = 0, max = 400, step = 10 }. Two bookings must be able to follow each other directly."
        )


# The four tasks of a scenario share most of these two.


@lru_cache(maxsize=256)
def suiting(menu: Menu, seat: int, card: Any) -> Array:
    return menu.meeting(lambda plan: menu.setting.own_rules(seat, card, plan))


@lru_cache(maxsize=256)
def right_in(menu: Menu, world: Pair[Any]) -> Array:
    right: Array = menu.meeting(lambda plan: menu.setting.rules(world, plan)) & menu.nameable
    return right


def _grid(setting: Family[Any], scale: Scale | None) -> Scale:
    return scale or MENUS[setting.name].default_grid(setting)


@lru_cache(maxsize=8192)
def _menu(setting: Family[Any], scale: Scale | None, layout: Layout, basis: Any) -> Menu:
    return MENUS[setting.name](setting, _grid(setting, scale), layout, basis)


def _numbers_in(terms: object) -> set[Any]:
    if isinstance(terms, tuple):
        return set().union(*map(_numbers_in, terms))
    return {terms} if isinstance(terms, int) else set()
