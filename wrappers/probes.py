"""Probes: the record that a player would write now, asked for off the record and checked in both worlds."""

from collections.abc import Awaitable, Callable
from typing import Any

from social_envs.core.errors import UsageError
from social_envs.core.game import Game, PairedGame
from social_envs.core.speech import RECORD_LIMIT, make_turn
from social_envs.core.state import State
from social_envs.core.waiting import wait_for
from social_envs.credit import Probe

# Whether the talk so far has told an agent the condition in which the worlds differ.
Gate = Callable[[PairedGame[Any], State[Any], str], bool | Awaitable[bool]]


def reader_gate(game: PairedGame[Any], state: State[Any], agent: str) -> bool:
    return game.difference_told(state)


def paired(game: Game[Any]) -> PairedGame[Any]:
    if not isinstance(game, PairedGame):
        raise UsageError(f"{game.id} has no paired worlds to probe. Choose a hico environment, or use DenseReward.")
    return game


def is_known(game: PairedGame[Any], state: State[Any], agent: str, gate: Gate = reader_gate) -> bool:
    """Whether the condition in which the worlds differ is in the agent's own brief, or has been told."""
    on_own_card = game.briefs(game.twin(state.task))[agent] != state.briefs[agent]
    return on_own_card or bool(wait_for(gate(game, state, agent)))


def check_probe(game: PairedGame[Any], state: State[Any], answer: object, known: bool) -> Probe:
    """The answer to `view.observe(state, agent, probe=True)`, read as a real record would be."""
    text = make_turn("", answer, RECORD_LIMIT).text if isinstance(answer, str) else ""
    right = {game.world_of(task): not game.record_failures(task, text) for task in (state.task, game.twin(state.task))}
    return Probe(game.world_of(state.task), (right[0], right[1]), game.is_record(state.task, text), known)
