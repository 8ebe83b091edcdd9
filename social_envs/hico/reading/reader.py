"""What all families' readers share: the questions put to the model, and the choice of what to claim."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from math import exp
from typing import Any, ClassVar, NamedTuple, TypeVar

from social_envs.hico.plan import Plan
from social_envs.hico.reading.features import Context, clause_cues
from social_envs.hico.reading.lexer import Mention, Message, lex
from social_envs.hico.reading.lexicon import FIRM
from social_envs.hico.reading.model import Model, trained_model
from social_envs.hico.reading.result import Facts, Reading

T = TypeVar("T")

SURE_OF_ALL = 0.6  # set on the training messages, by cross-validation
SURE_OF_PART = 0.9  # a part of a message that is doubtful as a whole needs more
MOST_SITES = 200  # sentences and values; a message with more is no move in a talk

_ADDING = frozenset({"also", "too", "additionally", "another", "well", "addition"})
_CORRECTING = frozenset({"correction", "meant", "oops", "mistake", "misspoke", "actually", "scratch", "typo", "wait"})


class Shared(Enum):
    """The questions that every reader puts."""

    ASKS = auto()
    STANCE = auto()
    SEVERAL_PLANS = auto()


class Option(NamedTuple):
    """One way to answer a question: by taking a site, which is a mention or a sentence, in the sense of some tags."""

    answer: Hashable
    site: int
    tags: tuple[str, ...]


Questions = dict[Hashable, list[Option]]  # each may also have no answer


class Answers:
    """The likeliest answer to each question, keeping track of how sure those taken so far are."""

    def __init__(self, questions: Questions, scores: list[dict[str, float]]) -> None:
        self.questions, self._scores = questions, scores
        self.confidence = 1.0
        self.sites: dict[Hashable, int] = {}  # where each answer was found

    def take(self, key: Hashable, default: Any = None, same: Callable[[Any], Any] = lambda answer: answer) -> Any:
        """`default` stands for no answer. Answers that `same` maps to one value count as one."""
        weights: dict[Any, float] = defaultdict(float, {same(default): 1.0})
        heaviest = 0.0
        for answer, site, tags in self.questions.get(key, ()):
            weight = exp(min(sum(self._scores[site][tag] for tag in tags), 50))
            weights[same(answer)] += weight
            if weight > heaviest:
                heaviest, self.sites[key] = weight, site
        best = max(weights, key=weights.__getitem__)
        self.confidence *= weights[best] / sum(weights.values())
        return best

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

    # The same for all

    def aliases(self) -> dict[str, str]:
        return {self.names[self.speaker]: "speaker", self.names[1 - self.speaker]: "listener"}

    def by_seat(self, mine: T, yours: T) -> tuple[T, T]:
        return (mine, yours) if self.speaker == 0 else (yours, mine)

    def sites(self, message: Message) -> list[list[str]]:
        """The features of each mention, and then of each sentence."""
        context = Context(message, [f"topic {self.topic}", f"topic {self.topic} {self.speaker}"])
        mentions = [[*context.mention(n), *self.hints(message, m)] for n, m in enumerate(message.mentions)]
        return mentions + [context.sentence(n) for n in range(len(message.sentences))]

    def questions(self, message: Message) -> Questions:
        stances = [o for stance in ("accept", "refuse", "decline") for o in in_sentences(message, stance, stance)]
        shared: Questions = {
            Shared.ASKS: in_sentences(message, True, "asks"),
            Shared.STANCE: stances,
            Shared.SEVERAL_PLANS: in_sentences(message, True, "several plans"),
        }
        return shared | self.own_questions(message)

    def read(self, text: str, model: Model | None = None) -> Reading:
        message = self.lex(text)
        values = frozenset(mention.value for mention in message.mentions)
        if not 0 < len(message.sentences) + len(message.mentions) <= MOST_SITES:
            return Reading(unsure=bool(message.sentences), confidence=float(not message.sentences), values=values)
        answers = Answers(self.questions(message), (model or trained_model()).scores(self.sites(message)))

        asks, of_asks = answers.weighed(lambda answers: answers.take(Shared.ASKS, False))
        discloses, of_facts = answers.weighed(self.discloses)
        plan, of_plan = answers.weighed(self._one_plan)
        # A counter-offer refuses the earlier plan whether or not it says so.
        stance, of_stance = answers.weighed(
            lambda answers: answers.take(Shared.STANCE, same=lambda said: None if plan and said == "refuse" else said)
        )
        if plan and stance == "decline":
            of_plan = of_stance = 0.0
        confidence = of_asks * of_facts * of_plan * of_stance
        needed = 0.0 if confidence >= SURE_OF_ALL else SURE_OF_PART
        stance = stance if of_stance * of_plan >= needed else None  # "yes" to an unclear plan is no acceptance
        words = {word for sentence in message.sentences for word in sentence}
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
            adds=bool(words & _ADDING),
            corrects=bool(words & _CORRECTING),
            values=values,
        )

    def _one_plan(self, answers: Answers) -> Plan | None:
        if answers.take(Shared.SEVERAL_PLANS):
            answers.doubt()
        return self.plan(answers)

    def _firm(self, message: Message, discloses: Facts, sites: Mapping[Hashable, int]) -> Iterator[str]:
        for key in discloses:
            if key in sites and sites[key] < len(message.mentions):
                words = message.sentences[message.mentions[sites[key]].sentence]
                cues = clause_cues(message, message.mentions[sites[key]])
                if cues & FIRM and not {"could", "ideally", "prefer", "up"} & set(words):
                    yield key


def in_sentences(message: Message, answer: Hashable, *tags: str) -> list[Option]:
    first = len(message.mentions)
    return [Option(answer, first + n, tags) for n in range(len(message.sentences))]


def among(mentions: Iterable[tuple[int, Any]], *tags: str, shift: int = 0) -> list[Option]:
    """Each of these (site, value) pairs as an answer."""
    return [Option(value + shift, site, tags) for site, value in mentions]
