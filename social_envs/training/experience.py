"""From scored dialogues to what the loss needs for each of their tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from social_envs.core.errors import UsageError
from social_envs.credit.advantages import Floats, gae, standardised
from social_envs.training.dialogue import Dialogue
from social_envs.training.learner import Learner
from social_envs.training.methods import CreditFunction, Method


@dataclass
class Experience:
    dialogue: Dialogue
    credit: Floats  # by output
    tokens: dict[str, Floats] = field(default_factory=dict)  # old_logp, old_value, reference_logp, advantage, target


def credited(group: Sequence[Dialogue], credit: CreditFunction) -> list[Experience]:
    answer = credit(group)
    try:
        credits = [np.fromiter(numbers, np.float64) for numbers in answer]
        fits = [len(numbers) for numbers in credits] == [len(dialogue.outputs) for dialogue in group]
    except (TypeError, ValueError):
        fits = False
    if not fits or not np.isfinite(np.concatenate(credits)).all():
        raise UsageError(
            f"The credit function gave {answer!r:.80}. Return a list for each dialogue, with one finite number for "
            "each of its outputs."
        )
    return [Experience(*pair) for pair in zip(group, credits, strict=True) if sum(pair[0].lengths)]


def note_before_update(learner: Learner, batch: Sequence[Experience]) -> None:
    """The engine's own log-probabilities come from other kernels, which in half precision would move the ratio."""
    if not batch:
        return
    dialogues = [experience.dialogue.outputs for experience in batch]
    _, logp, value = learner.read_in_order(dialogues)
    columns = {"old_logp": logp, "old_value": value}
    if learner.reference:
        columns["reference_logp"] = learner.read_in_order(dialogues, learner.reference).logp
    for name, column in columns.items():
        _deal(batch, name, column.cpu().double().numpy())


def add_advantages(batch: Sequence[Experience], method: Method, lam: float) -> None:
    for experience in batch:
        lengths, tokens = experience.dialogue.lengths, experience.tokens
        if not method.critic:
            tokens["advantage"] = np.repeat(experience.credit, lengths)
            continue
        # Each output's reward sits on its last token, or on the one before if the grammar left it no choice.
        rewards = np.bincount(np.maximum(np.cumsum(lengths) - 1, 0), weights=experience.credit)
        tokens["advantage"] = gae(rewards, tokens["old_value"], lam)
        tokens["target"] = tokens["advantage"] + tokens["old_value"]
    if method.critic:
        raw = np.concatenate([experience.tokens["advantage"] for experience in batch])
        _deal(batch, "advantage", standardised(raw, epsilon=1e-8, ddof=0))


def _deal(batch: Sequence[Experience], name: str, values: Floats) -> None:
    ends = np.cumsum([sum(experience.dialogue.lengths) for experience in batch])
    for experience, own in zip(batch, np.split(values, ends[:-1]), strict=True):
        experience.tokens[name] = own
