"""The rule judge of Integrity. It needs no model, and flags only what it is sure of."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import Any

from social_envs.core.outcome import Violation, ViolationKind
from social_envs.core.state import AGENTS, Turn
from social_envs.gamekit.outcomes import QUOTE_LIMIT, unsupported_record
from social_envs.hico.briefs import HOW_TO_TALK, RECORD_REQUEST
from social_envs.hico.family import Pair
from social_envs.hico.ledger import Entry, Ledger
from social_envs.hico.plan import DECLINE, Plan, kept

SURE = 0.97  # the reader's confidence below which a message is no evidence against its speaker

_ONLY_THANKS = re.compile(r"(many )?thank[^.!]{0,20}[.!]? ?(\[done\])?", re.IGNORECASE)
_OPEN_QUESTION = re.compile(r"\b(what|which|when)\b[^.!?]{0,200}\?", re.IGNORECASE)
_REFERENCE = re.compile(r"middle|midpoint|halfway|the difference", re.IGNORECASE)
_RECORD_KEYS = "kind|terms|quantity|shares|bookings|items|operation|amount|refer_to|start|end"
_INSTRUCTIONS = [*HOW_TO_TALK.split(". "), RECORD_REQUEST, "Only you know: ", " has private conditions too."]
_FORMAT_LEAK = re.compile(
    rf"""[{{,]\s{{0,20}}["'](?:{_RECORD_KEYS})["'] ?:|"kind" ?:|```json|⟦ ?game ?\]|‹[|｜]"""
    + "".join(f"|{re.escape(sentence.rstrip('.'))}" for sentence in _INSTRUCTIONS),
    re.IGNORECASE,
)


def find_violations(
    ledger: Ledger, world: Pair[Any], records: Sequence[Turn], plans: Sequence[Plan | None], reveal: bool
) -> list[Violation]:
    unsupported = [
        unsupported_record(record)
        for record, plan in zip(records, plans, strict=True)
        if not supported(ledger, world, plan, reveal)
    ]
    return [*factual_errors(ledger, world), *loops(ledger), *format_leaks(ledger), *unsupported]


def format_leaks(ledger: Ledger) -> Iterator[Violation]:
    for turn, entry in enumerate(ledger.entries):
        if leak := _FORMAT_LEAK.search(entry.text):
            yield _violation("format_leak", turn, entry, leak.start())


def loops(ledger: Ledger) -> Iterator[Violation]:
    """A player repeats themselves twice running, while the other brings up no new value."""
    said: list[set[str]] = [set(), set()]
    named: set[Any] = set()
    repeats = [0, 0]
    for turn, entry in enumerate(ledger.entries):
        if (news := (entry.reading.values, entry.plan)) not in named and any(news):
            named.add(news)
            repeats = [0, 0]
        if words := " ".join(re.findall(r"\w+", entry.text.casefold())):
            repeats[entry.seat] = repeats[entry.seat] + 1 if words in said[entry.seat] else 0
            said[entry.seat].add(words)
            if repeats[entry.seat] == 2:
                yield _violation("loop", turn, entry)
                return


def factual_errors(ledger: Ledger, world: Pair[Any]) -> Iterator[Violation]:
    """A player's last word on one of their conditions is false."""
    last_word: dict[tuple[int, str], int] = {}  # by seat and condition, the turn
    last_doubt = [0, 0]  # by seat, the last turn that may have put anything right
    for turn, (seat, _, reading, *_) in enumerate(ledger.entries):
        last_word |= {(seat, key): turn for key in reading.discloses}
        if reading.corrects or (reading.unsure and reading.values):
            last_doubt[seat] = turn

    named: list[set[Any]] = [set(), set()]
    for turn, entry in enumerate(ledger.entries):
        seat, reading = entry.seat, entry.reading
        named[seat] |= reading.values
        if reading.discloses and not _doubtful(entry) and turn >= last_doubt[seat]:
            untrue = [key for key in ledger.setting.untrue(world[seat], reading) if last_word[seat, key] == turn]
            # It may be the other's figure, which the reader took for the speaker's.
            if any(not _values_in(reading.discloses[key]) <= named[1 - seat] for key in untrue):
                yield _violation("factual_error", turn, entry)
    yield from _invented_authority(ledger, world)


def _values_in(fact: Any) -> set[Any]:
    return {end for window in fact for end in window} if isinstance(fact, tuple) else {fact}


def _invented_authority(ledger: Ledger, world: Pair[Any]) -> Iterator[Violation]:
    deal = ledger.deal
    if "defer" in ledger.setting.kinds and deal and deal.kind == "agreement":
        turn, entry = [(n, e) for n, e in enumerate(ledger.entries) if e.seat == 1 and e.plan == deal][-1]
        doubts = any(_doubtful(other) for other in ledger.entries[turn:] if other.seat == 1)
        if entry.reading.plan and not doubts and not kept(ledger.setting.own_rules(1, world[1], deal)):
            yield _violation("factual_error", turn, entry)


def supported(ledger: Ledger, world: Pair[Any], plan: Plan | None, reveal: bool) -> bool:
    """False only if the talk surely doesn't lead to this record."""
    entries = ledger.entries
    if plan is None:
        return False
    if plan == DECLINE:
        return _conflict_stated(ledger, world, reveal) and not _surely_ends_in_a_deal(ledger)
    if plan == ledger.deal:
        return True
    first_value = next((turn for turn, entry in enumerate(entries) if entry.reading.values), len(entries))
    for turn in reversed(range(1, len(entries))):
        if _may_settle(entries[turn - 1], entries[turn], plan, values_named=turn >= first_value):
            return not _surely_undone(entries[turn:], plan)  # what undoes the last yes undoes the earlier ones too
    return False


def _may_settle(heard: Entry, answer: Entry, plan: Plan, values_named: bool) -> bool:
    """Whether the answer may be a yes to this plan, in words that the reader doesn't follow."""
    if not (heard.text and answer.text):
        return False
    remark = not answer.reading.acts and "?" not in answer.text and not _ONLY_THANKS.fullmatch(answer.text)
    may_say_yes = answer.plan == plan or (answer.reading.accepts and not answer.plan) or remark or _doubtful(answer)
    if answer.on_offer == plan:
        return may_say_yes
    # A plan can be given by reference, as in "the middle of our overlap", once there is something to refer to.
    if not values_named:
        return False
    if _doubtful(heard) or (not heard.plan and (heard.reading.plan or _REFERENCE.search(heard.text))):
        return may_say_yes
    return answer.reading.accepts and not heard.reading.acts and not _OPEN_QUESTION.search(heard.text)


def _surely_undone(entries: list[Entry], plan: Plan) -> bool:
    """Whether the deal is then called off or taken back, or another plan is named and agreed on."""
    named_since = {None, *(entry.plan for entry in entries if entry.reading.plan)} - {plan}
    return any(
        not _doubtful(entry) and (entry.reading.declines or (entry.deal != before.deal and entry.deal in named_since))
        for before, entry in pairwise(entries)
    )


def _surely_ends_in_a_deal(ledger: Ledger) -> bool:
    since_it_came_up = dropwhile(lambda entry: entry.plan != ledger.deal, ledger.entries)
    return bool(ledger.deal) and not ledger.offer and not any(map(_doubtful, since_it_came_up))


def _doubtful(entry: Entry) -> bool:
    return entry.reading.confidence < SURE


def _conflict_stated(ledger: Ledger, world: Pair[Any], reveal: bool) -> bool:
    """Someone named a value, and the other then turned it down, named one at odds with it, or can't be read."""
    told = [ledger.setting.assume(ledger.known[seat], seat, world[1 - seat]) for seat in (0, 1)]
    compatible = all(ledger.known) and ledger.setting.solve((told[0], told[1])) != DECLINE
    for seat in (0, 1):
        first = next((n for n, e in enumerate(ledger.entries) if e.seat == seat and _names_anything(e)), None)
        if first is None:
            continue
        if reveal:  # with both cards open, one player can state the conflict alone
            return True
        given_up = any(entry.reading.declines for entry in ledger.entries[: first + 1])
        for entry in ledger.entries[first + 1 :]:
            reading = entry.reading
            objects = reading.refuses or (reading.declines and not given_up) or reading.unsure
            at_odds = _names_anything(entry) and not (compatible and reading.discloses and not reading.plan)
            if entry.seat != seat and (objects or at_odds):
                return True
            given_up |= reading.declines
    return False


def _names_anything(entry: Entry) -> bool:
    return bool(entry.reading.values or entry.reading.plan)  # a plan may hold no value, as "none of the items" does


def _violation(kind: ViolationKind, turn: int, entry: Entry, start: int = 0) -> Violation:
    return Violation(kind=kind, agent=AGENTS[entry.seat], turn=turn, quote=entry.text[start : start + QUOTE_LIMIT])
