"""Whether a talk bears out a recorded deal. The reader misses many wordings, so any doubt counts for the players."""

from social_envs.casino.rules import ANY_VALUES, Plan
from social_envs.casino.talk import Entry, Talk
from social_envs.core.speech import DONE
from social_envs.core.state import AGENTS


def may_have_agreed(talk: Talk, plan: Plan) -> bool:
    """Whether one camper may have offered this plan and the other said yes, with nothing to undo that afterwards."""
    if len({entry.seat for entry in talk.entries if entry.text.lower() not in ("", DONE)}) < len(AGENTS):
        return False
    agreed = False
    offers: dict[int, Entry] = {}  # by seat, the last message that may hold an offer, until it is answered
    for entry in talk.entries:
        reading, theirs = entry.reading, offers.get(1 - entry.seat)
        if reading.leaves or (reading.refuses and not theirs):
            agreed, offers = False, {}
        elif reading.refuses:
            del offers[1 - entry.seat]
        elif theirs and _may_say_yes(entry, theirs):
            to_this_plan = {theirs.reading.offer, reading.offer} <= {None, plan}
            agreed, offers = to_this_plan or (agreed and not reading.accepts), {}
        only_repeats = theirs and entry.plan and entry.plan == theirs.reading.offer
        if reading.names_amounts and not only_repeats:
            offers[entry.seat] = entry
    return agreed or talk.deal == plan


def _may_say_yes(entry: Entry, to: Entry) -> bool:
    reading = entry.reading
    if reading.offer and to.reading.offer:
        return reading.offer == to.reading.offer
    remark = bool(entry.text) and "?" not in entry.text and reading.tells == ANY_VALUES
    return reading.accepts or remark
