"""Paired credit for any algorithm: the final reward, moved to the turns that earned it."""

from collections.abc import Callable
from typing import Any

from pettingzoo import AECEnv

from social_envs import agents
from social_envs.core import view
from social_envs.core.state import State
from social_envs.core.waiting import wait_for
from social_envs.credit import ALPHA, BETA, Probe, shaping, turn_credit
from social_envs.hico.acts.env import ActsEnv, NoSuchMoveError
from social_envs.wrappers.added_reward import AddedReward
from social_envs.wrappers.arguments import check_callable, check_shaping
from social_envs.wrappers.probes import Gate, check_probe, is_known, paired, reader_gate


class ProbeShaping(AddedReward):
    """Probes `policy` after each turn of `agent`, while `policy` and `partner` play the twin world alongside.

    Pass the learner's discount as `gamma`: the best policy then stays the same. With `beta=0` no twin is played.
    """

    info_key = "shaping"

    def __init__(
        self,
        env: AECEnv[str, Any, Any],
        policy: str | Callable[[Any], Any],
        partner: str | Callable[[Any], Any],
        agent: str = "player_0",
        alpha: float = ALPHA,
        beta: float = BETA,
        gamma: float = 1.0,
        gate: Gate = reader_gate,
    ) -> None:
        super().__init__(env, agent)
        self._game = paired(self.dialogue.game)
        check_callable(gate=gate)
        check_shaping(alpha, beta, gamma)
        self.policy, self.gate = agents.load(policy), gate
        self.partner = agents.load(partner) if beta else self.policy  # with no twin, it is never called
        self.alpha, self.beta, self.gamma = alpha, beta, gamma

    def begin(self, state: State[Any]) -> None:
        self._twin = self._game.begin(self._game.twin(state.task), state.seed) if self.beta else None
        self._turns: list[dict[str, Any]] = []
        self._unprobed_turn: int | None = None
        self._potential, self._known = 0.0, [False, False]  # the latter in this talk, and in the twin's

    def added(self, before: State[Any], after: State[Any]) -> float:
        if after.move is None:
            return float(shaping(self._potential, 0.0))
        if self.spoke(before):
            self._unprobed_turn = len(before.turns)
        if self._unprobed_turn is None or self._awaits_reply(after):
            return 0.0
        answer, probe = self._probe(after, talk=0)
        twin = self._play_twin_turn()
        twin_answer, twin_probe = self._probe(twin, talk=1) if twin else (None, None)
        credit = turn_credit(probe, twin_probe, self.alpha, self.beta)
        reward = float(shaping(self._potential, credit.potential, self.gamma))
        self._turns.append(
            {
                "turn": self._unprobed_turn,
                "probe": answer,
                "twin_probe": twin_answer,
                **credit._asdict(),
                "reward": reward,
            }
        )
        self._potential, self._unprobed_turn = credit.potential, None
        return reward

    def report(self) -> dict[str, Any]:
        return {"turns": self._turns}

    def _awaits_reply(self, state: State[Any]) -> bool:
        """The probe waits for the reply, so that a question gets the credit for the fact that it draws out."""
        return state.move is not None and state.move.phase == "talk" and state.move.agent != self.agent

    def _play_twin_turn(self) -> State[Any] | None:
        """The twin talk, played up to its next probe. None if the agent has no more turns there."""
        spoke = False
        while (twin := self._twin) and twin.move and (self._awaits_reply(twin) or (self.spoke(twin) and not spoke)):
            spoke |= self.spoke(twin)
            speaker = self.policy if self.spoke(twin) else self.partner
            self._twin = self._game.advance(twin, self._ask(speaker, twin, twin.move.agent))
        return twin if spoke else None

    def _probe(self, state: State[Any], talk: int) -> tuple[str, Probe]:
        try:
            answer = self._ask(self.policy, state, self.agent, probe=True)
        except NoSuchMoveError:
            answer = ""  # a malformed plan, which is right nowhere
        if self.beta and not self._known[talk]:
            self._known[talk] = bool(wait_for(is_known(self._game, state, self.agent, self.gate)))
        return str(answer), check_probe(self._game, state, answer, self._known[talk])

    def _ask(self, policy: Callable[[Any], Any], state: State[Any], agent: str, probe: bool = False) -> str:
        speaker = self.dialogue.text_policy(policy) if isinstance(self.dialogue, ActsEnv) else policy
        answer: str = wait_for(speaker(view.observe(state, agent, probe)))
        return answer
