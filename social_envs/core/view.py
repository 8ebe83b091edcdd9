"""The one function through which a player learns anything."""

from typing import Any

from social_envs.core.policy import Message, Observation, Said
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import NOTICE
from social_envs.core.state import GAME, State

YOUR_TURN = f"{NOTICE} Your turn to speak."
OWN_SILENCE = "(says nothing)"  # some servers refuse an empty message
OTHERS_SILENCE = f"{NOTICE} The other player said nothing."


def observe(state: State[Any], agent: str, probe: bool = False) -> Observation:
    """What `agent` sees. A probe asks for the record now, whatever the state of the talk."""
    brief, move = state.briefs[agent], state.move
    messages: list[Message] = [{"role": "system", "content": brief.system}]
    turns: list[Said] = []
    for speaker, text, _, _, audience in state.turns:
        if agent not in audience:
            continue
        turns.append({"agent": speaker, "text": text})
        if speaker == agent:
            _prompt(messages)
            messages.append({"role": "assistant", "content": text or OWN_SILENCE})
        else:
            _tell(messages, f"{NOTICE} {text}" if speaker == GAME else text or OTHERS_SILENCE)

    recording = bool(brief.record_request) and (probe or move is None or move.phase == "record")
    if recording:
        _tell(messages, f"{NOTICE} {brief.record_request}")
        for record in state.records:
            if record.agent == agent and not probe:
                messages.append({"role": "assistant", "content": record.text or OWN_SILENCE})
    elif move is not None and move.agent == agent:
        _prompt(messages)

    phase = "record" if recording else "talk"
    seed = derive_seed(state.seed, agent, len(turns), phase)
    return {
        "messages": messages,
        "phase": phase,
        "schema": brief.schema,
        "facts": brief.facts,
        "turns": turns,
        "seed": seed,
    }


def _tell(messages: list[Message], text: str) -> None:
    """Add to the user's side, keeping user and assistant in strict turns."""
    if messages[-1]["role"] == "user":
        messages[-1]["content"] += f"\n\n{text}"
    else:
        messages.append({"role": "user", "content": text})


def _prompt(messages: list[Message]) -> None:
    if messages[-1]["role"] != "user":
        messages.append({"role": "user", "content": YOUR_TURN})
