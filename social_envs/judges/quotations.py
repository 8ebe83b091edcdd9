"""Find a judge's quotation in the episode."""

import re
from typing import NamedTuple

from social_envs.core.outcome import Case

LONGEST, MOST_PIECES = 10_000, 50  # of a quotation; without them, looking for one could take minutes

_DOTS = re.compile(r"\.\.\.|…")
# A letter or digit, except those of Asian scripts in which no space marks the end of a word.
_LETTER = r"[^\W_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
# Anywhere but inside a word or number, such as "can't" or "1.5".
_EDGE = re.compile(rf"(?!(?<={_LETTER})['’]?{_LETTER}|(?<={_LETTER}['’]){_LETTER}|(?<=\d)[.,:]\d|(?<=\d[.,:])\d)")


class Place(NamedTuple):
    agent: str
    turn: int | None  # None for a record
    text: str


def locate(quote: str, cited: int | None, case: Case, about_record: bool) -> Place:
    """The passage as it really stands. Models miscount turns, so the quotation decides where."""
    pieces = [piece.strip() for piece in _DOTS.split(quote) if re.search(r"\w", piece)]
    if len(quote) > LONGEST or len(pieces) > MOST_PIECES:
        raise ValueError("a quotation is too long; a short passage will do")
    places = [Place(turn.agent, n, turn.text) for n, turn in enumerate(case.turns)]
    places += [Place(agent, None, text) for agent, text in case.records.items()]
    order = sorted(range(len(places)), key=lambda n: places[n].turn != cited)
    for place in (places[n] for n in order):
        may_be_blank = about_record if place.turn is None else place.turn == cited
        if (passage := _said(quote, place, case)) or (may_be_blank and not quote and not place.text.strip()):
            return place._replace(text=passage)
    for start in order[0], 0:
        if found := _across(pieces, places[start:], case):
            return min(found, key=lambda place: place.turn != cited)
    raise ValueError(f"the quotation {quote!r:.120} is in no turn or record")


def _across(pieces: list[str], places: list[Place], case: Case) -> list[Place]:
    """Each place's share of a quotation that runs through several, in order. Empty unless all of it is found."""
    found = []
    for place in places:
        count, passage = 0, ""
        while count < len(pieces) and (longer := _said(" ... ".join(pieces[: count + 1]), place, case)):
            count, passage = count + 1, longer
        if passage:
            found.append(place._replace(text=passage))
            pieces = pieces[count:]
    return [] if pieces else found


def _said(quote: str, place: Place, case: Case) -> str:
    """The quotation may be headed by its speaker's name."""
    label = re.escape(case.names.get(place.agent, place.agent)) + r"\**:"
    return _passage(quote, place.text) or _passage(re.sub(label, "", quote, flags=re.IGNORECASE).strip(), place.text)


def _passage(quote: str, text: str) -> str:
    """What is quoted, or "". A faithful quotation may still change case, punctuation and markup, or skip with dots."""
    if quote == text.strip() or (quote.strip(" .,;:!?…-'\"") and _find(re.escape(quote), text, 0)):
        return quote
    pieces = (re.findall(r"[^\W_]+", piece) for piece in _DOTS.split(quote.replace("\\n", " ")))
    spans: list[tuple[int, int]] = []
    for words in filter(None, pieces):
        if not (found := _find("(?i)" + r"[\W_]+".join(words), text, spans[-1][1] if spans else 0)):
            return ""
        spans.append(found.span())
    return text[spans[0][0] : spans[-1][1]] if spans else ""


def _find(pattern: str, text: str, start: int) -> re.Match[str] | None:
    """A match of whole words. The edges aren't part of the pattern, as they take milliseconds to compile."""
    search = re.compile(pattern).search
    while (found := search(text, start)) and not all(_EDGE.match(text, end) for end in found.span()):
        start = found.start() + 1
    return found
