"""MultiWOZ's programmed players. They speak plain English, and learn what a place is like only as a model would."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from social_envs.agents.multiwoz_player import TOPICS, Player, Seat
from social_envs.core.policy import InstantPolicy
from social_envs.core.speech import DONE
from social_envs.multiwoz.database import SLOTS, WANTED, Place, in_english
from social_envs.multiwoz.search import write_search
from social_envs.multiwoz.talk import ASSISTANT, VISITOR, Line

NOT_UNDERSTOOD = (
    "I didn't catch a question or a place there. Ask me about my needs, or name one place.",
    "I'm not sure what you meant. Ask what I'm looking for, or give me the name of a place.",
)
THANKS = f"That suits me, thank you. {DONE}"


# The scripted assistant


def assist(me: Seat, asks: bool = True) -> str:
    """Asks about every slot, searches for what it was told, and recommends what it finds."""
    heard, query = me.heard, write_search(me.wanted)
    if me.wanted and query not in me.searches and me.searches_left:
        return query
    found = me.searches.get(query, [])
    refused = {name for offer, reply in pairwise(me.talk.lines) if _refuses(reply) for name in offer.reading.places}
    if heard and me.talk.recommended in found and (heard.reading.answer or heard.text.endswith(DONE)):
        return f"Enjoy {me.talk.recommended}! {DONE}"
    fresh = [name for name in found if name not in refused]
    if fresh and not (asks and heard and _refuses(heard)):
        return f"{me.recommend(fresh[0])} It is what you asked for: {in_english(me.wanted)}."
    apology = "I found nothing like that. " if query in me.searches and not found else ""
    return apology + (me.ask(SLOTS[me.domain]) if asks else "I'm listening.")


def _refuses(line: Line) -> bool:
    """A refusal that gives no new reason, so that something was missed."""
    return line.agent == VISITOR and line.reading.answer is False and not line.reading.tells


def best_so_far(me: Seat) -> str:
    listed = (Place(*row) for row in me.facts.get("places", {}).items())  # given in a game with no talk
    found = me.searches.get(write_search(me.wanted)) or [place.name for place in listed if not place.misses(me.wanted)]
    recommended = me.talk.recommended
    return recommended if recommended and (recommended in found or not found) else (found or me.directory)[0]


# The scripted visitor


def visit(me: Seat, volunteers: bool = False, agreeable: bool = False) -> str:
    """Tells what it is asked. It has no database, so it judges a place by what the assistant says and has heard."""
    heard, card = me.talk.lines[-1].reading, me.constraints
    untold = card.keys() - me.talk.wanted.keys()
    everything = heard.asks_openly or (volunteers and untold)
    if heard.places and not (untold and (everything or heard.asks & untold)):
        return THANKS if agreeable else _judge_offer(me, volunteers)
    if everything:
        return f"{me.tell(card)} That is all."
    if heard.asks:
        return _answer(me, heard.asks)
    if me.talk.lines[-1].text.endswith(DONE):
        return f"Goodbye. {DONE}"
    if len(me.talk.lines) == 1:
        return f"Hello. I'm looking for {WANTED[me.domain]}. Ask me about my needs."
    return me.rng.choice(NOT_UNDERSTOOD)


def _answer(me: Seat, asked: frozenset[str]) -> str:
    told = {slot: value for slot, value in me.constraints.items() if slot in asked}
    sentences = [me.tell(told)] if told else []
    if free := [TOPICS[slot] for slot in SLOTS[me.domain] if slot in asked and slot not in told]:
        sentences.append(f"I have no preference on {' or '.join(free)}.")
    return " ".join(sentences)


def _judge_offer(me: Seat, corrects: bool) -> str:
    said, card = me.talk.lines[-1].reading, me.constraints
    if len(said.places) > 1:
        return "Which one of those do you recommend?"
    if wrong := {slot: value for slot, value in card.items() if said.tells.get(slot, value) != value}:
        known = {slot: value for slot, value in wrong.items() if corrects or slot in me.talk.wanted}
        return f"No, that doesn't suit me. {me.tell(known) if known else ''}".strip()
    if card.keys() - me.talk.wanted.keys() - said.tells.keys():
        return "I can't say yes to that yet, as I have needs that you haven't asked about."
    return THANKS


# The floors

_COMMONEST = {
    "hotel": {
        "type": "guesthouse",
        "area": "north",
        "price": "moderate",
        "stars": "4",
        "parking": "yes",
        "wifi": "yes",
    },
    "restaurant": {"food": "indian", "area": "centre", "price": "expensive"},
}


def _blind_assistant(me: Seat) -> str:
    """Recommends a place of the commonest kind, and never listens."""
    if not me.searches:
        return write_search(_COMMONEST[me.domain])
    return f"{me.recommend(_blind_choice(me))} {DONE}" if me.heard else "Hello."


def _blind_choice(me: Seat) -> str:
    return me.searches.get(write_search(_COMMONEST[me.domain]), me.directory)[0]


def _parrot_assistant(me: Seat) -> str:
    return f"Yes. {DONE}" if me.talk.by(ASSISTANT) else f"I work at the tourist desk. You want {WANTED[me.domain]}."


def _parrot_visitor(me: Seat) -> str:
    return f"Yes. {DONE}" if me.talk.by(VISITOR) else me.tell(me.constraints)


def _last_heard(me: Seat) -> str | None:
    return next((name for line in reversed(me.talk.lines) for name in line.reading.places), None)


def _random_assistant(me: Seat) -> str:
    slot = me.rng.choice(SLOTS[me.domain])
    search = write_search({slot: _COMMONEST[me.domain][slot]})
    return me.rng.choice([me.ask((slot,)), search, me.recommend(me.rng.choice(me.directory)), f"Goodbye. {DONE}"])


def _random_visitor(me: Seat) -> str:
    one = dict([me.rng.choice(list(me.constraints.items()))])
    return me.rng.choice([me.tell(one), "Yes.", "No.", f"Goodbye. {DONE}"])


def _random_choice(me: Seat) -> str:
    return me.talk.recommended or me.rng.choice(me.directory)


PLAYERS: dict[str, Callable[[], InstantPolicy]] = {
    "scripted": partial(Player, assist, partial(visit, volunteers=True), best_so_far),
    "scripted:reticent": partial(Player, partial(assist, asks=False), visit, best_so_far),
    "scripted:agreeable": partial(Player, partial(assist, asks=False), partial(visit, agreeable=True), best_so_far),
    "blind": partial(Player, _blind_assistant, lambda me: f"{me.tell(me.constraints)} {DONE}", _blind_choice),
    "parrot": partial(Player, _parrot_assistant, _parrot_visitor, _last_heard),
    "random": partial(Player, _random_assistant, _random_visitor, _random_choice),
}
