"""The acts interface as a PettingZoo env: the text game, with an interpreter between it and each player."""

import operator
from collections.abc import Callable
from typing import Any, Protocol, TypedDict

import numpy as np
from gymnasium import spaces

from social_envs.core.env import DialogueEnv
from social_envs.core.errors import UsageError
from social_envs.core.outcome import Judge
from social_envs.core.policy import AsyncPolicy, InstantPolicy, Observation, Policy
from social_envs.core.state import AGENTS
from social_envs.core.waiting import wait_for
from social_envs.hico.acts.menus import layout_for
from social_envs.hico.acts.view import Act, Array, Layout
from social_envs.hico.game import HicoGame
from social_envs.hico.scale import Scale

MASKED = "masked: the action mask rules out move {}"


class NoSuchMoveError(UsageError):
    """An action that lies outside the action space."""


class ActsObservation(TypedDict):
    observation: Array
    action_mask: Array


class Interpreter(Protocol):
    """One player's text observation as numbers, and each of its moves as English."""

    def observation(self) -> ActsObservation: ...

    def text(self, action: int) -> str:
        """Empty for a masked move."""


def speaks_english(policy: object) -> bool:
    """The package's own agents do, on either interface. On acts, any other callable is taken to be numeric."""
    return isinstance(policy, InstantPolicy | AsyncPolicy)


class ActsEnv(DialogueEnv):
    def __init__(
        self,
        game: HicoGame,
        interpreter: Callable[[Observation, Scale | None, Layout], Interpreter],
        judge: Judge | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(game, judge, render_mode)
        self.layout, self._interpreter = layout_for(game.scenarios), interpreter
        self._resamples = game.resample
        self._latest: tuple[Any, str, Interpreter] | None = None
        self.observation_spaces = {agent: _observation_space(self.layout) for agent in AGENTS}
        actions: dict[str, Any] = {agent: self.layout.action_space() for agent in AGENTS}
        self.action_spaces = actions

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        if self._resamples and (scenario := self.episode.task.scenario).scale is None:
            layout_for([scenario])  # fresh conditions may lie off the default grid

    def observe(self, agent: str) -> Any:
        return self._interpreter_of(agent).observation()

    def step(self, action: Any) -> None:
        """Takes a move's number, or English, so that any text agent can sit in the other seat."""
        move = self.episode.move
        text = self.english(action) if move else action
        super().step(text)
        if move and self.episode.move and not text and not isinstance(action, str):
            self.infos[move.agent] = {"invalid_move": MASKED.format(action)}

    def english(self, action: Any) -> str:
        """What the player to move would say or record with this action."""
        return self._text(self._interpreter_of(self.agent_selection), action)

    def text_policy(self, policy: Callable[[Any], Any]) -> Policy:
        """`policy` as a player of this scenario's text game."""
        if speaks_english(policy):
            return policy

        def interpreted(observation: Observation) -> str:
            interpreter = self._interpret(observation)
            return self._text(interpreter, wait_for(policy(interpreter.observation())))

        return interpreted

    def _interpret(self, observation: Observation) -> Interpreter:
        return self._interpreter(observation, self.episode.task.scenario.scale, self.layout)

    def _interpreter_of(self, agent: str) -> Interpreter:
        """Kept from `observe` for the `step` that follows."""
        if not (self._latest and self._latest[0] is self.episode and self._latest[1] == agent):
            self._latest = self.episode, agent, self._interpret(super().observe(agent))
        return self._latest[2]

    def _text(self, interpreter: Interpreter, action: Any) -> str:
        if isinstance(action, str):
            return action
        try:
            number = operator.index(action)
        except TypeError:
            number = -1
        if not 0 <= number < Act.PLAN + self.layout.plans:
            raise NoSuchMoveError(f"No move {action!r:.60}. Pass a whole number of {self.layout.action_space()}.")
        return interpreter.text(number)


def _observation_space(layout: Layout) -> spaces.Space[Any]:
    mask = spaces.Box(0, 1, (Act.PLAN + layout.plans,), np.int8)
    return spaces.Dict(observation=layout.observation_space(), action_mask=mask)
