"""The reader of English: which slots a message asks for, which values it tells, and which places it names."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from social_envs.multiwoz.database import AMENITIES, SLOTS, Constraints
from social_envs.multiwoz.mentions import NEGATIONS, Mention, indifferent, mentions
from social_envs.multiwoz.names import PLACE, find_names
from social_envs.multiwoz.offers import Offer, read_offer
from social_envs.multiwoz.words import Words, clauses, phrases, sentences_of, words

_SLOT_WORDS = phrases(
    {
        "area": "area|areas|location|locations|where|part of|side|neighbourhood|neighborhood|district|region",
        "price": "price|prices|pricing|pricerange|budget|spend|cost|pay",
        "food": "food|foods|cuisine|cuisines|kind of restaurant|type of restaurant|sort of restaurant|like to eat",
        "type": "hotel type|type of hotel|kind of hotel|type of accommodation|kind of accommodation|type of lodging"
        "|accommodation type|type of place|which type|, type|type ,|the type|or type|and type",
        "stars": "star|stars|rating|ratings",
        "parking": "parking",
        "wifi": "wifi",
        "parking wifi": "amenities|facilities",
    }
)
_CUES = phrases(
    {
        "request": "tell me|let me know|need to know|like to know|please specify|please provide|please share"
        "|please give|please describe|please state|please list|could you|can you|do you|would you",
        "open": "what|whats|which|any|anything|something|more about|your",
        "needs": "looking for|preference|preferences|requirement|requirements|needs|criteria|conditions|constraints"
        "|in mind|you need|you want|you like|you prefer|you require|wishes|details|important|matters|you after",
        "more": "other|else|additional|further",
        "check": "meet|meets|suit|suits|fit|fits|match|matches|think",
        "list": "the following|few questions|some questions|of questions|quick questions",
    }
)
_YES = {"yes", "yeah", "yep", "sure", "ok", "okay", "great", "perfect", "good", "fine", "lovely", "wonderful", "ideal"}
_YES |= {"thanks", "thank", "suits", "works", "take", "excellent", "definitely"}
_QUESTION_WORDS = {"what", "which", "where", "how", "do", "does", "did", "is", "are", "would", "can", "could", "any"}
_LEAD_INS = {"in", "for", "as", "and", "regarding", "about", "please", "tell", "let"}
_COMPARISONS = {"area": {"from", "near", "close", "walk", "outside"}, "price": {"less", "more"}}


class Reading(NamedTuple):
    asks: frozenset[str]  # slots
    asks_openly: bool  # as in "What are you looking for?"
    tells: Constraints  # what a visitor wants, or what an assistant says of a place
    offer: Offer
    answer: bool | None  # yes, no or neither

    @property
    def places(self) -> tuple[str, ...]:
        return self.offer.places


@lru_cache(maxsize=4096)
def read(domain: str, text: str, asked: frozenset[str] = frozenset()) -> Reading:
    """`asked` holds the slots of the question before, which give a bare "yes" or "4" its meaning."""
    masked, names = find_names(domain, words(text))
    sentences = sentences_of(masked)
    questions = list(_questions(sentences))
    asks = {slot for question in questions for slot in _slots_asked(domain, question, bool(names))}
    answer = _answer(masked)
    # In "I recommend X. Do you need parking?", the question says nothing of the place.
    tells = _told(domain, [s for s in sentences if not names or s[-1] != "?" or PLACE in s], asked, bool(names))
    if masked[:1] == ("yes",) and asked.issubset(AMENITIES) and not tells.keys() & asked and answer:
        tells |= dict.fromkeys(sorted(asked), "yes")
    openly = any(_is_open(domain, question) for question in questions)
    return Reading(frozenset(asks), openly, tells, read_offer(sentences, names), answer)


def _cues(text: Words) -> set[str]:
    return {cue for _, _, cue in _CUES.find(text)}


def _questions(sentences: list[Words]) -> Iterator[Words]:
    listing = False  # after "Please tell me:", each line is a question
    for sentence in sentences:
        cues = _cues(sentence)
        asking = sentence[-1] == "?" or sentence[0] in ("what", "which", "where") or "request" in cues
        if asking or listing:
            yield _question_part(sentence)
        heading = sentence[-2:] == ("=", "\n")
        listing |= (asking and heading) or ("list" in cues and (asking or "questions" in sentence))


def _question_part(sentence: Words) -> Words:
    """Of "They all have wifi, do you need parking?", the second half."""
    if sentence[0] in _QUESTION_WORDS | _LEAD_INS:
        return sentence
    starts = (n for n in range(1, len(sentence)) if sentence[n - 1] == "," and sentence[n] in _QUESTION_WORDS)
    return sentence[next(starts, 0) :]


def _slots_asked(domain: str, question: Words, offering: bool) -> set[str]:
    if PLACE in question:
        return set()  # "How about X, in the cheap price range?"
    spoken_of = list(mentions(domain, question))
    slots = {slot for _, _, found in _SLOT_WORDS.find(question) for slot in found.split()}
    slots |= {a.slot for a in spoken_of[:20] for b in spoken_of[:20] if a.slot == b.slot and a.value != b.value}
    if not slots and not offering:  # "Would you like the north?"
        slots = {mention.slot for mention in spoken_of if mention.value != "hotel"}
    return slots.intersection(SLOTS[domain])


def _is_open(domain: str, question: Words) -> bool:
    cues = _cues(question)
    general = "more" in cues or not _slots_asked(domain, question, offering=True)
    return {"open", "needs"} <= cues and "check" not in cues and general and PLACE not in question


def _told(domain: str, sentences: list[Words], asked: frozenset[str], of_a_place: bool) -> dict[str, str]:
    """A slot that is given two values, as in "north or east", is not told."""
    found: dict[str, set[str]] = {}
    for clause in (clause for sentence in sentences for clause in clauses(sentence) if not _leaves_open(clause)):
        for mention in mentions(domain, clause, asked):
            if not (of_a_place and _is_comparison(mention, clause)):
                found.setdefault(mention.slot, set()).add(mention.value)
    # People call any place to stay a hotel. It is the type only in answer to that question, or against the other type.
    types, contrasted = found.get("type", set()), any("guesthouse" in sentence for sentence in sentences)
    if "guesthouse" in types or not (contrasted or "type" in asked):
        types.discard("hotel")
    return {slot: min(found[slot]) for slot in SLOTS[domain] if len(found.get(slot, ())) == 1}


def _leaves_open(clause: Words) -> bool:
    return {"hotel", "or", "guesthouse"}.issubset(clause) or "either" in clause or indifferent(clause)


def _is_comparison(mention: Mention, clause: Words) -> bool:
    """A place that is "ten minutes from the centre" or "less expensive" is said to be neither."""
    before = clause[max(0, mention.start - 3) : mention.start]
    return not _COMPARISONS.get(mention.slot, set()).isdisjoint(before)


def _answer(text: Words) -> bool | None:
    """The first word that takes a side decides, except in "Thanks, but it isn't ..."."""
    if "but" in text and not NEGATIONS.isdisjoint(text[text.index("but") :]):
        return False
    for word in text:
        if word in _YES or word in NEGATIONS or word in ("nope", "sorry", "unfortunately"):
            return word in _YES
    return None
