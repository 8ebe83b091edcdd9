"""The menu of a player, and the sizes that hold the menus of a set of scenarios."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from social_envs.core.errors import UsageError
from social_envs.hico.acts.family_menus import MENUS
from social_envs.hico.acts.menu import Menu, right_in
from social_envs.hico.acts.view import Layout
from social_envs.hico.family import Family, Pair
from social_envs.hico.plan import DECLINE
from social_envs.hico.reading.result import Facts
from social_envs.hico.scale import Scale
from social_envs.hico.scenario import Scenario

MOST_PLANS = 1024


def menu_for(setting: Family[Any], scale: Scale | None, layout: Layout, seat: int, card: Any, known: Facts) -> Menu:
    """The menu of a player who holds `card` and has been told `known`."""
    return _menu(setting, scale, layout, MENUS[setting.name].basis_for(seat, card, known))


def room_for(setting: Family[Any], scale: Scale | None, cards: Iterable[Any]) -> Layout:
    if setting.name not in MENUS:
        raise UsageError(f"The family {setting.name} has no menu of numbered plans. Use interface='text'.")
    return MENUS[setting.name].room(setting, _grid(setting, scale), cards)


def layout_for(scenarios: Sequence[Scenario]) -> Layout:
    """The sizes that hold all these scenarios. Refuses any that can't be played."""
    rooms = [room_for(s.setting, s.scale, (*s.worlds[0], *s.worlds[1])) for s in scenarios]
    layout = Layout(*map(max, zip(*rooms, strict=True)))
    if layout.plans > MOST_PLANS:
        raise UsageError(
            f"Scenario {scenarios[rooms.index(max(rooms))].id!r} has more than the {MOST_PLANS:,} plans that the acts "
            "interface holds. Give it a coarser scale, or fewer items."
        )
    for scenario in scenarios:
        for world in scenario.worlds:
            for seat in (0, 1):
                informed_menu(scenario, world, seat, layout)
    return layout


def informed_menu(scenario: Scenario, world: Pair[Any], seat: int, layout: Layout) -> Menu:
    """The menu of a player who has been told the other's card. Refuses one on which a deal is out of reach."""
    setting = scenario.setting
    menu = menu_for(setting, scenario.scale, layout, seat, world[seat], setting.facts(world[1 - seat]))
    if not right_in(menu, world).any() and (solution := setting.solve(world)) != DECLINE:
        raise UsageError(
            f"The acts interface can't name a right plan of scenario {scenario.id!r}, such as "
            f"{setting.describe(solution)}. Give it a scale on which its conditions lie, as in "
            "scale = { min = 0, max = 400, step = 10 }. Two bookings must be able to follow each other directly."
        )
    return menu


def _grid(setting: Family[Any], scale: Scale | None) -> Scale:
    return scale or MENUS[setting.name].default_grid(setting)


@lru_cache(maxsize=8192)
def _menu(setting: Family[Any], scale: Scale | None, layout: Layout, basis: Any) -> Menu:
    return MENUS[setting.name](setting, _grid(setting, scale), layout, basis)
