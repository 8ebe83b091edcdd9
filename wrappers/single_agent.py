"""One seat of a two-player game as a Gymnasium env. A fixed partner plays the other."""

from collections.abc import Callable
from typing import Any

import gymnasium
from pettingzoo import AECEnv

from social_envs import agents
from social_envs.core import view
from social_envs.core.errors import UsageError
from social_envs.core.waiting import wait_for
from social_envs.hico.acts.env import ActsEnv, speaks_english
from social_envs.hico.acts.view import Array
from social_envs.wrappers.arguments import check_seat


class SingleAgent(gymnasium.Env[Any, Any]):
    def __init__(
        self, env: AECEnv[str, Any, Any], partner: str | Callable[[Any], Any], agent: str = "player_0"
    ) -> None:
        check_seat(env, agent)
        self.env, self.agent = env, agent
        self.partner: Callable[[Any], Any] = agents.load(partner)
        self._acts = env.unwrapped if isinstance(env.unwrapped, ActsEnv) else None
        space: Any = env.observation_space(agent)
        self.observation_space = space["observation"] if self._acts else space
        self.action_space = env.action_space(agent)
        self.metadata = {"render_modes": env.metadata["render_modes"], "render_fps": 1}
        self.render_mode = getattr(env, "render_mode", None)
        self._running = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._running = False
        self.env.reset(seed=int(self.np_random.integers(2**31)) if seed is None else seed, options=options)
        self._play_partner()
        self._running = True
        # If the partner has already ended the game, the first step reports it: `reset` has no way to.
        info = {} if self._over(self.agent) else dict(self.env.infos[self.agent])
        return self._without_mask(self.env.observe(self.agent)), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise UsageError("No episode is running: none has begun, it is over, or a step failed. Call env.reset().")
        self._running = False  # if this step raises, it may no longer be the learner's turn
        if not self._over(self.agent):
            self.env.step(action)
            self._play_partner()
        observation, reward, terminated, truncated, info = self.env.last()
        self._running = not (terminated or truncated)
        return self._without_mask(observation), float(reward), terminated, truncated, dict(info)

    def action_masks(self) -> Array:
        """The learner's legal moves, as sb3-contrib asks for them."""
        if not self._acts:
            raise UsageError("Text has no action mask. Make the env with interface='acts'.")
        observation: Any = self.env.observe(self.agent)
        mask: Array = observation["action_mask"].astype(bool)
        return mask

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()  # type: ignore[no-untyped-call]

    def _without_mask(self, observation: Any) -> Any:
        return observation["observation"] if self._acts else observation

    def _play_partner(self) -> None:
        while (mover := self.env.agent_selection) != self.agent:
            self.env.step(None if self._over(mover) else wait_for(self.partner(self._partner_view(mover))))

    def _partner_view(self, agent: str) -> Any:
        if self._acts and speaks_english(self.partner):
            return view.observe(self._acts.episode, agent)
        return self.env.observe(agent)

    def _over(self, agent: str) -> bool:
        return bool(self.env.terminations[agent] or self.env.truncations[agent])
