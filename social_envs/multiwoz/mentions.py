"""The values that a clause speaks of: "cheap", "four stars", "no parking", "area=north"."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from social_envs.gamekit.wording import NUMBER_WORDS
from social_envs.multiwoz.database import AMENITIES, SLOTS, values_of
from social_envs.multiwoz.words import Phrases, Words, phrases

NEGATIONS = {"no", "not", "never", "without", "dont", "doesnt", "isnt", "arent", "shouldnt", "wont", "cant", "nor"}
NEGATIONS |= {"neither", "nothing", "lacks", "avoid", "except", "than", "instead"}
INDIFFERENT = {"care", "matter", "mind", "need", "needed", "preference", "preferences", "necessary", "required"}
INDIFFERENT |= {"important", "picky", "fussy", "particular", "concern", "concerned", "requirement", "require"}

_SYNONYMS = {
    ("area", "centre"): "central|centrally|downtown|middle of town",
    **{("area", side): f"{side}ern|{side}side" for side in ("north", "south", "east", "west")},
    ("price", "cheap"): "cheaper|cheaply|cheapest|inexpensive|affordable|budget friendly|low cost|low price|low priced"
    "|on a budget|tight budget|low budget",
    ("price", "moderate"): "moderately|mid range|midrange|mid priced|medium|reasonably priced|average price",
    ("price", "expensive"): "expensively|upscale|high end|luxury|luxurious|pricey|fancy|fine dining|upmarket",
    ("type", "guesthouse"): "bed and breakfast",
    ("type", "hotel"): "hotels",
    ("food", "asian oriental"): "asian|oriental",
    ("food", "north american"): "american",
    ("food", "gastropub"): "gastro pub|gastropubs",
    ("food", "british"): "english",
    ("food", "seafood"): "sea food",
}
_SWITCHES = dict.fromkeys(("yes", "true", "free", "required", "included", "1"), "yes")
_SWITCHES |= dict.fromkeys(("no", "false", "0"), "no")
_NEGATION_REACH = 5  # words


class Mention(NamedTuple):
    slot: str
    value: str
    start: int
    end: int


def mentions(domain: str, clause: Words, asked: Collection[str] = ()) -> Iterator[Mention]:
    """What the clause affirms: "not cheap" is left out, and "no wifi" is the value "no"."""
    settled = 0  # a negation is spent on the first value after it, or on several joined by "or"
    for start, end, (slot, value) in _vocabulary(domain).find(clause):
        negated = not NEGATIONS.isdisjoint(clause[max(settled, start - _NEGATION_REACH) : start])
        following = clause[end : end + 2]
        if following[:1] not in (("or",), ("nor",)):
            settled = end
        if slot not in AMENITIES:
            if not negated:
                yield Mention(slot, value, start, end)
        elif following[:1] == ("=",):
            settled = end + 2  # the "no" of "parking=no wifi" belongs to the parking
            if following[-1] in _SWITCHES:
                yield Mention(slot, _SWITCHES[following[-1]], start, settled)
        else:
            negated |= following in (("no",), ("is", "not"), ("not", "included"))
            yield Mention(slot, "no" if negated else "yes", start, end)
    if "stars" in asked:
        yield from (Mention("stars", word, n, n + 1) for n, word in enumerate(clause) if word in tuple("012345"))


def indifferent(clause: Words) -> bool:
    """In "I need no parking" the need is real, and in "I don't need parking" it isn't."""
    negation = next((n for n, word in enumerate(clause) if word in NEGATIONS), len(clause))
    return not INDIFFERENT.isdisjoint(clause[negation:])


@cache
def _vocabulary(domain: str) -> Phrases[tuple[str, str]]:
    ways = {}
    for slot in SLOTS[domain]:
        if slot in AMENITIES:
            ways[slot, "yes"] = "parking|park|garage" if slot == "parking" else slot
        elif slot == "stars":
            ways |= {(slot, str(n)): _stars(str(n)) + "|" + _stars(word) for n, word in enumerate(NUMBER_WORDS)}
        else:
            for value in values_of(domain, slot):
                ways[slot, value] = "|".join(filter(None, (value, _SYNONYMS.get((slot, value)))))
    return phrases(ways)


def _stars(number: str) -> str:
    before = ("star", "stars", "rating", "rated")
    links = ("", "=", "of", "of a", "is", "should be")
    return "|".join([f"{number} star", f"{number} stars", *(f"{a} {b} {number}" for a in before for b in links)])
