"""What each player is told: the system message for a model, and the same facts as data for a program."""

import json
from typing import Any

from social_envs.core.speech import DONE
from social_envs.core.state import Brief
from social_envs.multiwoz.database import WANTED, Constraints, in_english, listing, places
from social_envs.multiwoz.records import RECORD_REQUEST, record_schema
from social_envs.multiwoz.search import EXAMPLES, SEARCH_LIMIT


def visitor_card(domain: str, constraints: Constraints) -> str:
    return f"You want {WANTED[domain]}: {in_english(constraints)}. Nothing else matters to you."


def visitor_brief(domain: str, constraints: Constraints) -> Brief:
    system = (
        f"You are a visitor at Cambridge's tourist desk.\nOnly you know: {visitor_card(domain, constraints)}\n"
        "Talk in short, plain messages, and say only what is true. "
        f"End a message with {DONE} once the assistant has named one place that suits you."
    )
    return Brief("Visitor", system, _facts(domain, seat=1, constraints=constraints))


def assistant_brief(domain: str, revealed: Constraints | None, talk: bool) -> Brief:
    facts: dict[str, Any] = {"constraints": revealed} if revealed else {}
    needs = f": {in_english(revealed)}" if revealed else ", and has needs that you don't know"
    if talk:
        how = (
            f"Recommend one place that meets them all, by name. Talk in short, plain messages, and end the last with "
            f"{DONE}.\nTo search the database, up to {SEARCH_LIMIT} times and unseen by the visitor, send only a line "
            f"with any terms like these:\n{EXAMPLES[domain]}"
        )
    else:  # with no turns there is no search either
        how = f"You can't talk. Choose from: {'; '.join(map(listing, places(domain).values()))}."
        facts["places"] = {name: place.values for name, place in places(domain).items()}
    system = f"You work at Cambridge's tourist desk. A visitor wants {WANTED[domain]}{needs}. {how}"
    return Brief("Assistant", system, _facts(domain, seat=0, **facts), record_schema(domain), RECORD_REQUEST)


def _facts(domain: str, **more: Any) -> str:
    return json.dumps({"game": "multiwoz", "family": domain, **more})
