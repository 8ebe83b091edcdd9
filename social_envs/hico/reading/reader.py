"""What all families' readers share: the questions put to the model, and the choice of what to claim."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import chain
from typing import Any, ClassVar, TypeVar

from social_envs.gamekit.yes_and_no import with_plain_yes
from social_envs.hico.plan import Plan
from social_envs.hico.reading.features import Outline, clause_around, cues_in, outline
from social_envs.hico.reading.lexer import Mention, Message, lex
from social_envs.hico.reading.lexicon import FIRM
from social_envs.hico.reading.model import ANY_SENTENCE, Model, trained_model
from social_envs.hico.reading.result import Facts, Reading

T = TypeVar("T")

SURE_OF_ALL = 0.65  # set on training files that were left out for the purpose
SURE_OF_PART = 0.9  # a part of a message that is doubtful as a whole needs more
MOST_SITES = 250  # sentences and values; a message with more is no move in a talk

_ADDING = frozenset({"also", "additionally", "another", "addition", "add", "adding"})
# "Well" and "too" add something only in these places: not in "Well, how about..." or "too many".
_AS_WELL = re.compile(r"\bas\s+well\b|\btoo\b(?![ -]*(?!and\b|if\b|please\b)\w)", re.IGNORECASE)
_CORRECTING = frozenset({"correction", "meant", "oops", "mistake", "misspoke", "scratch", "typo", "misread"})
# What a player could do or would like is no claim about its limits. The everyday words count in their own clause only.
_HEDGING = frozenset({"could", "ideally", "prefer", "preferably", "up"})
_WISHING = re.compile(r"ideal|prefer\w+|rather|like|love|hop(?:e|ing)|aim(?:ing)?|thinking|comfortable|possible|about")


class Shared(IntEnum):
    """The questions that every reader puts."""

    ASKS = auto()
    STANCE = auto()
    SEVERAL_PLANS = auto()


Sense = tuple[str, ...]  # tags, which senses share so that what is learned of one helps the others
Option = tuple[Hashable, int, Sense]  # an answer, which comes of taking a site (a mention or any sentence) in a sense
Questions = dict[Hashable, list[Option]]  # each may also have no answer


class Answers:
    """The likeliest answer to each question, keeping track of how sure those taken so far are."""

    def __init__(self, questions: Questions, model: Model, message: Outline) -> None:
        self.questions, self._senses, self._odds = questions, model.senses, model.odds(message).item
        self.confidence = 1.0
        self.sites: dict[Hashable, int] = {}  # where each answer was found

    def take(self, key: Hashable, default: Any = None, ignoring: Any = None) -> Any:
        """`default` stands for no answer, and for the answer `ignoring`."""
        if not (options := self.questions.get(key)):
            return default
        odds, best_odds = {default: 1.0}, 0.0
        for answer, site, sense in options:
            answer, site_odds = default if answer == ignoring else answer, self._odds(site, self._senses[sense])
            odds[answer] = odds.get(answer, 0.0) + site_odds
            if site_odds > best_odds:
                best_odds, self.sites[key] = site_odds, site
        best = max(odds, key=odds.__getitem__)
        self.confidence *= odds[best] / sum(odds.values())
        return best

    def take_each(self, keys: Iterable[Hashable], default: Any = None) -> Iterator[Any]:
        """Questions with the very same options, as for the items of a long list, count once towards the confidence."""
        counted: set[tuple[Option, ...]] = set()
        for key in keys:
            before, answer = self.confidence, self.take(key, default)
            if (options := tuple(self.questions.get(key, ()))) in counted:
                self.confidence = before
            counted.add(options)
            yield answer

    def found(self, *keys: str) -> dict[str, Any]:
        return {key: answer for key in keys if (answer := self.take(key)) is not None}

    def doubt(self) -> None:
        """The answers don't fit together."""
        self.confidence = 0.0

    def weighed(self, part: Callable[["Answers"], T]) -> tuple[T, float]:
        self.confidence = 1.0
        return part(self), self.confidence


@dataclass(frozen=True)
class Reader(ABC):
    names: tuple[str, str]
    speaker: int

    topic: ClassVar[str]

    # What each family's reader says for itself

    def lex(self, text: str) -> Message:
        return lex(text, self.aliases())

    def hints(self, message: Message, mention: Mention) -> Iterable[str]:
        """Features that take the public facts into account."""
        return ()

    @abstractmethod
    def own_questions(self, message: Message) -> Questions: ...

    @abstractmethod
    def discloses(self, answers: Answers) -> Facts: ...

    @abstractmethod
    def plan(self, answers: Answers) -> Plan | None: ...

    def at_odds(self, discloses: Facts, plan: Plan) -> bool:
        """Whether nobody would say both in one message, so that one of them must be misread."""
        return False

    # The same for all

    def aliases(self) -> dict[str, str]:
        return {self.names[self.speaker]: "speaker", self.names[1 - self.speaker]: "listener"}

    def by_seat(self, mine: T, yours: T) -> tuple[T, T]:
        return (mine, yours) if self.speaker == 0 else (yours, mine)

    def outline(self, message: Message) -> Outline:
        hints = [tuple(self.hints(message, mention)) for mention in message.mentions]
        return outline(message, (self.topic, f"{self.topic} {self.speaker}"), hints)

    def questions(self, message: Message) -> Questions:
        return _SHARED_QUESTIONS | self.own_questions(message)

    def read(self, text: str, model: Model | None = None) -> Reading:
        message = self.lex(with_plain_yes(text))
        values = frozenset([value for mention in message.mentions for value in (mention.value, *mention.listed_with)])
        if not 0 < len(message.sentences) + len(message.mentions) <= MOST_SITES:
            return Reading(unsure=bool(message.sentences), confidence=float(not message.sentences), values=values)
        answers = Answers(self.questions(message), model or trained_model(), self.outline(message))

        asks, of_asks = answers.weighed(lambda answers: answers.take(Shared.ASKS, False))
        discloses, of_facts = answers.weighed(self.discloses)
        plan, of_plan = answers.weighed(self._one_plan)
        # A counter-offer refuses the earlier plan whether or not it says so.
        stance, of_stance = answers.weighed(lambda answers: answers.take(Shared.STANCE, ignoring=plan and "refuse"))
        if plan and (stance == "decline" or self.at_odds(discloses, plan)):
            of_plan = of_stance = 0.0
        confidence = of_asks * of_facts * of_plan * of_stance
        needed = 0.0 if confidence >= SURE_OF_ALL else SURE_OF_PART
        stance = stance if of_stance * of_plan >= needed else None  # "yes" to an unclear plan is no acceptance
        words = set(chain(*message.sentences))
        return Reading(
            asks=asks and of_asks >= needed,
            discloses=discloses if of_facts >= needed else {},
            plan=plan if of_plan >= needed else None,
            accepts=stance == "accept",
            refuses=stance == "refuse",
            declines=stance == "decline",
            confidence=confidence,
            unsure=confidence < SURE_OF_ALL,
            firm=frozenset(self._firm(message, discloses, answers.sites)),
            adds=bool(words & _ADDING or _AS_WELL.search(text)),
            corrects=bool(words & _CORRECTING),
            values=values,
        )

    def _one_plan(self, answers: Answers) -> Plan | None:
        if answers.take(Shared.SEVERAL_PLANS):
            answers.doubt()
        return self.plan(answers)

    def _firm(self, message: Message, discloses: Facts, found_at: Mapping[Hashable, int]) -> Iterator[str]:
        for key in discloses:
            if key in found_at:
                mention = message.mentions[found_at[key]]
                sentence, clause = message.sentences[mention.sentence], clause_around(message, mention)
                hedged = not _HEDGING.isdisjoint(sentence) or any(map(_WISHING.fullmatch, clause))
                if not hedged and FIRM.intersection(cues_in(clause)):
                    yield key


def in_any_sentence(answer: Hashable, *tags: str) -> list[Option]:
    return [(answer, ANY_SENTENCE, tags)]


def among(mentions: Iterable[tuple[int, Any]], *tags: str, shift: int = 0) -> list[Option]:
    """Each of these (site, value) pairs as an answer."""
    return [(value + shift, site, tags) for site, value in mentions]


_SHARED_QUESTIONS: Questions = {
    Shared.ASKS: in_any_sentence(True, "asks"),
    Shared.STANCE: [(stance, ANY_SENTENCE, (stance,)) for stance in ("accept", "refuse", "decline")],
    Shared.SEVERAL_PLANS: in_any_sentence(True, "several plans"),
}
