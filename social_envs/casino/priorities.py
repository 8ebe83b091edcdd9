"""What a message tells of its speaker's priorities."""

import re
from collections.abc import Iterator

from social_envs.casino.rules import ANY_VALUES, ITEMS, WORTH, Values, ranked
from social_envs.casino.wording import ITEM
from social_envs.gamekit.wording import rewrites, rewritten

_TOP, _MIDDLE, _LOW = WORTH
_RANKS = {  # the first that fits counts, since "second most important" holds the words of the top rank too
    _MIDDLE: r"(?<!on )second(?:ary)?|2nd|medium|middle(?! of)|(?<!\d )next(?! (?:day|week|few|time|to))"
    r"|(?:#|number |priority )2|^ ?2[.)]",
    _LOW: r"(?<!at )(?<!a )least|lowest|bottom|low priority|^[ -]{0,3}low|last(?= priority| for|\W{0,3}$)"
    r"|third(?! pack| unit)|3rd|(?:#|number |priority )3|^ ?3[.)]",
    _TOP: r"most(?! of| likely| people)|highest|(?<!a )(?<!pretty )high priority|^[ -]{0,3}high|(?<!to the )(?<!on )top"
    r"|main|mainly|biggest|primary|my priority|prioriti[sz]e"
    r"|first(?! time| aid| of| then)|1st|(?:#|number |priority )1|^ ?1[.)]",
}
_RANK_WORDS = {value: re.compile(rf"(?<!\w)(?:{words})(?!\w)") for value, words in _RANKS.items()}
_POINTS = re.compile(
    rf"(?:worth|at|valued?) (?:me )?([345])\b(?! {ITEM})|\b([345]) (?:points?|pts?|(?:per|a) unit)"
    rf"|{ITEM}(?: is)?[ :(-]{{1,3}}([45])\b"
)
_LOWER_RANK = r"(?:is )?(?:my |the )?(?:second|next|least|last|low|third)"
_MORE_THAN = r"(?:over|above|more (?:\w{1,12} ){0,3}than)"
_ONE_CLAUSE = rewrites(  # keeps together what a comma or an "and" would part
    (rf"(?<!, )(?<!then )\b({ITEM}) and (?:the )?({ITEM})(?! {_LOWER_RANK})", r"\1/\2"),
    (rf"({ITEM}),? (?=which|that is|\()", r"\1 "),
    (rf"\b({ITEM}) (?:[a-z]{{1,12}} ){{0,6}}?{_MORE_THAN} (?={ITEM})", r"\1 > "),
    (r"\bfirst,? (?=i\b)", ""),
)
_SENTENCES = re.compile(r"(?<!\n\d)(?<!^\d)[.!?]|\n")
_CLAUSES = re.compile(r"[,;]|\b(?=(?:and|but|while|whereas|so|because|since|then|followed by|with)\b)")
_FOLLOWS = re.compile(rf"(?:then|followed by) (?:comes |by |the )?{ITEM}")
_LISTED = re.compile(rf"({ITEM}), (?:then )?({ITEM}),? (?:and )?(?:then |finally )?({ITEM})")
_OF_ORDER = re.compile(r"\b(?:order|priorities|rank\w{0,3}|then)\b")
_GREATER = re.compile(rf"({ITEM}) ?> ?(?=({ITEM}))")
_SPEAKER = re.compile(r"\b(?:i|we|my|our|me|us|mine)\b(?!'s| (?:know|see|understand|hear|think you))")
_LISTENER = re.compile(r"\b(?:you|your|yours)\b")
_NO_STATEMENT = re.compile(rf"\b(?:not|if|or)\b|(?<!#)\b[0-3] {ITEM}")  # a doubt, or a part of an offer


def read_priorities(text: str) -> frozenset[Values]:
    """The values that the speaker may have, going by this message in plain wording. All, if it is silent or at odds."""
    possible = ANY_VALUES
    for sentence in _statements(rewritten(text, _ONE_CLAUSE)):
        possible = possible.intersection(*_conditions(sentence))
    return possible or ANY_VALUES


def _statements(text: str) -> Iterator[list[str]]:
    """The clauses of each sentence that are about the speaker."""
    start, own = 0, True
    for end in _SENTENCES.finditer(f"{text}\n"):
        clauses = [clause for clause in _CLAUSES.split(text[start : end.start()]) if clause.strip()]
        kept = []
        for clause in clauses:
            own = False if _LISTENER.search(clause) else own or bool(_SPEAKER.search(clause))
            asked = end[0] == "?" and clause is clauses[-1]
            if own and not asked and not _NO_STATEMENT.search(clause):
                kept.append(clause)
        yield kept
        start, own = end.end(), own or end[0] != "\n"  # the lines of a list stay with their heading


def _conditions(clauses: list[str]) -> Iterator[set[Values]]:
    before = None
    for clause in clauses:
        items = set(re.findall(ITEM, clause))
        if len(items) == 1:
            item = items.pop()
            if value := _value_in(clause):
                yield {values for values in ANY_VALUES if values[ITEMS.index(item)] == value}
            elif before and _FOLLOWS.search(clause):
                yield {values for values in ANY_VALUES if _lead(values, before, item) == 1}
            before = item
        elif len(items) == 2 and "/" in clause and _value_in(clause) == _TOP:  # "I need food and water most"
            yield {values for values in ANY_VALUES if ranked(values)[-1] not in items}
        for higher, lower in _GREATER.findall(clause):
            yield {values for values in ANY_VALUES if _lead(values, higher, lower) > 0}
    sentence = re.sub(" +", " ", ", ".join(clauses)).replace(" ,", ",")
    if (listed := _LISTED.search(sentence)) and _OF_ORDER.search(sentence):
        yield {values for values in ANY_VALUES if _lead(values, listed[1], listed[3]) == _TOP - _LOW}


def _value_in(clause: str) -> int | None:
    if points := _POINTS.search(clause):
        return int(points[points.lastindex or 0])
    return next((value for value, words in _RANK_WORDS.items() if words.search(clause)), None)


def _lead(values: Values, item: str, other: str) -> int:
    return values[ITEMS.index(item)] - values[ITEMS.index(other)]
