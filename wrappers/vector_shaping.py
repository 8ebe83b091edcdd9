"""`ProbeShaping` for the vector env: probes, twins and credit as arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from social_envs.credit import ALPHA, BETA, potential, shaping
from social_envs.hico.acts.deck import TWIN
from social_envs.hico.acts.games import Games
from social_envs.hico.acts.sheets import LEARNER, NOTHING
from social_envs.hico.acts.vector import checked_actions
from social_envs.hico.acts.view import Array, masks, observations
from social_envs.wrappers.arguments import check_callable, check_shaping, check_vector

BatchPolicy = Callable[[Array, Array], Array]  # from observations and masks to actions


class VecProbeShaping(VectorWrapper):
    """Pass the learner itself as `policy`, and its discount as `gamma`. With `beta=0` no twin is played."""

    def __init__(
        self,
        env: VectorEnv[Array, Array, Array],
        policy: BatchPolicy,
        alpha: float = ALPHA,
        beta: float = BETA,
        gamma: float = 1.0,
    ) -> None:
        self._inner = check_vector(env)
        check_callable(policy=policy)
        check_shaping(alpha, beta, gamma)
        super().__init__(env)
        self.policy, self.alpha, self.beta, self.gamma = policy, alpha, beta, gamma
        self._games = self._inner.games
        self._twins = Games(self._games.deck, self._games.partner, self.num_envs)
        self._potentials = np.zeros(self.num_envs)

    def action_masks(self) -> Array:
        return self._inner.action_masks()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        self._potentials[:] = 0
        self._begin_twins(self._games.talks.all)
        return result

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        seen, rewards, ended, truncated, infos = self.env.step(actions)
        talks, sheets = self._games.talks, self._games.deck.sheets
        own = self._probe(self._games, ~ended)
        other, gate = np.full(self.num_envs, NOTHING), np.zeros(self.num_envs, bool)
        if self.beta:
            spoke = ~ended & ~self._twins.talks.over
            self._twins.speak(*self._ask(self._twins, spoke, probe=False))
            self._begin_twins(np.flatnonzero(ended))
            other = self._probe(self._twins, spoke)
            known = sheets.holds[talks.row] | (talks.informed(LEARNER) & self._twins.talks.informed(LEARNER))
            gate = known & (own != NOTHING) & (other != NOTHING)
        own_right, other_right = sheets.right[talks.row, own], sheets.right_in_twin[talks.row ^ TWIN, other]
        before, self._potentials = self._potentials, potential(own_right, other_right, gate, self.alpha, self.beta)
        return seen, rewards + shaping(before, self._potentials, self.gamma), ended, truncated, infos

    def _begin_twins(self, games: Array) -> None:
        """Start these twins afresh, and let the partner speak wherever it is its turn."""
        self._twins.talks.begin(games, self._games.talks.row[games] ^ TWIN)
        self._twins.let_partner_speak()

    def _probe(self, games: Games, wanted: Array) -> Array:
        return games.records(*self._ask(games, wanted, probe=True))

    def _ask(self, games: Games, wanted: Array, probe: bool) -> tuple[Array, Array]:
        """The policy's actions and whether they are legal. None is legal in the games that aren't wanted."""
        actions, legal = np.zeros(self.num_envs, np.intp), np.zeros(self.num_envs, bool)
        if wanted.any():
            view = games.view(probe)
            allowed = masks(view)[wanted]
            actions[wanted], legal[wanted] = checked_actions(self.policy(observations(view)[wanted], allowed), allowed)
        return actions, legal
