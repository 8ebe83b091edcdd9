"""Utterance-level labels (Yu et al., arXiv 2508.03905): attribution, normalisation and aggregation.

G is a player's score for a whole episode, and a[t] the influence of its utterance t, from 0 to `scale`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Self, get_args

from social_envs.core.errors import UsageError, suggest
from social_envs.credit.paired import redistribute

Attribution = Literal["direct", "scaled", "singular", "uniform", "uniform-split"]
ATTRIBUTIONS = get_args(Attribution)

SCALE = 3
DECAY = 0.7


def attribute(variant: Attribution, score: float, influence: Sequence[int], scale: int = SCALE) -> list[float]:
    """Each utterance's share of the episode's score. The uniform variants only count the utterances."""
    match variant:
        case "direct":
            return [score * a / scale for a in influence]
        case "scaled":
            return [score * a / (sum(influence) or 1) for a in influence]
        case "singular":
            decisive = max(range(len(influence)), key=influence.__getitem__, default=None)  # the earliest maximum
            return [float(score) if t == decisive else 0.0 for t in range(len(influence))]
        case "uniform":
            return [float(score) for _ in influence]
        case "uniform-split":
            return [score / len(influence) for _ in influence]
    raise UsageError(f"No attribution {variant!r}. {suggest(str(variant), ATTRIBUTIONS)}")


def online(influence: int, scale: int = SCALE) -> float:
    """The label of an utterance whose influence was judged without hindsight, and so without G."""
    return 10 * influence / scale


def rating(score: int, scale: int = 10) -> float:
    """The label of an utterance that was rated by itself."""
    return score / scale


def verified(potentials: Sequence[float], reward: float, decay: float = DECAY) -> dict[str, list[float]]:
    """Two labels for each turn, from its paired-credit potential and the episode's reward.

    step[t]   = Phi[t] - Phi[t-1], the turn's shaped reward r'[t]
    return[t] = r'[t] + decay * return[t+1], ending in the record's r'[T] = R - Phi[T-1]
    """
    *steps, ahead = redistribute(potentials, reward)
    returns = [ahead := step + decay * ahead for step in reversed(steps)]
    return {"step": steps, "return": returns[::-1]}


class Bounds(NamedTuple):
    """The labels of one dimension that count as 0 and as 1."""

    low: float
    high: float

    @classmethod
    def fit(cls, labels: Iterable[float]) -> Self:
        """From every training utterance, not from one episode's."""
        values = list(labels)
        return cls(min(values), max(values))

    def normalise(self, label: float) -> float:
        return min(1.0, max(0.0, (label - self.low) / (self.high - self.low))) if self.high > self.low else 0.0


def aggregate(values: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """The reward: a weighted mean of normalised values. A dimension without a weight doesn't count."""
    check_weights(weights, values)
    return sum(weight * values[name] for name, weight in weights.items()) / sum(weights.values())


def check_weights(weights: Mapping[str, float], dimensions: Iterable[str]) -> None:
    names = list(dimensions)
    for name, weight in weights.items():
        if name not in names:
            raise UsageError(f"No dimension {name!r} to weigh. {suggest(str(name), names)}")
        if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
            raise UsageError(f"The weight of {name} is {weight!r}. Pass a number that is 0 or more.")
    if not any(weights.values()):
        raise UsageError(f"No dimension has any weight. Give some to one of: {', '.join(names)}.")
