"""One seat of a two-player game as a Gymnasium env. A fixed partner plays the other."""

from collections.abc import Callable
from typing import Any

import gymnasium
from pettingzoo import AECEnv

from social_envs.core.errors import UsageError, suggest
from social_envs.core.waiting import wait_for


class SingleAgent(gymnasium.Env[Any, Any]):
    def __init__(self, env: AECEnv[str, Any, Any], partner: Callable[[Any], Any], agent: str = "player_0") -> None:
        if agent not in env.possible_agents:
            raise UsageError(f"No agent {agent!r} in this game. {suggest(str(agent), env.possible_agents)}")
        if not callable(partner):
            raise UsageError(f"The partner must be a callable. Pass social_envs.agents.load({partner!r}).")
        self.env, self.partner, self.agent = env, partner, agent
        self.observation_space = env.observation_space(agent)
        self.action_space = env.action_space(agent)
        self.metadata = {"render_modes": env.metadata["render_modes"], "render_fps": 1}
        self.render_mode = env.render_mode
        self._running = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.env.reset(seed=int(self.np_random.integers(2**31)) if seed is None else seed, options=options)
        self._play_partner()
        self._running = True
        # If the partner has already ended the game, the first step reports it: `reset` has no way to.
        return self.env.observe(self.agent), {} if self._over(self.agent) else dict(self.env.infos[self.agent])

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise UsageError("No episode is running. Call env.reset() first.")
        if not self._over(self.agent):
            self.env.step(action)
            self._play_partner()
        observation, reward, terminated, truncated, info = self.env.last()
        self._running = not (terminated or truncated)
        return observation, float(reward), terminated, truncated, dict(info)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _play_partner(self) -> None:
        while (mover := self.env.agent_selection) != self.agent:
            self.env.step(None if self._over(mover) else wait_for(self.partner(self.env.observe(mover))))

    def _over(self, agent: str) -> bool:
        return bool(self.env.terminations[agent] or self.env.truncations[agent])
