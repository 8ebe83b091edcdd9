"""Who gets what, by the words of one message."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from social_envs.casino.rules import ITEMS, UNITS, Share
from social_envs.casino.wording import ITEM
from social_envs.gamekit.wording import rewrites, rewritten

ME, YOU = 0, 1
REST = "rest"  # stands for all that the message doesn't name

_PERSON = "i|we|me|us|myself|you|yourself"
_PACKAGING = (
    r"(?:pack(?:age|et)?|unit|bottle|bundle|case|piece|portion|box|stack|bag|item|ration|jug|thing|pkg|set|share)e?s?"
    r"|supplies|supply|extra|additional|of|the|those|these|my|your|only|just|total|full|whole|available|x"
)
_VALUED = rf"{ITEM}[ :(-]{{1,3}}"
_BARE = rewrites(
    # Numbers that are no amounts: a list's numbering, and points, as in "food 5, water 4, firewood 3".
    (r"^ ?\d[.)] ", ""),
    (r"\bworth \d+|\b\d+ ?[x×] ?\d+|\b\d+[ -]?(?:points?|pts?)\b", ""),
    (rf"{_VALUED}3\b(?=[^.!?]{{0,30}}{_VALUED}[45]\b)", ""),
    (rf"{_VALUED}[45]\b[^.!?\d]{{0,12}}{_VALUED}3\b", ""),
    # Other ways to name an owner.
    (rf"\(({_PERSON})\)(?! ?:)(?= ?(?:[,.;/]|and\b|$))", r" for \1"),
    (r"[()|×]|(?<=\b\d)/3\b", " "),
    (r"\b(?:(?<=my )|(?<=your )|(?<=the )|(?<=final ))offer\b", "proposal"),
    (r"\b(?:my|i's) share\b", "me:"),
    (r"\b(?:your|you's) share\b", "you:"),
    (r"\bmy (?=tak|get|hav|keep)", "me "),
    (r"\bto my (?=\d)", "and i get "),
    # Each amount becomes a digit and an item.
    (rf"\b(?:a|an)(?: single)? (?=(?:{_PACKAGING}|{ITEM})\b)", "1 "),
    (r"\b(?:a )?couple\b", "2"),
    (r"\b(\d) (?:out )?of (?:the |your |my )?3\b", r"\1"),
    (rf"\b(take|get|have|keep|give you|give me|and) the (?={ITEM}(?: ?[,.!?]| and\b| if\b|$))", r"\1 all "),
    (rf"\b(?:{_PACKAGING})\b", ""),
    (r" {2,}", " "),
    (r"\b(?:all|both|other|remaining|last) (?=\d)|(?<=\d )(?:remaining|other) ", ""),
    (rf"\ball ({ITEM}(?:,| and) )({ITEM})\b(?! ?[:-]? ?\d)", r"3 \g<1>3 \2"),
    (rf"\ball (?={ITEM})", "3 "),
    (rf"\b(?:no|none) (?={ITEM})", "0 "),
    (rf"\b(\d) each ({ITEM}) and ({ITEM})\b", r"\1 \2 and \1 \3"),
    (r"\b(\d) (?:each|everything)\b(?! for \d| other| remain)", ", ".join(rf"\1 {item}" for item in ITEMS)),
    (rf"(?<=\d )({ITEM}) (me|you)(?= ?(?:[,.]|$))", r"\1 for \2"),
)
_PATTERNS = {  # where two fit, the first counts
    "stop": r"[.!?;]",
    "line": r"\n",
    "anew": r"\b(?:how about|what about|what if|propos\w{1,4}|suggest\w{0,4}|counter\w{0,9}|instead(?! \d)"
    r"|split|divide|(?:we )?(?:both|each) (?:get|take|have))\b",
    "idiom": r"\b(?:why not|not mind|thank you|if not|let (?:me|us) (?:know|see)|as you|works? for \w{1,9})\b",
    "denial": r"\b(?:not(?: think (?:i|we))?|never|instead|rather than|than(?= \d)|without|already|there (?:is|are)"
    rf"|we have(?= 3 {ITEM},? (?:and )?3))\b",
    "turn": r"\b(?:but|so|however|because|since)\b",
    "vague": rf"\b\d (?:or|to|-) \d\b|\bor \d|\b(?:\d more|another|\d\.\d|[4-9]) {ITEM}|\b\d {ITEM} each\b"
    r"|\b(?:whoever|(?:other|1) person|(?:person|1) (?:who|that) (?:get|take)s|person (?:gett|tak)ing)\b",
    "lot": rf"\b[0-3] {ITEM}\b|\b{ITEM} ?[:-]? ?[0-3]\b(?! {ITEM}(?! ?[:-]? ?\d))",
    "leftover": rf"\b(?:rest|remain\w{{1,4}}|other) {ITEM}\b",
    "rest": r"\b(?:rest|remain\w{1,4}|everything else)\b",
    "item": rf"\b{ITEM}\b",
    "count": rf"\b(?:[0-3]|none)\b(?= ?(?:[,.!?;/\n]|$|(?:and|for|to|go|goes|{_PERSON})\b))",
    "tag": rf"\b(?:for|(?:(?:will |would )?go(?:es)? )?to) (?:{_PERSON})\b(?! (?:to |tak|get|hav|keep|giv|receiv))",
    "swap": rf"\b(?:for|in exchange)(?= [0-3] {ITEM})",
    "gift": r"\b(?:giv(?:e|es|ing)|gave|offer(?:ing)?|leav(?:e|es|ing)|trad(?:e|ing)|spare|send|provide"
    r"|part with|sacrifice|concede|throw in)\b(?: (?:up )?(?:me|us|you)\b(?! (?:take|get|have|keep)))?",
    "label": rf"\b(?:{_PERSON})(?: ?[:-]|(?= [0-3]\b))",
    "person": rf"\b(?:{_PERSON})\b",
    "take": r"\b(?:tak(?:e|es|ing)|took|get(?:s|ting)?|got|ha(?:ve|s|d|ving)|keep(?:s|ing)?|kept|receiv\w{1,3}"
    r"|wants?|need(?:s|ing)?|require[ds]?|like|use|accept|prefer|request|choose|retain"
    r"|with|ask(?:ing)? for|settle for)\b",
}
_SIGNS = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()))


class Claim(NamedTuple):
    """What a message says of the speaker's own share."""

    units: dict[str, int]  # by item, for those that it settles
    unsure: bool  # it names amounts that clash, or whose owner isn't clear
    unowned: Share | None = None  # a whole share with no word of whose it is


@dataclass
class _Lot:
    item: str
    count: int
    owner: int | None


@dataclass
class _Scan:
    """Goes through a message from left to right, and gives each amount to whom the words around it point."""

    lots: list[_Lot] = field(default_factory=list)
    run: list[_Lot] = field(default_factory=list)  # those since the owner last changed
    latest_offer: int = 0  # where in `lots` the last "how about" begins
    subject: int | None = None
    owner: int | None = None
    after_tag: bool = False  # the owner only carries on from a tag: "2 food for me, and 1 water"
    topic: str | None = None
    denied: bool = False
    vague: bool = False

    def see(self, sign: str, words: str, after_lot: bool) -> None:
        match sign:
            case "stop":
                self.subject, self.denied = None, False
                self._pass_to(None)
            case "line":
                self.denied = False
                self._pass_to(None if self.after_tag else self.owner)
            case "anew":
                self.latest_offer, self.denied = len(self.lots), False
                self._pass_to(None)
            case "denial" | "turn":
                self.denied = sign == "denial"
            case "vague":
                self.vague |= not self.denied
            case "lot" | "count" | "item" | "leftover":
                self._see_goods(words)
            case "rest":
                self._add(REST, UNITS)
            case "tag":
                self._see_tag(_person(words), after_lot)
            case "swap" if (self.run or self.after_tag) and self.owner is not None:
                self._pass_to(1 - self.owner)
            case "gift":
                receiver = _person(words)
                self._pass_to(1 - self.subject if receiver is None and self.subject is not None else receiver)
            case "label" | "person":
                self.subject, self.denied = _person(words), False
                self._pass_to(self.subject if sign == "label" else None)
            case "take" if self.subject is not None and (words != "with" or self.owner is None or self.after_tag):
                self._pass_to(self.subject)

    def _see_goods(self, words: str) -> None:
        if item := re.search(ITEM, words):
            self.topic = item[0]
        if (count := re.search(r"\d", words.replace("none", "0"))) and self.topic:
            self._add(self.topic, int(count[0]))

    def _see_tag(self, owner: int | None, after_lot: bool) -> None:
        """A tag such as "for me" begins a list of amounts, ends it, or stands in the middle of it."""
        if not after_lot:
            self._pass_to(owner)
            return
        self.vague |= len(self.run) > 1 and not self.after_tag and self.owner not in (None, owner)
        for lot in self.run:
            lot.owner = owner
        self._pass_to(owner)
        self.after_tag = True

    def _add(self, item: str, count: int) -> None:
        if self.denied:
            return
        if self.after_tag and any(lot.item == item for lot in self.run):  # a list names each item once
            self._pass_to(None)
        self.lots.append(_Lot(item, count, self.owner))
        self.run.append(self.lots[-1])

    def _pass_to(self, owner: int | None) -> None:
        self.owner, self.run, self.after_tag = owner, [], False


def read_claim(text: str) -> Claim:
    """`text` is in plain wording."""
    scan, lot_end = _Scan(), None
    bare = rewritten(text, _BARE)
    for sign in _SIGNS.finditer(bare):
        scan.see(str(sign.lastgroup), sign[0], after_lot=lot_end == sign.start() - 1)
        if sign.lastgroup in ("lot", "count", "rest", "leftover"):
            lot_end = sign.end()
    units = _own_units(scan.lots)
    if units is None:  # it may have repeated an earlier offer before making its own
        units = _own_units(scan.lots[scan.latest_offer :])
        units = units if units and len(units) == len(ITEMS) else None
    if units is None or scan.vague:
        return Claim({}, unsure=True)
    strays = {lot.item: lot.count for lot in scan.lots if lot.owner is None and lot.item != REST}
    if len(strays) == len(scan.lots) == len(ITEMS):
        return Claim({}, unsure=True, unowned=tuple(strays[item] for item in ITEMS))
    return Claim(units, unsure=len(units) < len(ITEMS) and bool(strays))


def _own_units(lots: list[_Lot]) -> dict[str, int] | None:
    """None if the amounts clash."""
    units: dict[str, int] = {}
    for lot in lots:
        own = lot.count if lot.owner == ME else UNITS - lot.count
        if lot.owner is not None and units.setdefault(lot.item, own) != own:
            return None
    rest = units.pop(REST, None)
    # After a single item, "the rest" may be only the rest of that item.
    return units if rest is None or len(units) < 2 else dict.fromkeys(ITEMS, rest) | units


def _person(words: str) -> int | None:
    found = re.search(rf"\b(?:{_PERSON})\b", words)
    return None if found is None else YOU if found[0].startswith("you") else ME
