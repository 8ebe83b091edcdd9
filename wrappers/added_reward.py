"""What the reward wrappers share: PettingZoo's bookkeeping for one player's extra reward."""

from abc import ABC, abstractmethod
from typing import Any

from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import BaseWrapper

from social_envs.core.env import DialogueEnv
from social_envs.core.errors import UsageError
from social_envs.core.state import State
from social_envs.wrappers.arguments import check_seat


class AddedReward(BaseWrapper[str, Any, Any], ABC):
    agent: str
    info_key: str  # under which the player's final info holds `report()`

    def __init__(self, env: AECEnv[str, Any, Any], agent: str) -> None:
        check_seat(env, agent)
        if not isinstance(env.unwrapped, DialogueEnv):
            raise UsageError(f"{type(self).__name__} wraps an env from social_envs.make, not {env}.")
        inner: Any = env
        while isinstance(inner, BaseWrapper):
            if type(inner) is type(self) and inner.agent == agent:
                raise UsageError(f"{agent} has a {type(self).__name__} already. Combine the two into one.")
            inner = inner.env
        super().__init__(env)
        self._failed = False
        self.dialogue, self.agent = env.unwrapped, agent

    @abstractmethod
    def begin(self, state: State[Any]) -> None:
        """Forget the last episode."""

    @abstractmethod
    def added(self, before: State[Any], after: State[Any]) -> float:
        """The player's extra reward for one step, whoever made it."""

    @abstractmethod
    def report(self) -> dict[str, Any]: ...

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self.rewards, self._cumulative_rewards = dict(self.env.rewards), dict(self.env.rewards)
        self._return, self._failed = 0.0, False
        self.begin(self.dialogue.episode)

    def step(self, action: Any) -> None:
        if self._failed:
            raise UsageError("The last step's reward couldn't be worked out, so the episode is lost. Call env.reset().")
        before, mover = self.dialogue.episode, self.agent_selection
        self.env.step(action)
        after, self.rewards = self.dialogue.episode, dict(self.env.rewards)
        if before.move is not None:
            self._failed = True  # unless `added` returns: the game has moved on, and can't be stepped back
            added, self._failed = self.added(before, after), False
            self.rewards[self.agent] += added
            self._return += self.dialogue.rewards[self.agent] + added  # whatever other wrappers add
            if after.move is None:
                self.infos[self.agent][self.info_key] = self.report() | {"return": self._return}
        self._cumulative_rewards = {
            agent: (0.0 if agent == mover else self._cumulative_rewards[agent]) + reward
            for agent, reward in self.rewards.items()
        }

    def spoke(self, before: State[Any]) -> bool:
        """Whether the step from this state was a turn of the player's in the talk."""
        return before.move == (self.agent, "talk")
