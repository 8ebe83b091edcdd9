"""The one way in which a player learns anything."""

from typing import Any

from social_envs.core.policy import Message, Observation, Said
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import NOTICE
from social_envs.core.state import GAME, Move, State

YOUR_TURN = "It is your turn to speak."  # without the mark of a notice, which small models would copy
OWN_SILENCE = "(says nothing)"  # some servers refuse an empty message
OTHERS_SILENCE = f"{NOTICE} The other player said nothing."


def observe(state: State[Any], agent: str, probe: bool = False) -> Observation:
    """What `agent` sees. A probe asks for the record now, whatever the state of the talk."""
    return View(state, agent).observe(state, probe)


def before_turn(state: State[Any], number: int) -> Observation:
    """What the speaker of that turn had when it took it."""
    agent = state.turns[number].agent
    return observe(state._replace(move=Move(agent, "talk"), turns=state.turns[:number], records=()), agent)


class View:
    """One player's side of one episode. Kept from move to move, it has to take in only the new turns."""

    def __init__(self, state: State[Any], agent: str) -> None:
        brief = state.briefs[agent]
        self._agent, self._seed, self._record_request = agent, derive_seed(state.seed, agent), brief.record_request
        self._blank = Observation(messages=[], phase="talk", schema=brief.schema, facts=brief.facts, turns=[], seed=0)
        self._messages: list[Message] = [{"role": "system", "content": brief.system}]
        self._unanswered = ""  # all since its own last message: one `user` message, so that the roles take strict turns
        self._turns: list[Said] = []
        self._taken_in = 0

    def observe(self, state: State[Any], probe: bool = False) -> Observation:
        agent, messages, unanswered, turns = self._agent, self._messages, self._unanswered, self._turns
        talk, move = state.turns, state.move
        for turn in talk[self._taken_in :]:
            if agent not in turn.audience:
                continue
            speaker, text = turn.agent, turn.text
            turns.append({"agent": speaker, "text": text})
            if speaker == agent:
                messages.append({"role": "user", "content": unanswered or YOUR_TURN})
                messages.append({"role": "assistant", "content": text or OWN_SILENCE})
                unanswered = ""
            else:
                heard = f"{NOTICE} {text}" if speaker == GAME else text or OTHERS_SILENCE
                unanswered = f"{unanswered}\n\n{heard}" if unanswered else heard
        self._taken_in, self._unanswered = len(talk), unanswered

        seen = self._blank.copy()
        seen["messages"] = messages = [message.copy() for message in messages]  # the caller may edit what it gets
        seen["turns"] = [said.copy() for said in turns]
        seen["seed"] = self._seed ^ (2 * len(turns))
        if (probe or move is None or move.phase == "record") and self._record_request:
            self._ask_for_record(seen, state, probe)
        elif unanswered or (move and move.agent == agent):
            messages.append({"role": "user", "content": unanswered or YOUR_TURN})
        return seen

    def _ask_for_record(self, seen: Observation, state: State[Any], probe: bool) -> None:
        request = "\n\n".join(filter(None, [self._unanswered, f"{NOTICE} {self._record_request}"]))
        seen["phase"] = "record"
        seen["messages"].append({"role": "user", "content": request})
        # With the record's own seed, the last probe would be that record, and its credit would cancel part of it.
        seen["seed"] ^= 1 | (probe << 30)
        for record in state.records:
            if record.agent == self._agent and not probe:
                seen["messages"].append({"role": "assistant", "content": record.text or OWN_SILENCE})
