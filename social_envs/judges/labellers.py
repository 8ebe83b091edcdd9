"""Ask a model about single utterances: how much each mattered, which mattered most, or how good one is."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

from social_envs.core.outcome import Case
from social_envs.core.policy import Policy
from social_envs.core.speech import printable
from social_envs.judges.consult import Rubric, consult

T = TypeVar("T")

WITHHELD = "(not shown)"
_CLOSED = ConfigDict(extra="forbid")
_INFLUENCE = (
    "a whole number from 0 (no effect) to {} (decisive). Rate its influence, for better or worse, and not how well "
    "it is written"
)
_ANSWER = (
    'Answer with one JSON object: {{"scores": {{{}: {{"reasoning": one or two sentences, "score": the number}}}}}}.'
)


class Mark(NamedTuple):
    score: int
    reasoning: str


class Decisive(BaseModel):
    model_config = _CLOSED

    reasoning: str
    turn: int


@dataclass(frozen=True)
class Labeller:
    """Its methods raise `JudgeError` when the model gives no usable answer."""

    model: Policy
    scale: int
    usage: Counter[str] = field(default_factory=Counter)

    async def influence(self, case: Case, agent: str, dimension: str, description: str) -> list[Mark]:
        """Of each of the agent's turns on one dimension, with hindsight."""
        keys = [f"turn_{number}" for number, turn in enumerate(case.turns) if turn.agent == agent]
        task = (
            f"For each turn of the player named as `label`, rate how much it affected how that player fared on "
            f"{dimension} ({description}), given how the other reacted. Give {_INFLUENCE.format(self.scale)}. "
            f"{_ANSWER.format('each of the `keys`')}"
        )
        marks = await self._marks(task, _own_side(case, agent), keys, label=case.names[agent])
        return [marks[key] for key in keys]

    async def decisive(self, case: Case, agent: str, dimension: str, description: str) -> list[Mark]:
        """The top score for the one turn that mattered most, and 0 for the agent's others."""
        own = [number for number, turn in enumerate(case.turns) if turn.agent == agent]
        task = (
            f"Of the player named as `label`, pick the one turn that did most, be it helpful or harmful, to decide how "
            f"that player fared on {dimension} ({description}). "
            'Answer with one JSON object: {"reasoning": one or two sentences, "turn": its number}.'
        )

        def marks(answer: Decisive) -> list[Mark]:
            if answer.turn not in own:
                raise ValueError(f"the turn must be one of {own}")
            return [Mark(self.scale, printable(answer.reasoning)) if n == answer.turn else Mark(0, "") for n in own]

        return await self._consult(task, Decisive, _own_side(case, agent), marks, label=case.names[agent], turns=own)

    async def foreseen_influence(self, case: Case, turn: int, dimensions: Mapping[str, str]) -> dict[str, Mark]:
        """Of one turn on each dimension, shown nothing that follows it."""
        task = (
            "The talk isn't over. Rate how much the turn numbered as `label` will affect how its player fares on each "
            f"dimension. Give {_INFLUENCE.format(self.scale)}.\n{_listed(dimensions)}"
        )
        seen = _own_side(_until(case, turn), case.turns[turn].agent)
        return await self._marks(task, seen, list(dimensions), label=turn)

    async def rating(
        self, case: Case, turn: int, dimensions: Mapping[str, str], outcome: Mapping[str, Any] | None
    ) -> dict[str, Mark]:
        """Of one turn on each dimension. Without an outcome, nothing that follows the turn is shown."""
        task = (
            "Rate the one turn numbered as `label` on each dimension, with a whole number from 0 to "
            f"{self.scale}. Higher is better.\n{_listed(dimensions)}"
        )
        if outcome is None:
            seen = _own_side(_until(case, turn), case.turns[turn].agent)
            return await self._marks(task, seen, list(dimensions), label=turn)
        return await self._marks(task, case, list(dimensions), outcome=outcome, label=turn)

    async def _marks(self, task: str, case: Case, keys: list[str], **request: Any) -> dict[str, Mark]:
        def marks(answer: BaseModel) -> dict[str, Mark]:
            scores = answer.model_dump(by_alias=True)["scores"]
            return {key: Mark(mark["score"], printable(mark["reasoning"])) for key, mark in scores.items()}

        return await self._consult(task, _answer(tuple(keys), self.scale), case, marks, **request, keys=keys)

    async def _consult(self, task: str, answer: Any, case: Case, check: Callable[[Any], T], **request: Any) -> T:
        instructions = f"You label the turns of a talk between two players. {task} Your request is the last line."
        rubric = Rubric.of(instructions, answer, records=bool(case.records))
        return await consult(self.model, rubric, case, check, self.usage, request)


@lru_cache(maxsize=256)
def _answer(keys: tuple[str, ...], scale: int) -> type[BaseModel]:
    """The keys are aliases, since a user may name a dimension anything."""
    mark = create_model("Mark", __config__=_CLOSED, reasoning=(str, ...), score=(int, Field(ge=0, le=scale)))
    fields: dict[str, Any] = {f"key_{number}": (mark, Field(alias=key)) for number, key in enumerate(keys)}
    return create_model("Answer", scores=(create_model("Scores", __config__=_CLOSED, **fields), ...))


def _listed(dimensions: Mapping[str, str]) -> str:
    return "".join(f"- {name}: {text}\n" for name, text in dimensions.items()) + _ANSWER.format("each dimension")


def _own_side(case: Case, agent: str) -> Case:
    return case._replace(cards={name: card if name == agent else WITHHELD for name, card in case.cards.items()})


def _until(case: Case, turn: int) -> Case:
    return case._replace(turns=case.turns[: turn + 1], records={})
