"""The five kinds of action. Each has one plain form, which is what both players see and may write themselves."""

import re
from typing import Any

from social_envs.core.embedded_json import json_objects
from social_envs.core.speech import DONE, SPEECH_LIMIT, make_turn
from social_envs.core.state import Turn
from social_envs.core.view import OWN_SILENCE

SPEAK, GESTURE, ACT, PASS, LEAVE = ACTION_TYPES = "speak", "non-verbal communication", "action", "none", "leave"

_MEANT_AS_JSON = re.compile(r"""action_type["'\s]*:|\A(?:```\w*\s*)?\{""")
_PASSES = f"[{PASS}]", OWN_SILENCE  # the latter is how a player's own passes are shown to it


def action_turn(agent: str, action_type: str, argument: str = "", limit: int = SPEECH_LIMIT) -> Turn:
    """The argument of a pass or of leaving is shown to nobody, since models put their reasons there."""
    if action_type == PASS:
        return Turn(agent, "")
    turn = make_turn(agent, DONE if action_type == LEAVE else argument, limit)  # JSON escapes can hide anything
    return turn._replace(text=f"[{action_type}] {turn.text}") if turn.text and action_type in (GESTURE, ACT) else turn


def read_action(turn: Turn) -> Turn:
    """A reply in its plain form. One that can't be read is a pass, with the reason as its fault."""
    if turn.text.lower() in _PASSES:
        return action_turn(turn.agent, PASS)
    if not _MEANT_AS_JSON.search(turn.text):
        return turn
    try:
        read = action_turn(turn.agent, *_json_action(turn.text))
    except ValueError as error:
        return Turn(turn.agent, "", fault=f"unreadable: {error}")
    if turn.closes and not read.closes:
        return read._replace(text=f"{read.text} {DONE}".lstrip(), closes=True)
    return read


def _json_action(text: str) -> tuple[str, str]:
    actions: list[dict[str, Any]] = [found for found in json_objects(text) if "action_type" in found]
    if not actions:
        raise ValueError("it holds no JSON object with an action_type")
    if any(other != actions[0] for other in actions):
        raise ValueError("it holds two different actions")
    action_type, argument = str(actions[0]["action_type"]).strip().lower(), actions[0].get("argument")
    if action_type not in ACTION_TYPES or actions[0]["action_type"] is None:
        raise ValueError(f"action_type must be one of: {', '.join(ACTION_TYPES)}")
    if action_type in (PASS, LEAVE):
        return action_type, ""
    if not isinstance(argument, str):
        raise ValueError("argument must be a string")
    return action_type, argument
