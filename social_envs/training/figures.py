"""What is written down of a batch."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from social_envs.core.state import AGENTS
from social_envs.evaluation.measures import Scores
from social_envs.training.dialogue import Dialogue, Group
from social_envs.training.experience import Experience


def counts(groups: Sequence[Group]) -> dict[str, int]:
    """A flat group has only equal rewards, so none of its dialogues has an advantage over another."""
    rewards = [[member.reward for member in group if isinstance(member, Dialogue)] for group in groups]
    scored = sum(map(len, rewards))
    return {
        "scored": scored,
        "unscored": sum(map(len, groups)) - scored,
        "teacher_failures": sum(not group for group in groups),
        "flat_groups": sum(len(set(own)) == 1 for own, group in zip(rewards, groups, strict=True) if len(group) > 1),
    }


def means(batch: Sequence[Experience], metrics: Mapping[str, str]) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for dialogue in (experience.dialogue for experience in batch):
        values["return"].append(dialogue.reward)
        values["outputs"].append(len(dialogue.outputs))
        values["output_tokens"] += [len(output.token_ids) for output in dialogue.outputs]
        values["cut_off"] += [output.finish_reason == "length" for output in dialogue.outputs]
        values["gate_open"] += [turn.gate for turn in dialogue.turn_credits]
        episode = dialogue.episode
        for name, value in Scores(metrics, paired=False).of(episode) if episode and episode["outcome"] else ():
            values[name].append(value)
    return {name: fmean(numbers) for name, numbers in values.items() if numbers}


def commonest_error(groups: Sequence[Group]) -> str:
    return Counter(member for group in groups for member in group if isinstance(member, str)).most_common(1)[0][0]


def talks(batch: Sequence[Experience]) -> Iterator[dict[str, Any]]:
    """Each episode as in a run folder, with the credit of each of the learner's outputs and the probe after it."""
    for experience in batch:
        dialogue = experience.dialogue
        if dialogue.episode and dialogue.episode["outcome"]:
            learner = AGENTS[dialogue.episode["role"]]
            own = [n for n, turn in enumerate(dialogue.episode["turns"]) if turn["agent"] == learner]
            outputs: list[dict[str, Any]] = [
                {"turn": own[number] if number < len(own) else None, "credit": credit}
                for number, credit in enumerate(experience.credit.tolist())
            ]
            for output, probed, credit in zip(outputs, dialogue.probes, dialogue.turn_credits, strict=False):
                output |= {"probe": probed.answer, "right": probed.probe.right, **credit._asdict()}
            yield {**dialogue.episode, "outputs": outputs}
