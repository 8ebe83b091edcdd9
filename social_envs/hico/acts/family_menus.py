"""Each family's menu."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations, count
from math import comb
from typing import Any

import numpy as np

from social_envs.hico.acts.menu import Menu, Numbering
from social_envs.hico.acts.view import Array, Layout
from social_envs.hico.plan import Plan, agreement
from social_envs.hico.reading.result import Facts
from social_envs.hico.scale import Scale
from social_envs.hico.values import Span, inside

ITEMS, ADDED_ITEMS = 8, 2  # room for any shipped set-consent scenario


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

    def sayable(self, plans: Plan) -> Any:
        return plans.terms.amount > 0


class Slots(Menu):
    def plan_at(self, point: Any, variant: int) -> Plan:
        return agreement(Span(point, point + self.setting.minutes))

    def sayable(self, plans: Plan) -> Any:
        return plans.terms.end <= self.grid.max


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

    def sayable(self, plans: Plan) -> Any:
        day = Span(self.grid.min, self.grid.max)
        return all(self.basis) & inside(plans.terms[0], day) & inside(plans.terms[1], day)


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
        return agreement(self.setting.mask(self.basis) | point)

    def sayable(self, plans: Plan) -> Any:
        addable = self.setting.mask(self.setting.items) & ~self.setting.mask(self.basis)
        return self.points & ~addable == 0  # to add a required item would repeat another plan

    def numbering(self, seat: int, card: Any) -> Numbering:
        return Numbering(np.arange(0))  # as they stand: the menu starts from the player's own card already

    def card_picture(self, seat: int, card: Any) -> Array:
        """For each item, whether the card requires it, and whether it rules it out."""
        return self._picture(self.setting.mask(card.required), ~self.setting.mask(card.permitted))

    def plan_picture(self, plan: Plan | None) -> Array:
        return self._picture(plan.terms if plan else 0)

    def packed_pictures(self, others: Sequence[Plan | None]) -> Array:
        chosen = np.array([plan.terms if plan else 0 for plan in (*self.plans, *others)])
        return np.packbits(self._picture(chosen[:, None]), axis=1)

    def _picture(self, chosen: Any, barred: int = 0) -> Array:
        """From bit masks of items. A column of them gives a picture for each."""
        bits = 1 << np.arange(len(self.setting.items))
        picture = np.zeros((*np.shape(chosen)[:1], self.layout.width), bool)
        picture[..., : 2 * len(bits) : 2], picture[..., 1 : 2 * len(bits) : 2] = chosen & bits, barred & bits
        return picture


MENUS: dict[str, type[Menu]] = {
    "resource-allocation": Shares,
    "authorization": Approvals,
    "bounded-quantity": Quantities,
    "joint-scheduling": Slots,
    "shared-resource": Handovers,
    "set-consent": Selections,
}
