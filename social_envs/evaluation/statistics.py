"""Intervals and tests for scores that come in clusters: the tasks of one scenario succeed and fail together."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from math import sqrt
from typing import NamedTuple, TypedDict

from scipy.special import ndtri, stdtr, stdtrit

from social_envs.evaluation.measures import Scale

LEVEL = 0.95
PRIOR_CLUSTERS = 0.25  # so much of a cluster is added whose tasks all go the same way, to stand in where data is thin


class Estimate(TypedDict):
    """All None when nothing was scored."""

    mean: float | None
    low: float | None
    high: float | None


class Difference(Estimate):
    p_value: float | None


class _Spread(NamedTuple):
    size: int
    clusters: int
    mean: float
    squares: float  # the summed squares of the clusters' residuals, without bias

    @property
    def cluster_size(self) -> float:
        return self.size / self.clusters

    @property
    def error(self) -> float:
        """The prior keeps a few equal values from passing for certainty. On a scale it differs by one point."""
        return sqrt(self.squares + PRIOR_CLUSTERS * self.cluster_size**2) / self.size

    @property
    def quantile(self) -> float:
        return float(stdtrit(max(self.clusters - 1, 1), (1 + LEVEL) / 2))


class Sample:
    """Values by cluster. It keeps two numbers a cluster, however many values come."""

    def __init__(self) -> None:
        self._sums: dict[Hashable, float] = defaultdict(float)
        self._sizes: dict[Hashable, int] = defaultdict(int)

    def add(self, cluster: Hashable, value: float) -> None:
        self._sums[cluster] += value
        self._sizes[cluster] += 1

    def estimate(self, scale: Scale | None) -> Estimate:
        """Without a scale, the values are shares."""
        return self.rating(*scale) if scale else self.proportion()

    def proportion(self) -> Estimate:
        """For values in 0...1: Wilson's interval, with the sample shrunk to what its clustering leaves of it."""
        if not (spread := self._spread()):
            return Estimate(mean=None, low=None, high=None)
        size, p, m = spread.size, spread.mean, spread.cluster_size
        # At 0% or 100% the data can't say how alike a cluster's tasks are, and the prior makes each count as one.
        design_effect = (spread.squares + PRIOR_CLUSTERS * m * m) / (size * p * (1 - p) + PRIOR_CLUSTERS * m)
        pull = float(ndtri((1 + LEVEL) / 2)) ** 2 * max(1.0, design_effect) / size
        centre, half = (p + pull / 2) / (1 + pull), sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
        return Estimate(mean=p, low=min(p, max(0.0, centre - half)), high=max(p, min(1.0, centre + half)))

    def rating(self, low: float, high: float) -> Estimate:
        """For values on a wider scale: a cluster-robust t interval."""
        if not (spread := self._spread()):
            return Estimate(mean=None, low=None, high=None)
        half = spread.quantile * spread.error if spread.clusters > 1 else high - low
        mean = spread.mean
        return Estimate(mean=mean, low=min(mean, max(low, mean - half)), high=max(mean, min(high, mean + half)))

    def difference(self, scale: Scale | None = None) -> Difference:
        """For paired differences of shares, or of values on a scale: a cluster-robust t interval and its test."""
        if not (spread := self._spread()):
            return Difference(mean=None, low=None, high=None, p_value=None)
        half = spread.quantile * spread.error
        p_value = 2 * float(stdtr(max(spread.clusters - 1, 1), -abs(spread.mean) / spread.error))
        mean, widest = spread.mean, max(scale[1] - scale[0] if scale else 1.0, abs(spread.mean))
        return Difference(mean=mean, low=max(-widest, mean - half), high=min(widest, mean + half), p_value=p_value)

    def _spread(self) -> _Spread | None:
        size, clusters = sum(self._sizes.values()), len(self._sizes)
        if not size:
            return None
        mean = sum(self._sums.values()) / size
        squares = sum((total - mean * self._sizes[cluster]) ** 2 for cluster, total in self._sums.items())
        return _Spread(size, clusters, mean, squares * clusters / max(clusters - 1, 1))


def cohens_kappa(counts: Mapping[tuple[bool, bool], int]) -> float | None:
    """From how often two judges gave each pair of votes. None when both always vote the same one way."""
    total = sum(counts.values())
    agreed = sum(number for (first, second), number in counts.items() if first == second) / total
    first, second = (sum(number for votes, number in counts.items() if votes[judge]) / total for judge in (0, 1))
    by_chance = first * second + (1 - first) * (1 - second)
    return None if by_chance == 1 else (agreed - by_chance) / (1 - by_chance)
