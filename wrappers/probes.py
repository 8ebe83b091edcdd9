"""Probes: the record that a player would write now, asked for off the record and checked in both worlds."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from social_envs.core.errors import UsageError
from social_envs.core.game import Game, PairedGame
from social_envs.core.policy import Policy, ask
from social_envs.core.speech import RECORD_LIMIT, make_turn
from social_envs.core.state import State
from social_envs.core.view import observe
from social_envs.core.waiting import awaited, together
from social_envs.credit import Probe

# Whether the talk so far has told an agent the condition in which the worlds differ.
Gate = Callable[[PairedGame[Any], State[Any], str], bool | Awaitable[bool]]


def reader_gate(game: PairedGame[Any], state: State[Any], agent: str) -> bool:
    return game.difference_told(state)


def paired(game: Game[Any]) -> PairedGame[Any]:
    if not isinstance(game, PairedGame):
        raise UsageError(f"{game.id} has no paired worlds to probe. Choose a game that has, or use DenseReward.")
    return game


def is_known(game: PairedGame[Any], state: State[Any], agent: str, gate: Gate = reader_gate) -> bool | Awaitable[bool]:
    """Whether the condition in which the worlds differ is in the agent's own brief, or has been told."""
    return game.briefs(game.twin(state.task))[agent] != state.briefs[agent] or gate(game, state, agent)


def check_probe(game: PairedGame[Any], state: State[Any], answer: object, known: bool) -> Probe:
    """The answer to `view.observe(state, agent, probe=True)`, read as a real record would be."""
    text = make_turn("", answer, RECORD_LIMIT).text if isinstance(answer, str) else ""
    right = {game.world_of(task): not game.record_failures(task, text) for task in (state.task, game.twin(state.task))}
    return Probe(game.world_of(state.task), (right[0], right[1]), game.is_record(state.task, text), known)


class Probed(NamedTuple):
    turn: int  # the agent's turn that this probe follows, as an index into the talk
    answer: str
    probe: Probe


async def probe_talk(
    game: PairedGame[Any], state: State[Any], agent: str, policy: Policy, gate: Gate = reader_gate
) -> list[Probed]:
    """Probe a finished talk after each of the agent's turns and the reply to it. All are asked at once."""
    own = [number for number, turn in enumerate(state.turns) if turn.agent == agent]
    moments = [state._replace(turns=state.turns[:end], records=()) for end in [*own[1:], len(state.turns)][: len(own)]]

    async def answer_at(moment: State[Any]) -> str:  # observed only now, so that they needn't all be in memory at once
        return await ask(policy, observe(moment, agent, probe=True))

    answers = await together(map(answer_at, moments))
    probed, known = [], False
    for turn, moment, answer in zip(own, moments, answers, strict=True):
        known = known or bool(await awaited(is_known(game, moment, agent, gate)))
        probed.append(Probed(turn, str(answer), check_probe(game, moment, answer, known)))
    return probed
