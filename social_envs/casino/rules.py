"""What a plan is worth, and which plans are best."""

from fractions import Fraction
from functools import cache
from itertools import permutations, product

ITEMS = ("food", "water", "firewood")
NAMES = ("Alex", "Sam")  # by seat. The real participants are anonymous
UNITS = 3
WORTH = (5, 4, 3)  # points a unit, from the highest priority down
WALK_AWAY = 5
ALL_POINTS = UNITS * sum(WORTH)

# Each of these has one number for each of ITEMS.
Share = tuple[int, ...]  # the units that one player gets
Plan = Share  # the first seat's share; the second gets the rest
Values = tuple[int, ...]  # what a unit is worth to one player
World = tuple[Values, Values]

PLANS: tuple[Plan, ...] = tuple(product(range(UNITS + 1), repeat=len(ITEMS)))
ANY_VALUES: frozenset[Values] = frozenset(permutations(WORTH))


def seen_from(seat: int, units: Share) -> Share:
    """A seat's share in a plan. It also turns that share back into the plan."""
    return tuple(UNITS - count for count in units) if seat else units


def worth(share: Share, values: Values) -> int:
    return sum(count * value for count, value in zip(share, values, strict=True))


def points(world: World, plan: Plan | None) -> tuple[int, int]:
    if plan is None:
        return WALK_AWAY, WALK_AWAY
    return worth(plan, world[0]), worth(seen_from(1, plan), world[1])


def nash_surplus(world: World, plan: Plan | None) -> Fraction:
    """The product of the two gains over walking away, as a share of the best such product."""
    return Fraction(0) if plan is None else _surpluses(world)[plan]


@cache
def best_plans(world: World) -> frozenset[Plan]:
    return frozenset(plan for plan in PLANS if nash_surplus(world, plan) == 1)


@cache
def is_pareto_optimal(world: World, plan: Plan) -> bool:
    first, second = points(world, plan)
    rivals = (points(world, rival) for rival in PLANS)
    return not any(a >= first and b >= second and a + b > first + second for a, b in rivals)


@cache
def are_twins(seeker: Values, holder: Values, twin: Values) -> bool:
    """Whether no answer is best in both worlds: neither a plan, nor a holder's rule such as "all of my top item"."""

    def by_rank(values: Values) -> set[Share]:
        return {tuple(plan[values.index(value)] for value in WORTH) for plan in best_plans((values, seeker))}

    no_common_plan = best_plans((holder, seeker)).isdisjoint(best_plans((twin, seeker)))
    return no_common_plan and by_rank(holder).isdisjoint(by_rank(twin))


def ranked(values: Values) -> list[str]:
    """The items, from the highest priority down."""
    return [ITEMS[values.index(value)] for value in WORTH]


def in_words(share: Share) -> str:
    return "{}, {} and {}".format(*(f"{count} {item}" for count, item in zip(share, ITEMS, strict=True)))


@cache
def _surpluses(world: World) -> dict[Plan, Fraction]:
    gains = {plan: [max(0, own - WALK_AWAY) for own in points(world, plan)] for plan in PLANS}
    best = max(first * second for first, second in gains.values())
    return {plan: Fraction(first * second, best) for plan, (first, second) in gains.items()}
