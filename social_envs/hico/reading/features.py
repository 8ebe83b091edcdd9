"""Describe each mention and each sentence by the words around it. Changing this means training the model again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from social_envs.hico.reading.lexer import ITEM, LENGTH, NUMBER, RANGE_LINKS, TIME, Mention, Message
from social_envs.hico.reading.lexicon import CLAUSE_BREAKS, PEOPLE, WORD_CLASS

REACH = 30  # words to either side; keeps the cost linear in a sentence without end

_MENTIONS = frozenset({NUMBER, TIME, LENGTH, ITEM})
_LIST_GLUE = RANGE_LINKS | _MENTIONS | {"or", "nor", ",", "the", "a", "unit", "from", "/", "+", "plus"}
_SKIPPED = frozenset({"the", "a", "an", "unit", "really", "also", "simply", "truly", "very", "quite", "actually"})
_KEPT_AS_CUES = _MENTIONS | {"?", ":", ",", "than", "for", "between", "about", "and", "out", "off", "will", "would"}


class Context:
    """What the sites of one message share."""

    def __init__(self, message: Message, setting: Sequence[str]) -> None:
        self.message = message
        self.cues = [_cues(words) for words in message.sentences]
        size = sum(map(len, message.sentences))
        counts = f"{min(size.bit_length(), 6)} {min(len(message.mentions), 5)}"
        everywhere = {cue for cues in self.cues for cue in cues}
        self.shared = [*setting, f"size {counts}", *(f"all {cue}" for cue in everywhere)]
        self.pairs = _tagged("all", dict.fromkeys(pair for cues in self.cues for pair in _grams(cues, 2)))
        self.headings = list(self._headings())

    def sentence(self, index: int) -> list[str]:
        words, cues, last = self.message.sentences[index], self.cues[index], len(self.cues) - 1
        edged, classes = ["^", *words, "$"], ["^", *(WORD_CLASS.get(word, word) for word in words), "$"]
        return [
            *self.shared,
            *self.pairs[:150],
            f"place {min(index, 2)} {min(last - index, 2)}",
            *_tagged("s", {*words, *cues, *_grams(edged, 2), *_grams(classes, 2), *_grams(classes, 3)}),
            *_tagged("s~", {*_grams(["^", *cues, "$"], 2), *_grams(["^", *cues, "$"], 3)}),
            *(_tagged("s?", {*words, *cues}) if words[-1] == "?" else ()),
            *self._neighbours(index),
        ]

    def mention(self, index: int) -> list[str]:
        mention = self.message.mentions[index]
        words = self.message.sentences[mention.sentence]
        left = words[max(0, mention.position - REACH) : mention.position][::-1]  # nearest first, like `right`
        right = words[mention.position + 1 : mention.position + 1 + REACH]
        own_left, own_right = _until(left, CLAUSE_BREAKS), _until(right, CLAUSE_BREAKS)
        negated = sum(WORD_CLASS.get(word) == "NOT" for word in own_left), "not" in own_right
        near = _cues(left[:4])[:2], _cues(right[:4])[:1]
        return [
            *self.shared,
            f"kind {mention.kind}",
            f"asked {words[-1] == '?'}",
            f"between {left[:1]} {right[:1]}",
            f"negated {negated}",
            f"negated {negated} {near[0]}",
            f"negated {negated} {near[1]}",
            f"people {_person(left)} {_person(right)}",
            f"subject {_person(own_left[::-1])} {near[0][:1]}",
            *_side("<", left),
            *_side(">", right),
            *self._among_mentions(index),
            *self._neighbours(mention.sentence),
        ]

    def _neighbours(self, index: int) -> Iterator[str]:
        for tag, other in (("before", index - 1), ("after", index + 1)):
            if 0 <= other < len(self.cues):
                yield from _tagged(tag, {*self.cues[other], *_grams(self.cues[other][:REACH], 2)})
            else:
                yield f"{tag} nothing"
        if (heading := self.headings[index]) is not None:
            words = self.message.sentences[heading][-REACH:]
            yield from _tagged("under", {*words, *_cues(words), *_grams(_cues(words), 2)})

    def _headings(self) -> Iterator[int | None]:
        """For each line of a list or table, the sentence that introduces it."""
        heading = None
        for index, words in enumerate(self.message.sentences):
            in_list = words[0] in ("•", "|") or (words[-1] != ":" and ":" in words[:5]) or len(words) <= 4
            after_colon = heading == index - 1 and self.message.sentences[index - 1][-1] == ":"
            yield heading if in_list or after_colon else None
            if words[-1] == ":" or not in_list:
                heading = index

    def _among_mentions(self, index: int) -> Iterator[str]:
        mentions = self.message.mentions
        own, earlier, later = mentions[index], mentions[max(0, index - 12) : index], mentions[index + 1 : index + 13]
        yield f"rank {min(len(earlier), 4)} {min(len(later), 4)}"
        yield f"repeats {any(m.value == own.value for m in earlier)} {any(m.value == own.value for m in later)}"
        if own.kind == NUMBER and own.length in (0, 1, 2):
            yield f"small {own.length}"
        for tag, other in (("previous", earlier[-1:]), ("next", later[:1])):
            yield f"{tag} {_relation(own, other[0]) if other else None}"


def clause_cues(message: Message, mention: Mention) -> set[str]:
    words = message.sentences[mention.sentence]
    left, right = words[: mention.position][::-1], words[mention.position :]
    return set(_cues(_until(left, CLAUSE_BREAKS) + _until(right, CLAUSE_BREAKS)))


def _side(tag: str, words: list[str]) -> Iterator[str]:
    """The words on one side of a mention, nearest first."""
    content = [word for word in words if word not in _SKIPPED]
    glue = next((n for n, word in enumerate(words) if word not in _LIST_GLUE), len(words))
    listed = max((n + 1 for n, word in enumerate(words[:glue]) if word in _MENTIONS), default=0)
    outside = [word for word in words[listed:] if word not in _SKIPPED]  # past the list or range that it is part of
    clause = _until(outside, CLAUSE_BREAKS)
    nearby = _until(words, _MENTIONS)
    cues = [cue for cue in _cues(outside) if cue != ","]

    yield f"{tag}1 {words[:1]}"
    yield f"{tag}listed {min(sum(word in _MENTIONS for word in words[:listed]), 3)} {words[:1] if listed else ''}"
    yield f"{tag}person {_person(words)}"
    yield f"{tag}far person {_person(clause[::-1])}"
    for name, sequence in (("w", content), ("o", outside), ("c", cues)):
        padded = [*sequence[:4], "$", "$", "$", "$"]
        classes = [WORD_CLASS.get(word, word) for word in padded[:4]]
        for n in range(4):
            yield f"{tag}{name}{n} {padded[n]}"
            yield f"{tag}{name}:{n} {' '.join(classes[: n + 1])}"
        yield f"{tag}{name}= {padded[0]} {padded[1]}"
        yield f"{tag}{name}= {padded[0]} {padded[1]} {padded[2]}"
    yield from _tagged(f"{tag}near", {*nearby[:8], *_cues(nearby)})
    yield from _tagged(f"{tag}clause", {*clause, *_cues(clause), *_grams(clause[:10], 2), *_grams(_cues(clause), 2)})
    rest = outside[len(clause) :]
    yield from _tagged(f"{tag}rest", {*rest, *_cues(rest), *_grams(_cues(rest), 2)})


def _relation(own: Mention, other: Mention) -> str:
    order = "" if own.kind == ITEM else (other.value > own.value) - (other.value < own.value)
    distance = min(abs(other.position - own.position), 6) if other.sentence == own.sentence else "apart"
    return f"{other.kind} {order} {distance}"


def _cues(words: Iterable[str]) -> list[str]:
    return [WORD_CLASS.get(word, word) for word in words if word in WORD_CLASS or word in _KEPT_AS_CUES]


def _person(words: Iterable[str]) -> str | None:
    return next((word for word in words if word in PEOPLE), None)


def _until(words: list[str], stops: frozenset[str]) -> list[str]:
    return words[: next((n for n, word in enumerate(words) if word in stops), None)]


def _grams(words: list[str], size: int) -> Iterator[str]:
    return map(" ".join, pairwise(words) if size == 2 else zip(words, words[1:], words[2:], strict=False))


def _tagged(tag: str, values: Iterable[str]) -> list[str]:
    return [f"{tag} {value}" for value in values]
