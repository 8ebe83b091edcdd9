"""Paired credit (Kang et al., arXiv 2610.20195): a turn earns credit when the plan comes to fit its own world.

M[i][j] = 1 if the plan probed in world j is right in world i
d       = M[i][i] - M[i][1-i] if the gate is open, else 0
Phi[t]  = alpha M[i][i] + beta d,  and 0 before the first output and after the last
r'[t]   = r[t] + gamma Phi[t] - Phi[t-1]
"""

from collections.abc import Sequence
from random import Random
from typing import Any, Literal, NamedTuple, get_args

from social_envs.core.errors import UsageError, suggest

ALPHA, BETA = 0.25, 0.10

Ablation = Literal["same-world", "shuffled", "no-gate"]
ABLATIONS = get_args(Ablation)


class Probe(NamedTuple):
    """The record that a player would write after one turn, checked in both worlds."""

    world: int  # in which the talk took place
    right: tuple[bool, bool]  # in world 0 and in world 1. A malformed record is right in neither
    well_formed: bool
    known: bool  # whether the player has the condition in which the worlds differ, from its card or from the talk


class TurnCredit(NamedTuple):
    matrix: list[list[int | None]]  # M, with None where there is no plan to compare with
    gate: bool
    contrast: int  # d
    potential: float


# These two serve single values and NumPy arrays.


def potential(own_right: Any, other_right: Any, gate: Any, alpha: float = ALPHA, beta: float = BETA) -> Any:
    """Phi, from whether the player's own plan and the other talk's plan are right in the player's own world."""
    return alpha * own_right + beta * gate * (1 * own_right - other_right)


def shaping(before: Any, after: Any, gamma: float = 1.0) -> Any:
    """What a step from one potential to the next adds to the reward."""
    return gamma * after - before


def turn_credit(
    own: Probe, other: Probe | None, alpha: float = ALPHA, beta: float = BETA, gated: bool = True
) -> TurnCredit:
    """One turn's credit. `other` is the other talk's probe of the same turn, if that talk lasted so long."""
    world, rival = own.world, bool(other and other.right[own.world])
    gate = other is not None and all(probe.well_formed and (probe.known or not gated) for probe in (own, other))
    columns = (own, other) if world == 0 else (other, own)
    matrix = [[None if probe is None else int(probe.right[i]) for probe in columns] for i in (0, 1)]
    contrast = (int(own.right[world]) - rival) * gate
    return TurnCredit(matrix, gate, contrast, float(potential(own.right[world], rival, gate, alpha, beta)))


def paired_credit(
    own: Sequence[Probe],
    other: Sequence[Probe],
    alpha: float = ALPHA,
    beta: float = BETA,
    ablation: Ablation | None = None,
    seed: int = 0,
) -> list[TurnCredit]:
    """The credit of each turn of one talk, from its probes and those of a talk in the twin world.

    Each ablation changes d alone. With "same-world", `other` is a second talk in the same world. "shuffled" moves each
    d to a turn drawn from `seed`. "no-gate" doesn't wait until the differing condition is known.
    """
    if ablation not in (None, *ABLATIONS):
        raise UsageError(f"No ablation {ablation!r}. {suggest(str(ablation), ABLATIONS)}")
    if own and other and (own[0].world == other[0].world) != (ablation == "same-world"):
        raise UsageError("The two talks must be of different worlds, or with ablation='same-world' of the same one.")
    turns = [
        turn_credit(probe, other[t] if t < len(other) else None, alpha, beta, gated=ablation != "no-gate")
        for t, probe in enumerate(own)
    ]
    if ablation != "shuffled":
        return turns
    contrasts = Random(seed).sample([turn.contrast for turn in turns], len(turns))
    return [
        turn._replace(contrast=d, potential=alpha * probe.right[probe.world] + beta * d)
        for probe, turn, d in zip(own, turns, contrasts, strict=True)
    ]


def redistribute(potentials: Sequence[float], reward: float, gamma: float = 1.0) -> list[float]:
    """The reward of each output, given the potentials after all but the last. Their return is that of `reward`."""
    steps = [
        shaping(before, after, gamma) for before, after in zip([0.0, *potentials], [*potentials, 0.0], strict=True)
    ]
    return [*steps[:-1], steps[-1] + reward]
