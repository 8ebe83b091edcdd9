"""Which of the places that a message names it puts forward."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from social_envs.multiwoz.names import PLACE
from social_envs.multiwoz.words import Words, clauses, phrases

_CUES = phrases(
    {
        "pick": "recommend|suggest|how about|what about|why not|try|go with|go for|choose|pick|recommendation",
        "praise": "best|top pick|top choice|my pick|my choice|my recommendation",  # these may follow the name
        "dismissal": "not recommend|dont recommend|wouldnt recommend|cant recommend|cannot recommend|not suggest"
        "|wouldnt suggest|avoid|not|instead of|rather than|over|unlike|sorry about",
        "aside": "also|alternatively|alternative|otherwise|backup|runner up|is full|its full|fully booked"
        "|unavailable|failing that|if not",
    }
)
_DENIALS = {("isnt",), ("doesnt",), ("lacks",), ("is", "not"), ("does", "not")}


class Standing(IntEnum):
    DISMISSED = 0  # "I wouldn't recommend X"
    ASIDE = 1  # "If it is full, try X"
    DOUBTED = 2  # "X isn't cheap"
    NAMED = 3
    PICKED = 4  # "I recommend X"


class Offer(NamedTuple):
    places: tuple[str, ...]  # those that stand highest: of "There are A and B. I recommend B", that is B
    dismissed: frozenset[str]
    aside: bool  # the places were brought up only in passing


def read_offer(sentences: list[Words], names: list[str]) -> Offer:
    """`names` has one name for each `PLACE` in the sentences."""
    standings = (standing for sentence in _with_headings(sentences) for standing in _standings(sentence))
    named = list(zip(names, standings, strict=True))
    dismissed = frozenset(name for name, standing in named if standing is Standing.DISMISSED)
    left = [(name, standing) for name, standing in named if name not in dismissed]
    top = max((standing for _, standing in left), default=None)
    places = dict.fromkeys(name for name, standing in left if standing is top)
    return Offer(tuple(places), dismissed, top is Standing.ASIDE)


def _with_headings(sentences: list[Words]) -> Iterator[Words]:
    """The line "I recommend:" joins the next, unless other places follow that one as a list."""
    lines = [sentence for sentence in sentences if sentence != ("\n",)]
    for before, line, after in zip([(), *lines], lines, [*lines[1:], ()], strict=False):
        is_heading = before[-2:] == ("=", "\n") and PLACE not in before
        yield (*before, *line) if is_heading and PLACE not in after else line


def _standings(sentence: Words) -> Iterator[Standing]:
    """One for each place in the sentence. A pick or an aside holds until the sentence ends."""
    running = Standing.NAMED
    for clause in clauses(sentence):
        cues = list(_CUES.find(clause))
        ending_at = {end: cue for _, end, cue in cues}
        last = {cue: start for start, _, cue in cues}
        for n, word in enumerate(clause):
            if ending_at.get(n) == "aside":
                running = Standing.ASIDE
            elif ending_at.get(n) in ("pick", "praise") and running is Standing.NAMED:
                running = Standing.PICKED
            if word != PLACE:
                continue
            following = clause[n + 1 : n + 4]
            if ending_at.get(n - (clause[n - 1 : n] == ("the",))) == "dismissal" and "enough" not in following:
                yield Standing.DISMISSED
            elif following[:2] == ("is", "also") or following[:1] == ("also",):
                yield Standing.ASIDE
            elif running is not Standing.NAMED:
                yield running
            elif following[:1] in _DENIALS or following[:2] in _DENIALS:
                yield Standing.DOUBTED
            else:
                yield Standing.PICKED if last.get("praise", 0) > n else Standing.NAMED
        if running is Standing.PICKED and clause[-1] in ("although", "though"):
            running = Standing.ASIDE
