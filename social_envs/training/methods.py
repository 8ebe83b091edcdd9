"""The methods. Each is a credit function: from a group of dialogues to one number for each of their outputs."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from social_envs.credit import redistribute
from social_envs.credit.advantages import centred, gigpo, graphgpo, standardised
from social_envs.training.dialogue import Dialogue

Credits = Sequence[Iterable[float]]
CreditFunction = Callable[[Sequence[Dialogue]], Credits]


class Method(NamedTuple):
    summary: str
    credit: CreditFunction
    critic: bool = False  # the numbers are rewards, which GAE spreads over the tokens; else they are the advantages
    paired: bool = False  # half of a group is played in each world; else all of it in one
    probes: bool = False
    by_length: bool = True  # a dialogue's loss is the mean over its tokens; else their sum over a constant


def _imitation(group: Sequence[Dialogue]) -> Credits:
    return _on_every_output(group, [1.0] * len(group))


def _rewards(group: Sequence[Dialogue]) -> Credits:
    return [dialogue.rewards for dialogue in group]


def _shaped_rewards(group: Sequence[Dialogue]) -> Credits:
    credits = []
    for dialogue in group:
        potentials = [turn.potential for turn in dialogue.turn_credits][: len(dialogue.outputs) - 1]
        moved = redistribute(potentials, 0.0) if dialogue.outputs else []
        credits.append([reward + share for reward, share in zip(dialogue.rewards, moved, strict=True)])
    return credits


def _grpo(group: Sequence[Dialogue]) -> Credits:
    return _on_every_output(group, standardised([dialogue.reward for dialogue in group]))


def _dr_grpo(group: Sequence[Dialogue]) -> Credits:
    return _on_every_output(group, centred([dialogue.reward for dialogue in group]))


def _gigpo(group: Sequence[Dialogue]) -> Credits:
    return gigpo([d.reward for d in group], [d.anchors for d in group])


def _graphgpo(group: Sequence[Dialogue]) -> Credits:
    return graphgpo([d.reward for d in group], [d.anchors for d in group], [d.succeeded for d in group])


def _single_turn_grpo(group: Sequence[Dialogue]) -> Credits:
    return _on_every_output(group, standardised([reply.reward for reply in group], epsilon=1e-4))


def _on_every_output(group: Sequence[Dialogue], advantages: Iterable[float]) -> Credits:
    return [[advantage] * len(dialogue.outputs) for dialogue, advantage in zip(group, advantages, strict=True)]


METHODS = {
    "sft": Method("Imitate the successful talks of a teacher, or of run folders.", _imitation),
    "ppo": Method("PPO on the final reward, with a linear critic.", _rewards, critic=True, paired=True),
    "pacpo": Method(
        "PPO with the reward moved to the turns that earned it, by probes in both worlds.",
        _shaped_rewards,
        critic=True,
        paired=True,
        probes=True,
    ),
    "grpo": Method("Each dialogue against the others on its task.", _grpo),
    "dr-grpo": Method("GRPO without its divisions by spread and length.", _dr_grpo, by_length=False),
    "gigpo": Method("GRPO, plus each output against those with the same prompt.", _gigpo),
    "graphgpo": Method("GRPO, plus how near to success each output leads.", _graphgpo),
    "sotopia-rl": Method("Behaviour cloning, then single-turn GRPO on a reward model.", _single_turn_grpo),
}
