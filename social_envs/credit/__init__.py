"""Credit for single turns, as pure functions. Wrappers and trainers call the same ones."""

from social_envs.credit.paired import (
    ABLATIONS,
    ALPHA,
    BETA,
    Ablation,
    Probe,
    TurnCredit,
    paired_credit,
    potential,
    redistribute,
    shaping,
    turn_credit,
)

__all__ = [
    "ABLATIONS",
    "ALPHA",
    "BETA",
    "Ablation",
    "Probe",
    "TurnCredit",
    "paired_credit",
    "potential",
    "redistribute",
    "shaping",
    "turn_credit",
]
