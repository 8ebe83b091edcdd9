"""Whether a talk bears out a recorded deal. The reader misses many wordings, so any doubt counts for the players."""

from collections.abc import Iterator

from social_envs.casino.rules import ANY_VALUES, Plan
from social_envs.casino.talk import Entry, Talk
from social_envs.core.speech import DONE
from social_envs.core.state import AGENTS
from social_envs.gamekit.yes_and_no import is_glad


def may_have_agreed(talk: Talk, plan: Plan) -> bool:
    """Whether one camper may have offered this plan and the other said yes, with nothing to undo that afterwards."""
    if len({entry.seat for entry in talk.entries if entry.text.lower() not in ("", DONE)}) < len(AGENTS):
        return False
    return talk.deal == plan or [*_agreed_by_turn(talk, plan)][-1]


def surely_invalid(talk: Talk, deal: Plan | None) -> dict[int, str]:
    """By turn, why a yes was to nothing. Left out is each yes that may belong to the deal, or to an unread offer."""
    agreed = [*_agreed_by_turn(talk, deal)]
    return {turn: reason for turn, reason in talk.invalid.items() if not agreed[turn]}


def _agreed_by_turn(talk: Talk, plan: Plan | None) -> Iterator[bool]:
    agreed = False
    offers: dict[int, Entry] = {}  # by seat, the last message that may hold an offer, until it is answered
    for entry in talk.entries:
        reading, theirs = entry.reading, offers.get(1 - entry.seat)
        if reading.leaves:
            agreed, offers = False, {}
        elif theirs and _may_say_yes(entry, theirs):
            to_this_plan = {_only_offer(theirs), _only_offer(entry)} <= {None, plan}
            agreed, offers = to_this_plan or (agreed and not reading.accepts), {}
        elif theirs and reading.refuses:
            del offers[1 - entry.seat]
        elif reading.refuses and not (reading.may_accept or is_glad(entry.text)):
            agreed = False
        only_repeats = theirs and entry.plan and entry.plan == _only_offer(theirs)
        if reading.may_offer and not only_repeats:
            offers[entry.seat] = entry
        yield agreed


def _only_offer(entry: Entry) -> Plan | None:
    return None if entry.reading.may_offer_several else entry.reading.offer


def _may_say_yes(entry: Entry, to: Entry) -> bool:
    reading = entry.reading
    if reading.refuses and not (reading.may_accept or to.reading.may_offer_several):
        return False
    if _only_offer(entry) and _only_offer(to):
        return reading.offer == to.reading.offer
    remark = bool(entry.text) and not entry.text.endswith("?") and not reading.asks and reading.tells == ANY_VALUES
    return reading.may_accept or remark or entry.text.lower().endswith(DONE)
