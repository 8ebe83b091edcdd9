"""The game, the partner and the judge that a run trains against, and the order of its tasks."""

from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import Any

from social_envs.agents.engine.sample import Sample
from social_envs.core.game import Game
from social_envs.core.outcome import Judge
from social_envs.core.policy import AsyncPolicy, Observation, Policy, ask
from social_envs.core.seeds import derive_seed
from social_envs.core.state import State
from social_envs.evaluation import playing
from social_envs.evaluation.episode import Episode, TaskKey, tested_roles
from social_envs.evaluation.settings import Judging


def shuffled(count: int, number: int, seed: int) -> tuple[int, int]:
    """The `number`th draw from `count` things, none again until all have come up; and how often all have."""
    rounds, place = divmod(number, count)
    return _order(count, rounds, seed)[place], rounds


@lru_cache(maxsize=2)
def _order(count: int, rounds: int, seed: int) -> list[int]:
    return Random(derive_seed(seed, "order", rounds)).sample(range(count), count)


@dataclass
class Recorded(AsyncPolicy):
    """A policy with randomness of its own, so that a group's dialogues differ. It keeps what it saw and said."""

    policy: Policy
    salt: int
    moves: list[tuple[Observation, Any]] = field(default_factory=list)

    async def reply(self, observation: Observation) -> str:
        reply = await ask(self.policy, {**observation, "seed": derive_seed(observation["seed"], self.salt)})
        self.moves.append((observation, reply))
        return reply

    @property
    def samples(self) -> list[Sample]:
        return [reply for _, reply in self.moves]


@dataclass(frozen=True)
class Table:
    game: Game[Any]
    partner: Policy
    judge: Judge | None
    judging: Judging
    seed: int

    def task(self, number: int) -> TaskKey:
        """Each round takes every scenario once. From round to round its role changes, and then its world."""
        index, rounds = shuffled(len(self.game.scenarios), number, self.seed)
        roles = tested_roles(self.game)
        world, role = divmod((index + rounds) % (len(roles) * self.game.worlds), len(roles))
        return TaskKey(self.game.scenarios[index].id, world, roles[role], rounds)

    async def play(self, key: TaskKey, agent: Policy, scored: bool = True) -> tuple[Episode, State[Any]]:
        """An episode, whose `error` says why if it couldn't be finished or scored."""
        episode, state = await playing.play(self.game, key, agent, self.partner, derive_seed(self.seed, "train"))
        if episode["finished"] and scored:
            episode = await playing.score(self.game, episode, state, self.judge, self.judging)
        return episode, state
