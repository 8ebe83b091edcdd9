"""The acts interface as a Gymnasium vector env. All games, and their scripted partner, step as arrays."""

import operator
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from social_envs.core.env import chosen_task
from social_envs.core.errors import UsageError
from social_envs.hico.acts.deck import Deck
from social_envs.hico.acts.games import Games
from social_envs.hico.acts.judge import MOST_TURNS
from social_envs.hico.acts.menus import layout_for
from social_envs.hico.acts.partners import PARTNERS
from social_envs.hico.acts.view import Array, masks, observations
from social_envs.hico.game import HicoGame, Task


class ActsVectorEnv(VectorEnv[Array, Array, Array]):
    def __init__(self, game: HicoGame, num_envs: int, partner: object, role: int | None) -> None:
        if not isinstance(num_envs, int | np.integer) or num_envs < 1:
            raise UsageError(f"num_envs is {num_envs!r}. Pass a whole number, 1 or more.")
        if not isinstance(partner, str) or partner not in PARTNERS:
            raise UsageError(f"make_vec plays against {', '.join(PARTNERS)}. For {partner!r}, use make_single.")
        if game.max_turns > MOST_TURNS:
            raise UsageError(f"make_vec plays up to {MOST_TURNS} turns. For {game.max_turns}, use make_single.")
        layout = layout_for(game.scenarios)
        self.num_envs, self.metadata = int(num_envs), {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}
        self.single_observation_space, self.single_action_space = layout.observation_space(), layout.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.games = Games(Deck(game, layout, role, PARTNERS[partner].plans), PARTNERS[partner], self.num_envs)
        self._masked_moves = np.zeros(self.num_envs, int)
        self._masks: Array | None = None

    @property
    def tasks(self) -> list[tuple[Task, int]]:
        """What each game plays now, and the learner's role in it. It holds both cards, so it is not for a player."""
        talks = self.games.talks
        return [(talks.deck.tasks[row], seat) for row, seat in zip(talks.row, talks.seat.tolist(), strict=True)]

    def action_masks(self) -> Array:
        return self._current_masks().copy()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=None if seed is None else operator.index(seed))
        deck, talks, options = self.games.deck, self.games.talks, options or {}
        if "reset_mask" in options:
            raise UsageError("Each game resets itself as it ends. Leave out reset_mask to reset them all.")
        scenario, world = chosen_task(options)
        deck.game.start(0, scenario, world)  # refuses an unknown one
        deck.shuffle(self.np_random)
        number = None if scenario is None else deck.game.index_of(scenario)
        talks.begin(talks.all, deck.deal(self.num_envs, number, world))
        self._masked_moves[:] = 0
        return self._hand_over(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        games, talks = self.games, self.games.talks
        actions, legal = checked_actions(actions, self._current_masks())
        self._masked_moves += ~legal
        finished, rewards, infos = talks.over.copy(), np.zeros(self.num_envs), {}
        games.speak(actions, legal)
        if len(ended := np.flatnonzero(finished)):
            outcome = games.outcomes(ended, games.records(actions, legal)[ended])
            rewards[ended] = outcome["reward"]
            infos = self._final_infos(finished, outcome | {"masked_moves": self._masked_moves[ended]})
            self._masked_moves[ended] = 0
            games.deck.renew(talks.row)
            talks.begin(ended, games.deck.deal(len(ended)))
        return self._hand_over(), rewards, finished, np.zeros(self.num_envs, bool), infos

    def _hand_over(self) -> Array:
        """Play on until it is the learner's move in every game."""
        self.games.let_partner_speak()
        view = self.games.view()
        self._masks, seen = masks(view), observations(view)
        self._last_seen = seen[self.games.talks.over]  # a record changes nothing that its writer sees
        return seen

    def _final_infos(self, finished: Array, outcome: dict[str, Array]) -> dict[str, Any]:
        def spread(values: Array) -> Array:
            by_game = np.zeros((self.num_envs, *values.shape[1:]), values.dtype)
            by_game[finished] = values
            return by_game

        by_game = _with_presence({name: spread(values) for name, values in outcome.items()}, finished)
        final_info = _with_presence({"outcome": by_game}, finished)
        return _with_presence({"final_obs": spread(self._last_seen), "final_info": final_info}, finished)

    def _current_masks(self) -> Array:
        if self._masks is None:
            raise UsageError("No game has started. Call env.reset() first.")
        return self._masks


def checked_actions(actions: Any, allowed: Array) -> tuple[Array, Array]:
    """One action a game, and whether its mask allows it."""
    actions, (count, choices) = np.asarray(actions), allowed.shape
    if actions.shape != (count,) or actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= choices:
        raise UsageError(f"Pass {count} whole numbers from 0 to {choices - 1} as the actions, not {actions!r:.80}.")
    return actions.astype(np.intp, copy=False), allowed[np.arange(count), actions]


def _with_presence(infos: dict[str, Any], present: Array) -> dict[str, Any]:
    """Gymnasium's form of vector infos: under `_key`, which games have `key`."""
    return infos | {f"_{key}": present.copy() for key in infos}
