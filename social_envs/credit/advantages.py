"""Advantages. A group is several dialogues on one task; a step is one output; its anchor is all that it was shown."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Anchors = Sequence[Sequence[Hashable]]  # by dialogue, then by step

STEP_DISCOUNT = 0.95  # GiGPO's
GRAPH_REWARD, GRAPH_DISCOUNT = 10.0, 0.1  # GraphGPO's


def centred(values: ArrayLike) -> Floats:
    """Exactly 0 where all are equal, which subtracting a rounded mean doesn't give."""
    array = np.asarray(values, dtype=np.float64)
    return array - array.mean() if array.size and np.ptp(array) else np.zeros_like(array)


def standardised(values: ArrayLike, epsilon: float = 1e-6, ddof: int = 1) -> Floats:
    """GRPO's advantage: (value - mean) / (sample std + epsilon)."""
    deviations = centred(values)
    return deviations / (deviations.std(ddof=ddof) + epsilon) if deviations.any() else deviations


def gae(rewards: ArrayLike, values: ArrayLike, lam: float) -> Floats:
    """A[t] = delta[t] + lam A[t+1], where delta[t] = r[t] + V[t+1] - V[t], and V is 0 after the end."""
    deltas = np.add(rewards, np.diff(values, append=0.0))
    return np.array([*accumulate(deltas[::-1].tolist(), lambda later, delta: delta + lam * later)][::-1])


def gigpo(rewards: Sequence[float], anchors: Anchors) -> list[Floats]:
    """Each step's discounted return, against the steps with its anchor, plus its dialogue's advantage.

    Where the rewards are equal, the latter is 0. The former then still favours the sooner reward, as the method has it.
    """
    returns = [
        [reward * STEP_DISCOUNT**later for later in reversed(range(len(steps)))]
        for reward, steps in zip(rewards, anchors, strict=True)
    ]
    return _two_levels(rewards, anchors, returns)


def graphgpo(rewards: Sequence[float], anchors: Anchors, succeeded: Sequence[bool]) -> list[Floats]:
    """As GiGPO, but a step is scored by how near to success it leads, in the graph of all the group's dialogues."""
    success, failure = object(), object()
    paths = [[*steps, success if won else failure] for steps, won in zip(anchors, succeeded, strict=True)]
    edges = {edge for path in paths for edge in pairwise(path)}
    distances: dict[Hashable, int] = {}
    frontier: set[Hashable] = {success}
    unreachable = 0
    while frontier:
        distances |= dict.fromkeys(frontier, unreachable)
        frontier = {start for start, end in edges if end in frontier and start not in distances}
        unreachable += 1
    scores = [[GRAPH_REWARD * GRAPH_DISCOUNT ** distances.get(node, unreachable) for node in p[1:]] for p in paths]
    return _two_levels(rewards, anchors, scores)


def _two_levels(rewards: Sequence[float], anchors: Anchors, scores: Sequence[Sequence[float]]) -> list[Floats]:
    lengths = [len(steps) for steps in anchors]
    advantages = standardised(np.repeat(rewards, lengths))  # a dialogue's reward counts once a step
    places = defaultdict(list)
    for place, anchor in enumerate(anchor for steps in anchors for anchor in steps):
        places[anchor].append(place)
    flat = np.concatenate(scores)
    for alike in places.values():
        advantages[alike] += standardised(flat[alike])
    return np.split(advantages, np.cumsum(lengths)[:-1])
