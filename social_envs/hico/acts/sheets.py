"""A task as look-up tables, filled in by the family's own rules. With them, one array program plays every family."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from social_envs.hico.acts.menu import Menu, right_in, suiting
from social_envs.hico.acts.menus import informed_menu, menu_for
from social_envs.hico.acts.view import Array, Layout
from social_envs.hico.families import FAMILIES
from social_envs.hico.plan import DECLINE, Plan, kept
from social_envs.hico.scenario import Scenario

LEARNER, PARTNER = 0, 1  # the two sides, whichever seat each has

# A plan's number is the learner's own. Four more follow, counted from the end.
GUESSED, SOLVED = -4, -3  # the partner's own plans, where the menu lacks them
NO_DEAL, NOTHING = -2, -1


class Sheet(NamedTuple):
    """One task with the learner in one seat. Stacked, each field gains a first axis."""

    family: Any
    seat: Any
    holds: Any  # whether the learner's card is the one that differs between the worlds
    cards: Array  # [side, width] pictures
    pictures: Array  # [plan, width], packed eight to a byte
    nameable: Array  # [whether the learner is informed, plan]
    suits: Array  # [side, plan]
    right: Array  # [plan]
    right_in_twin: Array  # [plan]
    oversteps: Array  # [plan]: agreeing to it claims an authority that the approver doesn't have
    implied: Any  # [side]: the plan that telling one's card puts forward
    referral: Any  # the plan that refers the request
    partner_plans: Any  # [whether the partner is informed]: what it would work out
    plausible: Array  # [plan]: right as far as an uninformed partner can tell


def stacked(sheets: Sequence[Sheet]) -> Sheet:
    return Sheet(*map(np.array, zip(*sheets, strict=True)))


def write_sheets(scenario: Scenario, layout: Layout, partner_plans: bool) -> list[Sheet]:
    """For each world, each seat. `partner_plans` says whether the partner works out plans of its own."""
    solutions = [scenario.setting.solve(world) for world in scenario.worlds]
    return [_sheet(scenario, world, seat, layout, solutions, partner_plans) for world in (0, 1) for seat in (0, 1)]


def _sheet(
    scenario: Scenario, number: int, seat: int, layout: Layout, solutions: list[Plan], partner_plans: bool
) -> Sheet:
    setting, world, seats = scenario.setting, scenario.worlds[number], (seat, 1 - seat)
    menu = informed_menu(scenario, world, seat, layout)
    first_menu = menu_for(setting, scenario.scale, layout, seat, world[seat], {})

    assumed, own_plans = world, (DECLINE, DECLINE)
    if partner_plans:
        unknown = setting.assume({}, seat, world[1 - seat])
        assumed = (world[0], unknown) if seat else (unknown, world[1])
        own_plans = setting.solve(assumed), solutions[number]
    places = [
        NO_DEAL if plan == DECLINE else menu.places.get(plan, SOLVED if plan == own_plans[1] else GUESSED)
        for plan in own_plans
    ]
    extras = tuple(plan if n in (GUESSED, SOLVED) else None for plan, n in zip(own_plans, places, strict=True))

    worlds = world, scenario.worlds[1 - number], assumed
    checks = np.zeros((5, layout.plans + 4), bool)  # whether each plan suits each side, and is right in each world
    checks[:, :GUESSED] = [*(suiting(menu, s, world[s]) for s in seats), *(right_in(menu, w) for w in worlds)]
    checks[2:4, NO_DEAL] = solutions[number] == DECLINE, solutions[1 - number] == DECLINE
    for place, plan in zip((GUESSED, SOLVED), extras, strict=True):
        if plan:
            rules = [*(setting.own_rules(s, world[s], plan) for s in seats), *(setting.rules(w, plan) for w in worlds)]
            checks[:, place] = [kept(some) for some in rules]

    request = getattr(world[0], "request", None)
    tables, numbering = _tables(menu, extras), menu.numbering(seat, world[seat])
    checks = numbering.ordered(checks)
    return Sheet(
        family=list(FAMILIES).index(setting.name),
        seat=seat,
        holds=seat == scenario.holder,
        cards=numbering.ordered(np.array([menu.card_picture(s, world[s]) for s in seats])),
        pictures=tables.pictures,
        nameable=numbering.ordered(np.array([first_menu.nameable, menu.nameable])),
        suits=checks[:2],
        right=checks[2],
        right_in_twin=checks[3],
        plausible=checks[4],
        oversteps=numbering.ordered(tables.approvals) & ~checks[seats.index(1)],
        implied=[NOTHING if s else numbering.number(menu.place_of("agreement", request)) for s in seats],
        referral=numbering.number(menu.place_of("defer", request)),
        partner_plans=[numbering.number(place) for place in places],
    )


class _Tables(NamedTuple):
    pictures: Array
    approvals: Array


@lru_cache(maxsize=8192)
def _tables(menu: Menu, extras: tuple[Plan | None, ...]) -> _Tables:
    """The tables that don't depend on the cards."""
    others = [*extras, None, None]

    def approves(plan: Plan | None) -> bool:
        return plan is not None and plan.kind == "agreement" and "defer" in menu.setting.kinds

    approvals = np.append(menu.where(approves) & menu.nameable, [*map(approves, others)])
    return _Tables(menu.packed_pictures(others), approvals)
