"""A reward for each utterance, from a reward model. Unlike shaping, it changes which policy is best."""

from collections.abc import Awaitable, Callable
from typing import Any

from pettingzoo import AECEnv

from social_envs.core import view
from social_envs.core.errors import JudgeError
from social_envs.core.policy import Observation
from social_envs.core.state import State
from social_envs.core.waiting import wait_for
from social_envs.wrappers.added_reward import AddedReward
from social_envs.wrappers.arguments import check_callable, check_finite, is_finite

RewardModel = Callable[[Observation, str], float | Awaitable[float]]


class DenseReward(AddedReward):
    """Pays `weight` times the model's score for each turn of `agent`; with `replace`, in place of the final reward.

    On either interface the model is given the text observation before the turn, and what the other player heard.
    """

    info_key = "dense_reward"

    def __init__(
        self,
        env: AECEnv[str, Any, Any],
        reward_model: RewardModel,
        agent: str = "player_0",
        weight: float = 1.0,
        replace: bool = False,
    ) -> None:
        super().__init__(env, agent)
        check_callable(reward_model=reward_model)
        check_finite(weight=weight)
        self.reward_model, self.weight, self.replace = reward_model, weight, replace

    def begin(self, state: State[Any]) -> None:
        self._turns: list[dict[str, Any]] = []

    def added(self, before: State[Any], after: State[Any]) -> float:
        reward = 0.0
        if self.spoke(before) and (utterance := after.turns[len(before.turns)].text):  # silence earns nothing
            score = wait_for(self.reward_model(view.observe(before, self.agent), utterance))
            if not is_finite(score):
                raise JudgeError(f"The reward model gave {score!r:.60}, which isn't one finite number.")
            self._turns.append({"turn": len(before.turns), "score": float(score)})
            reward = self.weight * float(score)
        # Only the game's own reward is taken away, so that other wrappers' rewards stay whole.
        return reward - self.dialogue.rewards[self.agent] if self.replace else reward

    def report(self) -> dict[str, Any]:
        return {"turns": self._turns}
