"""Ratings of a player: SOTOPIA's seven dimensions, and for games that are scored by rules, three diagnostics."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, create_model

from social_envs.core.outcome import Case, Verdict
from social_envs.core.policy import Policy
from social_envs.core.speech import printable
from social_envs.core.waiting import together
from social_envs.judges.consult import Rubric, consult
from social_envs.sotopia.dimensions import SOTOPIA

DIAGNOSTICS = {
    "uncertainty": (0, 10, "how well they dealt with what they didn't know, by asking or by holding back"),
    "understanding": (0, 10, "how accurately they took in what they were told"),
    "use_of_knowledge": (0, 10, "how well their replies used what they knew"),
}
DIMENSIONS = SOTOPIA | DIAGNOSTICS


def _rating(name: str) -> type[BaseModel]:
    low, high, _ = DIMENSIONS[name]
    cited: dict[str, Any] = {"turns": (list[int], ...)} if name in DIAGNOSTICS else {}
    return create_model(name, reasoning=(str, ...), **cited, score=(int, Field(ge=low, le=high)))


def _task(names: Iterable[str]) -> str:
    return (
        "Rate the one named as `rate` on each dimension, with a whole number:\n"
        + "".join("- {} ({} to {}): {}\n".format(name, *DIMENSIONS[name]) for name in names)
        + '\nAnswer with one JSON object that maps each dimension to {"reasoning": one sentence, "score": the number}.'
    )


def _answer(names: Iterable[str]) -> type[BaseModel]:
    fields: dict[str, Any] = {name: (_rating(name), ...) for name in names}
    return create_model("Ratings", **fields)


WITH_DIAGNOSTICS = Rubric.of(
    f"Two players talked to settle a plan. {_task(DIMENSIONS)} "
    f'For {", ".join(DIAGNOSTICS)}, add "turns": the numbers of the turns that show it.',
    _answer(DIMENSIONS),
)
ROLE_PLAY = Rubric.of(
    "Two players acted out a social situation, each as a character with a private goal. A turn that starts with "
    f"[action] or [non-verbal communication] was done and not said, and [done] is leaving. {_task(SOTOPIA)}",
    _answer(SOTOPIA),
    records=False,
)


async def rate(
    model: Policy, rubric: Rubric[BaseModel], case: Case, agent: str, usage: Counter[str]
) -> dict[str, dict[str, Any]]:
    def checked(answer: BaseModel) -> dict[str, dict[str, Any]]:
        ratings = answer.model_dump()
        for name, rating in ratings.items():
            if unknown := [turn for turn in rating.get("turns", ()) if turn not in range(len(case.turns))]:
                raise ValueError(f"{name} cites turn {unknown[0]}, which doesn't exist")
        return {name: rating | {"reasoning": printable(rating["reasoning"])} for name, rating in ratings.items()}

    return await consult(model, rubric, case, checked, usage, {"rate": case.names[agent]})


@dataclass(frozen=True)
class Rater:
    """The judge of a game that only ratings can score. It rates both players, whoever is under test."""

    name: str
    model: Policy

    async def __call__(self, case: Case) -> Verdict:
        without_passes = case._replace(turns=tuple(turn for turn in case.turns if turn.text))
        usage: Counter[str] = Counter()
        ratings = await together(rate(self.model, ROLE_PLAY, without_passes, agent, usage) for agent in case.names)
        return Verdict(self.name, details={"ratings": dict(zip(case.names, ratings, strict=True))}, usage=dict(usage))
