"""Stand-ins for the models that SOTOPIA needs, and a user's smallest game."""

import json
from random import Random
from typing import NamedTuple

from social_envs.core.game import Game
from social_envs.core.outcome import Case
from social_envs.core.state import AGENTS, Brief
from social_envs.sotopia.dimensions import SOTOPIA


def ratings(**scores):
    return {name: {"reasoning": f"Their {name}.", "score": scores.get(name, 0)} for name in SOTOPIA}


def rows_of(observation):
    """What a judge was given."""
    return [json.loads(line) for line in observation["messages"][1]["content"].split("\n\n")[0].splitlines()]


def word_counter(observation):
    """A judge whose Goal is the number of words in the rated player's last turn."""
    rows = rows_of(observation)
    said = [row["says"] for row in rows if "says" in row and row["player"] == rows[-1]["rate"]]
    return ratings(goal=min(10, len(said[-1].split())) if said else 0, secret=-3)


def terse(observation):
    return "Quite so."


def wordy(observation):
    return " ".join(["well"] * Random(observation["seed"]).randint(6, 9))


class Topic(NamedTuple):
    id: str
    family: str = "chat"

    def to_dict(self):
        return self._asdict()


class Letters(Game):
    """One world, no records, no success. Players earn a point a letter, and a topic is known in its own split only."""

    def __init__(self, id, split=None, max_turns=20, **_):
        super().__init__(id, [Topic(f"{split or 'train'}-{number}") for number in range(3)], max_turns)

    def task(self, index, world, seed):
        return self.scenarios[index]

    def briefs(self, task):
        return {agent: Brief(agent, "Talk.") for agent in AGENTS}

    def case(self, state):
        return Case("A chat.", dict(zip(AGENTS, "AB", strict=True)), dict.fromkeys(AGENTS, ""), state.turns, {}, 0)

    def score(self, state, verdict=None):
        letters = {agent: sum(len(turn.text) for turn in state.turns if turn.agent == agent) for agent in AGENTS}
        return {"reward": min(1, sum(letters.values()) / 100), "letters": letters}

    def dump_task(self, task):
        return {"scenario": task.id, "world": 0}

    def load_task(self, data):
        return self.scenarios[self.index_of(data["scenario"])]
