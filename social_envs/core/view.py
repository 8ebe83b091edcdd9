"""The one way in which a player learns anything."""

from collections.abc import Callable
from typing import Any

from social_envs.core.policy import Message, Observation, Said
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import NOTICE
from social_envs.core.state import GAME, Move, State

YOUR_TURN = "It is your turn to speak."  # without the mark of a notice, which small models would copy
OWN_SILENCE = "(says nothing)"  # some servers refuse an empty message
OTHERS_SILENCE = f"{NOTICE} The other player said nothing."


_copy: Callable[[Any], Any] = dict.copy


def observe(state: State[Any], agent: str, probe: bool = False) -> Observation:
    """What `agent` sees. A probe asks for the record now, whatever the state of the talk."""
    return View(state, agent).observe(state, probe)


def before_turn(state: State[Any], number: int) -> Observation:
    """What the speaker of that turn had when it took it."""
    agent = state.turns[number].agent
    return observe(state._replace(move=Move(agent, "talk"), turns=state.turns[:number], records=()), agent)


class View:
    """One player's side of one episode. Kept from move to move, it has to take in only the new turns."""

    __slots__ = ("_agent", "_brief", "_messages", "_seed", "_taken_in", "_turns")

    def __init__(self, state: State[Any], agent: str) -> None:
        self._agent, self._brief, self._seed = agent, state.briefs[agent], derive_seed(state.seed, agent)
        self._messages: list[Message] = [{"role": "system", "content": self._brief.system}]
        self._turns: list[Said] = []
        self._taken_in = 0

    def observe(self, state: State[Any], probe: bool = False) -> Observation:
        agent, brief, messages, turns, move = self._agent, self._brief, self._messages, self._turns, state.move
        for turn in state.turns[self._taken_in :]:
            if agent not in turn.audience:
                continue
            speaker, text = turn.agent, turn.text
            turns.append({"agent": speaker, "text": text})
            if speaker != agent:
                _tell(messages, f"{NOTICE} {text}" if speaker == GAME else text or OTHERS_SILENCE)
                continue
            if messages[-1]["role"] != "user":
                _tell(messages, YOUR_TURN)
            messages.append({"role": "assistant", "content": text or OWN_SILENCE})
        self._taken_in = len(state.turns)

        messages = [*map(_copy, messages)]  # the caller may edit what it gets
        recording = (probe or move is None or move.phase == "record") and brief.record_request != ""
        if recording:
            _tell(messages, f"{NOTICE} {brief.record_request}")
            for record in state.records:
                if record.agent == agent and not probe:
                    messages.append({"role": "assistant", "content": record.text or OWN_SILENCE})
        elif messages[-1]["role"] != "user" and move is not None and move.agent == agent:
            _tell(messages, YOUR_TURN)
        return {
            "messages": messages,
            "phase": "record" if recording else "talk",
            "schema": brief.schema,
            "facts": brief.facts,
            "turns": [*map(_copy, turns)],
            # With the record's own seed, the last probe would be that record, and its credit would cancel part of it.
            "seed": self._seed ^ (2 * len(turns) + recording) ^ (probe << 30),
        }


def _tell(messages: list[Message], text: str) -> None:
    """Add to the user's side, keeping user and assistant in strict turns."""
    if messages[-1]["role"] == "user":
        messages[-1]["content"] += f"\n\n{text}"
    else:
        messages.append({"role": "user", "content": text})
