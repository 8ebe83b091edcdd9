"""From an English message to what it asks, tells, offers, accepts and refuses."""

import re
from functools import lru_cache
from typing import NamedTuple

from social_envs.casino.offers import read_claim
from social_envs.casino.priorities import read_priorities
from social_envs.casino.rules import ITEMS, Plan, Share, Values, seen_from
from social_envs.casino.wording import ITEM, plain
from social_envs.gamekit.yes_and_no import with_plain_yes

_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")
_REQUEST = re.compile(
    r"\b(?:tell me|let me know|(?:you|please) (?:share|rank|list)|to (?:know|hear|understand)|curious|wondering)\b"
    r"|^ ?(?:share|what|whats|which|how (?:do|would|much|many|important))\b"
)
_OF_PRIORITIES = re.compile(
    r"\b(?:priorit|prefer|importan|valu|need|want|requir|matter|rank|worth|points|care|interested|looking|most|least"
    r"|order|short on|hoping|(?:you|items?) like\b)"
)
_OF_LISTENER = re.compile(r"\b(?:you|your|yours|yourself|each|our|important|priorit\w{1,3})\b")
_OF_A_PLAN = re.compile(rf"\b[0-3] (?:\w{{1,9}} ){{0,2}}{ITEM}|\bdoes (?:that|this|it)\b|\bwhat if\b")
_BACK_TO_YOU = re.compile(
    r"\b(?:(?:what|how) about|and|what are|what's|what is) (?:you|yours|yourself)\W{0,3}$|^\W{0,3}(?:you|yours)\?"
)
_YES = re.compile(
    r"^\W{0,9}(?:yes|yeah|yep|yup|ok|okay|sure|deal|great|perfect|alright|all right|fine|absolutely|excellent)\b"
    r"|\b(?:agreed?|accept(?:ed|able)?|confirmed|suits me|a deal(?= ?[.!,]|$)"
    r"|works?(?= for (?:me|us)| ?[.!,]|$| well)|let'?s do (?:it|that)|i can (?:do|live with) that"
    r"|(?:sounds?|seems?|looks?|that's|that is|it's) (?:like a |very |really |a )?"
    r"(?:good|great|fair|fine|perfect|reasonable|plan)"
    r"|(?:happy|fine|good|ok|okay) with (?:that|this|it))\b"
)
_NO = re.compile(
    r"^\W{0,9}(?:no|nope|nah)(?= ?(?:[,.!-]|$|(?:i|we|you|that|thanks?|sorry|not)\b))"
    r"|\b(?:(?<!not )(?:unfair|unacceptable)|too (?:little|few)|no way|not what i meant"
    r"|(?:^ ?|(?:i|we) (?:(?:must|have to|will|\w{1,12}ly) )?)(?:reject|refuse|disagree)"
    r"|not (?!only )(?:\w{1,9} ){0,3}(?:work|accept|acceptable|agree|fair|enough|do that|do it|suit))\b"
)
_LEAVES = re.compile(
    r"(?:^\W{0,9}|[,;:-] ?|(?:'s|\b(?:is|be|have|then|so|sorry|afraid|take)) )"  # not "better than no deal"
    r"no deal(?= ?(?:[.!,;-]|$|(?:then|for|from|here)\b))|call it off"
    r"|\b(?:i|we)(?: will| have to| must)? walk(?:ing)? away(?! (?:with (?!5\b)\d|feeling|happy))"
)
_AMOUNT = re.compile(r"\b(?:[0-3]|all|everything|rest|each|both|none|extra|another|give|take|keep|swap|trade|split)\b")
_OFFERS_AGAIN = re.compile(r"\b(?:reconsider|stand by|(?:first|original|initial|earlier) (?:offer|proposal|plan))")
_CHOICE = re.compile(r"\b(?:options?|alternative(?:ly)?|or (?:i|you|we|else|if))\b")
_HEDGE = re.compile(r"\b(?:if|unless|otherwise|or|but|however|before|once|hope|to agree|can agree on)\b")


class Reading(NamedTuple):
    units: dict[str, int]  # the speaker's share of each item that the message settles
    offer: Plan | None  # when it settles all of them
    unsure: bool  # it names amounts that couldn't be followed
    unowned: Share | None  # a whole share with no word of whose it is
    tells: frozenset[Values]  # the values that the speaker may have, going by it
    asks: bool  # for the listener's priorities
    accepts: bool
    refuses: bool
    leaves: bool
    names_items: bool
    may_offer: bool  # be it in words that weren't followed
    may_offer_several: bool  # of which `offer` is only one
    may_accept: bool  # it holds a yes, be it hedged or beside a no


def whole_plan(units: dict[str, int], seat: int) -> Plan | None:
    return seen_from(seat, tuple(units[item] for item in ITEMS)) if len(units) == len(ITEMS) else None


@lru_cache(maxsize=16_384)  # both players and the score follow the same talk, and each message is read once
def read(message: str, seat: int) -> Reading:
    """What the camper in `seat` means by a message."""
    text = plain(with_plain_yes(message), seat)
    units, unsure, unowned = read_claim(text)
    sentences, items = _SENTENCE.findall(text), set(re.findall(ITEM, text))
    statements = [sentence for sentence in sentences if not sentence.endswith("?")]
    outright = [sentence for sentence in statements if not _HEDGE.search(sentence)]
    leaves = any(map(_LEAVES.search, outright))
    refuses = leaves or any(_NO.search(sentence) for sentence in statements if "if " not in sentence)
    may_offer = bool(units or unsure or (items and _AMOUNT.search(text)) or _OFFERS_AGAIN.search(text))
    return Reading(
        units=units,
        offer=whole_plan(units, seat),
        unsure=unsure,
        unowned=unowned,
        tells=read_priorities(text),
        asks=any(map(_asks, sentences)) or (bool(items) and any(map(_BACK_TO_YOU.search, sentences))),
        accepts=not refuses and any(map(_YES.search, outright)),
        refuses=refuses,
        leaves=leaves,
        names_items=bool(items),
        may_offer=may_offer,
        may_offer_several=may_offer and bool(_CHOICE.search(text)),
        may_accept=not leaves and any(map(_may_accept, statements)),
    )


def _may_accept(sentence: str) -> bool:
    """It holds a yes outside any no, or it takes a no back: "That's too little, but I'll manage"."""
    parts = _NO.split(sentence)
    return bool(_YES.search("-".join(parts))) or (len(parts) > 1 and " but " in parts[-1])


def _asks(sentence: str) -> bool:
    asking = sentence.endswith("?") or _REQUEST.search(sentence)
    on_topic = _OF_PRIORITIES.search(sentence) and _OF_LISTENER.search(sentence)
    of_a_plan = _OF_A_PLAN.search(sentence, max(0, sentence.rfind("what"), sentence.rfind("which")))
    return bool(asking and on_topic and not of_a_plan)
