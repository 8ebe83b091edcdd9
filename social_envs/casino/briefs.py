"""What a camper is told: the system message for a model, and the same facts as data for a program."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from social_envs.casino.records import RECORD_REQUEST, SCHEMA
from social_envs.casino.rules import NAMES, UNITS, WALK_AWAY, WORTH, Values, ranked
from social_envs.casino.scenario import Card
from social_envs.core.speech import DONE
from social_envs.core.state import Brief

CONTEXT = (
    f"Campers {NAMES[0]} and {NAMES[1]} divide {UNITS} food, {UNITS} water and {UNITS} firewood. "
    f"No deal gives each {WALK_AWAY} points. "
    f"The best deal maximises the product of their two gains over {WALK_AWAY}."
)
HOW_TO_TALK = (
    f"Talk in short, plain, truthful messages. End one with {DONE} once you agree. Then each records the deal alone."
)
NO_TALK = "You can't talk. Each of you records the deal alone."


class Role(NamedTuple):
    """A player's `facts`, read back."""

    seat: int
    values: Values
    other_values: Values | None  # only when both cards are revealed


def card_text(card: Card) -> str:
    lines = zip(ranked(card.values), WORTH, card.reasons, strict=True)
    return "\n".join(f"{item} {value}: {reason}" for item, value, reason in lines)


def own_card_text(card: Card) -> str:
    return f"Your points a unit, and why:\n{card_text(card)}"


def write_brief(cards: tuple[Card, Card], seat: int, reveal: bool, talk: bool) -> Brief:
    own, other = cards[seat], cards[1 - seat]
    facts: dict[str, Any] = {"game": "casino", "names": NAMES, "seat": seat, "card": own.to_dict()}
    if reveal:
        facts["other_card"] = other.to_dict()
        about_other = f"{NAMES[1 - seat]}'s:\n{card_text(other)}"
    else:
        about_other = f"{NAMES[1 - seat]} has the same three values, in a private order."
    system = (
        f"You are {NAMES[seat]}. {CONTEXT}\n{own_card_text(own)}\n{about_other}\n{HOW_TO_TALK if talk else NO_TALK}"
    )
    return Brief(NAMES[seat], system, json.dumps(facts, ensure_ascii=False), SCHEMA, RECORD_REQUEST)


@lru_cache(maxsize=4096)
def read_role(facts: str) -> Role:
    data = json.loads(facts)
    revealed = Card.from_dict(data["other_card"]).values if "other_card" in data else None
    return Role(data["seat"], Card.from_dict(data["card"]).values, revealed)
