"""A reward for each utterance, from a reward model. Unlike shaping, it changes which policy is best."""

import os
from typing import Any

from pettingzoo import AECEnv

from social_envs.agents.reward_model import Scorer, checked_score, scorer_of
from social_envs.core import view
from social_envs.core.state import State
from social_envs.core.waiting import wait_for
from social_envs.wrappers.added_reward import AddedReward
from social_envs.wrappers.arguments import check_finite


class DenseReward(AddedReward):
    """Pays `weight` times the model's score for each turn of `agent`; with `replace`, in place of the final reward.

    The model is a callable or a trained one's folder. On either interface it is given the text observation before the
    turn, and what the other player heard.
    """

    info_key = "dense_reward"

    def __init__(
        self,
        env: AECEnv[str, Any, Any],
        reward_model: Scorer | str | os.PathLike[str],
        agent: str = "player_0",
        weight: float = 1.0,
        replace: bool = False,
    ) -> None:
        super().__init__(env, agent)
        check_finite(weight=weight)
        self.reward_model, self.weight, self.replace = scorer_of(reward_model), weight, replace

    def begin(self, state: State[Any]) -> None:
        self._turns: list[dict[str, Any]] = []

    def added(self, before: State[Any], after: State[Any]) -> float:
        reward = 0.0
        if self.spoke(before) and (utterance := after.turns[len(before.turns)].text):  # silence earns nothing
            score = checked_score(wait_for(self.reward_model(view.observe(before, self.agent), utterance)))
            self._turns.append({"turn": len(before.turns), "score": score})
            reward = self.weight * score
        # Only the game's own reward is taken away, so that other wrappers' rewards stay whole.
        return reward - self.dialogue.rewards[self.agent] if self.replace else reward

    def report(self) -> dict[str, Any]:
        return {"turns": self._turns}
