"""The PettingZoo adapter: it holds the current state of a `Game`, and does the turn and reward bookkeeping once."""

import copy
import operator
import secrets
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from gymnasium import Space
from pettingzoo import AECEnv

from social_envs.core import spaces
from social_envs.core.errors import UsageError, suggest
from social_envs.core.game import Game
from social_envs.core.outcome import Judge
from social_envs.core.policy import Observation
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import encodable
from social_envs.core.state import AGENTS, State
from social_envs.core.view import View
from social_envs.core.waiting import wait_for

RENDER_MODES = ["ansi", "human"]
_OPTIONS = ("scenario", "world")


class DialogueEnv(AECEnv[str, Observation, str | None]):
    def __init__(self, game: Game[Any], judge: Judge | None = None, render_mode: str | None = None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise UsageError(f"No render mode {render_mode!r}. {suggest(str(render_mode), RENDER_MODES)}")
        self.game, self.judge, self.render_mode = game, judge, render_mode
        self.metadata: dict[str, Any] = {"name": game.id, "render_modes": RENDER_MODES, "is_parallelizable": False}
        self.possible_agents = list(AGENTS)
        self.observation_spaces = {agent: spaces.observation_space() for agent in AGENTS}
        self.action_spaces = {agent: spaces.AnyText() for agent in AGENTS}
        self._episode: State[Any] | None = None

    @property
    def episode(self) -> State[Any]:
        """The whole state, both cards included: for wrappers and tools, never for a player."""
        if self._episode is None:
            raise UsageError("No episode has started. Call env.reset() first.")
        return self._episode

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is None:
            seed = secrets.randbits(31) if self._episode is None else derive_seed(self._episode.seed, "next")
        self._episode = self.game.start(operator.index(seed), *chosen_task(options or {}))
        self._views = {agent: View(self._episode, agent) for agent in AGENTS}
        self.agents = list(AGENTS)
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self._skip_agent_selection = None  # type: ignore[assignment]  # PettingZoo's own mark, left by a dead step
        self.agent_selection = self._episode.move.agent if self._episode.move else AGENTS[0]

    def observe(self, agent: str) -> Observation:
        state = self._episode or self.episode  # the property only to raise: it costs a tenth of a step
        return self._views[agent].observe(state)

    def step(self, action: str | None) -> None:
        before = self._episode or self.episode
        if before.move is None:
            if not self.agents:
                raise UsageError("The episode is over. Call env.reset() to start another.")
            self._was_dead_step(action)
            return
        state = self.game.advance(before, action)  # type: ignore[arg-type]  # None is refused there
        if move := state.move:
            made = state.records[-1] if state.records else state.turns[len(before.turns)]
            self.infos[self.agent_selection] = {"invalid_move": made.fault} if made.fault else {}
            self.agent_selection = move.agent
        else:
            self._finish(state)  # before any change, so that the step can be retried after a judge's failure
        self._episode = state

    def _finish(self, state: State[Any]) -> None:
        verdict = wait_for(self.judge(self.game.case(state))) if self.judge else None
        outcome = self.game.score(state, verdict)
        self.rewards = self.game.rewards(outcome)
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(AGENTS, True)
        self.infos = {AGENTS[0]: {"outcome": outcome}, AGENTS[1]: {"outcome": copy.deepcopy(outcome)}}
        self.agent_selection = AGENTS[0]

    def render(self) -> str | None:
        text = self.game.transcript(self.episode)
        if self.render_mode != "human":
            return text
        from rich.console import Console

        console = Console()
        console.out(encodable(text, console.encoding), highlight=False)
        return None

    def close(self) -> None:
        """Nothing is held open."""


def chosen_task(options: Mapping[str, Any]) -> tuple[Any, Any]:
    """The scenario and world that `reset` was asked for."""
    for key in options.keys() - _OPTIONS:  # PettingZoo wants unknown keys ignored, but a slip would go unseen
        if meant := get_close_matches(str(key), _OPTIONS, n=1):
            raise UsageError(f"No reset option {key!r}. Did you mean {meant[0]!r}?")
    return options.get("scenario"), options.get("world")
