"""Probes: the record that a player would write now, asked for off the record and checked in both worlds."""

from collections.abc import Awaitable, Callable
from typing import Any

from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.speech import RECORD_LIMIT, make_turn
from social_envs.core.state import State
from social_envs.core.waiting import wait_for
from social_envs.credit import Probe
from social_envs.hico.game import HicoGame
from social_envs.hico.scoring import check_record, deciding_turn, follow_talk

# Whether the talk so far has told an agent the condition in which the worlds differ.
Gate = Callable[[Game[Any], State[Any], str], bool | Awaitable[bool]]


def reader_gate(game: Game[Any], state: State[Any], agent: str) -> bool:
    scenario, world = state.task
    return deciding_turn(scenario, world, follow_talk(scenario, world, state.turns)) is not None


def check_paired(game: Game[Any]) -> None:
    if not isinstance(game, HicoGame):
        raise UsageError(f"{game.id} has no paired worlds to probe. Choose a hico environment, or use DenseReward.")


def is_known(game: Game[Any], state: State[Any], agent: str, gate: Gate = reader_gate) -> bool:
    """Whether the condition in which the worlds differ is in the agent's own brief, or has been told."""
    on_own_card = game.briefs(game.twin(state.task))[agent] != state.briefs[agent]
    return on_own_card or bool(wait_for(gate(game, state, agent)))


def check_probe(state: State[Any], answer: object, known: bool) -> Probe:
    """The answer to `view.observe(state, agent, probe=True)`, read as a real record would be."""
    scenario, world = state.task
    text = make_turn("", answer, RECORD_LIMIT).text if isinstance(answer, str) else ""
    first, second = (check_record(scenario, number, text) for number in (0, 1))
    return Probe(world, (not first.failures, not second.failures), first.plan is not None, known)
