"""The five kinds of action. Each has one plain form, which is what both players see and may write themselves."""

import re
from typing import Any

from social_envs.core.speech import DONE, SPEECH_LIMIT, make_turn
from social_envs.core.state import Turn
from social_envs.core.view import OWN_SILENCE
from social_envs.gamekit.records import any_case, objects_with

SPEAK, GESTURE, ACT, PASS, LEAVE = ACTION_TYPES = "speak", "non-verbal communication", "action", "none", "leave"

# A reply that starts with a brace is meant as JSON, unless that is a stage direction such as "{sighs}".
_MEANT_AS_JSON = re.compile(r"""action_type["'*`\s]*:|\A(?:```\w*\s*)?\{(?![\w ]+\})""", re.IGNORECASE)
_TAG = re.compile(rf"[*_`]{{0,3}}\[({'|'.join(ACTION_TYPES)})\][*_`]{{0,3}}:?", re.IGNORECASE)
_LEAVING = re.compile(rf"\[{LEAVE}\](?=[\W_]{{0,12}}\Z)", re.IGNORECASE)


def action_turn(agent: str, action_type: str, argument: str = "", limit: int = SPEECH_LIMIT) -> Turn:
    """The argument of a pass or of leaving is shown to nobody, since models put their reasons there."""
    if action_type == PASS:
        return Turn(agent, "")
    turn = make_turn(agent, DONE if action_type == LEAVE else argument, limit)  # JSON escapes can hide anything
    return turn._replace(text=f"[{action_type}] {turn.text}") if turn.text and action_type in (GESTURE, ACT) else turn


def read_action(turn: Turn) -> Turn:
    """A reply in its plain form. One that can't be read is a pass, with the reason as its fault."""
    if turn.text.lower() == OWN_SILENCE:  # as a player's own passes are shown to it
        return action_turn(turn.agent, PASS)
    if _MEANT_AS_JSON.search(turn.text):
        try:
            read = action_turn(turn.agent, *_json_action(turn.text))
        except ValueError as error:
            return Turn(turn.agent, "", fault=f"unreadable: {error}")
    elif tag := _TAG.match(turn.text):
        read = action_turn(turn.agent, tag[1].lower(), _LEAVING.sub(DONE, turn.text[tag.end() :]))
    elif _LEAVING.search(turn.text):
        read = action_turn(turn.agent, SPEAK, _LEAVING.sub(DONE, turn.text))
    else:
        return turn
    read = read._replace(fault=turn.fault or read.fault)
    if turn.closes and not read.closes:
        return read._replace(text=f"{read.text} {DONE}".lstrip(), closes=True)
    return read


def _json_action(text: str) -> tuple[str, str]:
    actions = set(map(_action, objects_with("action_type", text)))
    if not actions:
        raise ValueError("it holds no JSON object with an action_type")
    if len(actions) > 1:
        raise ValueError("it holds two different actions")
    return actions.pop()


def _action(fields: dict[str, Any]) -> tuple[str, str]:
    action_type, argument = any_case(str(fields["action_type"])), fields.get("argument")
    if action_type not in ACTION_TYPES or fields["action_type"] is None:
        raise ValueError(f"action_type must be one of: {', '.join(ACTION_TYPES)}")
    if action_type in (PASS, LEAVE):
        return action_type, ""
    if not isinstance(argument, str):
        raise ValueError("argument must be a string")
    return action_type, argument
