"""The grid of plausible values from which a scenario's conditions are drawn."""

from collections.abc import Collection
from math import gcd
from random import Random
from typing import NamedTuple

from social_envs.hico.values import DAY, LARGEST, Interval, Span

MIN_STEPS = 20  # fewer leave no room for two disjoint worlds that a guess would miss


class Scale(NamedTuple):
    min: int
    max: int
    step: int

    @property
    def steps(self) -> int:
        return (self.max - self.min) // self.step

    def at(self, index: int) -> int:
        return self.min + index * self.step


def scale_around(values: Collection[int], ceiling: int = LARGEST) -> Scale:
    """The coarsest round grid through the values."""
    low, high, common = min(values), max(values), gcd(*values)
    round_steps = (digit * 10**power for power in range(11, -1, -1) for digit in (5, 2, 1))
    step = next((step for step in round_steps if common % step == 0 and high - low >= MIN_STEPS * step), 1)
    return _widened(Scale(low, high, step), ceiling)


def scale_of_times(windows: Collection[Span], minutes: int) -> Scale:
    """A grid over the windows on which `minutes` takes two steps or more, with room for two such slots."""
    step = next(step for step in (30, 15, 10, 5, 1) if minutes % step == 0 and (minutes >= 2 * step or step == 1))
    low, high = min(window.start for window in windows), max(window.end for window in windows)
    return _widened(Scale(low - low % step, high, step), DAY, max(MIN_STEPS, 2 * minutes // step + 10))


def _widened(scale: Scale, ceiling: int, steps: int = MIN_STEPS) -> Scale:
    high = min(max(scale.max, scale.at(steps)), ceiling)
    return Scale(max(0, min(scale.min, high - steps * scale.step)), high, scale.step)


def draw_intervals(rng: Random, steps: int, no_deal: bool) -> tuple[Interval, Interval, Interval]:
    """The seeker's interval, and the holder's lower and higher one, as indices from 0 to `steps`.

    Overlaps are narrow and lie off both midpoints, so that a guess from one card alone usually misses.
    """
    margin = max(5, steps // 5)
    width = rng.randint(max(7, steps // 4), min(steps - 2 * margin, steps * 3 // 5))
    start = rng.randint(margin, steps - margin - width)
    missing_side = rng.randrange(2) if no_deal else None
    low = _beside(rng, room=start, width=width, apart=missing_side == 0)
    high = _beside(rng, room=steps - start - width, width=width, apart=missing_side == 1)
    end = start + width
    return Interval(start, end), Interval(start + low.min, start + low.max), Interval(end - high.max, end - high.min)


def _beside(rng: Random, room: int, width: int, apart: bool) -> Interval:
    """An interval around the edge at 0, where the seeker's interval runs from 0 to `width`."""
    reach = (width - 1) // 2  # stays short of the middle, so the two worlds can't meet
    if apart:
        top = -rng.randint(1, room - 3)
        return Interval(rng.randint(-room, top - 3), top)
    if rng.random() < 0.15:  # wholly inside, or else the edge of one's own interval would always do
        return Interval(rng.randint(1, reach - 2), reach)
    top = rng.randint(0, min(reach, max(2, width // 5), room - 2))
    return Interval(-rng.randint(top + 2, room), top)
