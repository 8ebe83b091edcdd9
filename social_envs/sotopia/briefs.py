"""All that one player is told. It is built from the parts that the player may see, and from nothing else."""

import json
from collections.abc import Iterable

from social_envs.core.speech import DONE
from social_envs.core.state import Brief
from social_envs.sotopia.actions import ACT, GESTURE, PASS
from social_envs.sotopia.markup import shown_to
from social_envs.sotopia.scenarios import Task


def write_brief(task: Task, seat: int, max_turns: int, hidden_tags: Iterable[str]) -> Brief:
    scenario, own, other = task.scenario, task.characters[seat], task.characters[1 - seat]
    context = shown_to(f"agent_{seat}", scenario.context).strip()
    goal = shown_to(f"agent_{seat}", scenario.goals[seat], hidden_tags).strip()
    known = other.known_to(scenario.relationship)
    system = (
        f"You are {own.name}, talking with {other.name}. Stay in character, and pursue your goal.\n"
        f"Scenario: {context}\n"
        f"Your profile: {own.profile()}\n"
        f"What you know of {other.name}: {known or 'Nothing.'}\n"
        f"Your goal, which only you know: {goal}\n"
        f"You take turns, {max_turns} in all at most. On yours, write only the words you say. Or write "
        f"[{GESTURE}] and a gesture, [{ACT}] and a physical act, or [{PASS}] to pass. "
        f"To leave, which ends the talk, finish with {DONE}."
    )
    facts = {
        "game": "sotopia",
        "seat": seat,
        "names": [character.name for character in task.characters],
        "context": context,
        "profile": own.profile(),
        "other_profile": known,
        "goal": goal,
    }
    return Brief(own.name, system, json.dumps(facts))
