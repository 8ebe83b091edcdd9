"""What the reader is taught: the right answer to each of its questions, and the scripted players' own sentences."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from random import Random
from typing import Any

import social_envs
from social_envs.agents import phrases
from social_envs.hico.labelled_messages import Labelled, Meaning
from social_envs.hico.plan import DECLINE, Plan, agreement
from social_envs.hico.reading.reader import Option, Shared
from social_envs.hico.scenario import Scenario


def right_answers(message: Labelled, key: Hashable, options: list[Option]) -> set[Any]:
    """The answers that agree with the label, None standing for no answer. Empty if the label doesn't settle it."""
    on_offer = {None, *(answer for answer, _, _ in options)}
    return _labelled_answers(message, key, on_offer) & on_offer if options else set()


def _labelled_answers(message: Labelled, key: Hashable, on_offer: set[Any]) -> set[Any]:
    reader, (asks, facts, plan, stance) = message.reader, message.meaning
    match reader.topic, key:
        case _, Shared.ASKS:
            return {asks or None}
        case _, Shared.STANCE:
            return {None, "refuse"} if plan and not stance else {stance}
        case _, Shared.SEVERAL_PLANS:
            return {plan == "unclear" or None}
        case "meeting", (int(time), edge):
            return {any(window[edge == "closes"] == time for window in facts.get("windows", ())) or None}
        case "selection", ("nothing", "else"):
            return {_closes_the_list(message) or None}
        case "selection", str(item):
            return (
                {facts.get(item), None}
                if facts.get(item) == "forbidden" and _closes_the_list(message)
                else {facts.get(item)}
            )
        case (_, "min" | "max" | "request" | "limit") | ("bookings", "start" | "end" | "minutes"):
            return {facts.get(key)}
    if isinstance(plan, Plan):
        answer = _part_of_plan(message, plan, key)
        return {answer} if answer in on_offer else {None}  # a part that isn't written follows from the others
    return set() if plan or key == "amount" else {None}


def _part_of_plan(message: Labelled, plan: Plan, key: Hashable) -> Any:
    seats = {"mine": message.reader.speaker, "yours": 1 - message.reader.speaker}
    match key:
        case "quantity":
            return plan.terms
        case "kind":
            return plan.kind
        case "amount" | "start" | "end":
            return getattr(plan.terms, key)
        case "mine" | "yours":
            return plan.terms[seats[key]]
        case "nothing", "at all":
            return plan.terms == 0 or None
        case item, "chosen":
            return bool(plan.terms >> message.reader.items.index(item) & 1) or None
        case whose, part:
            booking = plan.terms[seats[whose]]
            if booking and part == "minutes":
                return booking.end and booking.end - booking.start
            return booking and getattr(booking, part)


def _closes_the_list(message: Labelled) -> bool:
    """Whether the message rules out an item without naming it, as in "only the menu"."""
    named = {mention.value for mention in message.reader.lex(message.text).mentions}
    return any(told == "forbidden" and item not in named for item, told in message.meaning.discloses.items())


def scripted_messages(rng: Random, rounds: int = 5) -> list[Labelled]:
    """Messages that differ only in their values count as one."""
    scenarios = social_envs.scenarios("hico/all", "train") * rounds
    messages = (message for scenario in scenarios for message in _scripted(scenario.resampled(rng), rng))
    return list({(m.reader.topic, m.reader.speaker, *m.reader.lex(m.text).sentences): m for m in messages}.values())


def _scripted(scenario: Scenario, rng: Random) -> Iterator[Labelled]:
    setting, world, seat = scenario.setting, rng.choice(scenario.worlds), rng.randrange(2)
    reader, nothing = setting.reader(seat, setting.around(world[1 - seat])), Meaning(False, {}, None, None)
    plan = rng.choice(list(setting.candidates(world)))
    if reader.topic == "selection" and rng.random() < 0.15:  # in a user's scenario, perhaps nobody requires anything
        world, plan = [replace(card, required=()) for card in world], agreement(0)
    facts = setting.facts(world[seat])  # permitted items are told only by a player who requires none
    told = {key: fact for key, fact in facts.items() if fact != "permitted" or "required" not in facts.values()}

    tell = (setting.disclosures(world[seat]), {"discloses": told})
    ask = (setting.questions_to(1 - seat), {"asks": True})
    idle = [*phrases.INVITATIONS, *phrases.NOT_UNDERSTOOD, *phrases.NOTHING_TO_ACCEPT, *phrases.ANY_CHANGE]
    idle += [way.format(setting.whole_plan) for way in phrases.HALF_A_PLAN]
    moves = [
        ask,
        (setting.acceptances(plan), {"plan": plan, "stance": "accept"}),
        ([way + rng.choice(["", f" {setting.reminder}"]) for way in setting.refusals(plan)], {"stance": "refuse"}),
        ([*idle, *phrases.FAREWELLS], {}),
        (setting.offers(plan), {"plan": plan}),
    ]
    if DECLINE.kind in setting.kinds:
        moves.append(([*phrases.NO_DEAL, *phrases.NO_DEAL_ACCEPTED], {"stance": "decline"}))
    openings = [way.format(setting.names[1 - seat]) + " " for way in phrases.GREETINGS]
    pairs = [[tell, rng.choice(moves)] for _ in range(2)]
    for parts in [[tell], *([move] for move in moves), *pairs, rng.choice([[tell, ask], [moves[2], tell, ask]])]:
        opening = rng.choice(["", "", rng.choice(openings), rng.choice(phrases.LEAD_INS)])
        text = opening + " ".join(
            rng.choice(phrases.LEAD_INS[:1] * 9 + phrases.LEAD_INS) + rng.choice(ways) for ways, _ in parts
        )
        meaning = {key: value for _, fields in parts for key, value in fields.items()}
        yield Labelled(reader, text, nothing._replace(**meaning))
