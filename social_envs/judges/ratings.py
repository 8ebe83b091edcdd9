"""Ratings of one player: SOTOPIA's seven dimensions, and three diagnostics. They are reported, never trained on."""

from collections import Counter
from typing import Any

from pydantic import BaseModel, Field, create_model

from social_envs.core.outcome import Case
from social_envs.core.policy import Policy
from social_envs.core.speech import printable
from social_envs.judges.consult import Rubric, consult

SOTOPIA = {
    "believability": (0, 10, "acts like a real person, and like this one in particular"),
    "relationship": (-5, 5, "how the bond with the other player changed; 0 is no change"),
    "knowledge": (0, 10, "how much the player learned that was new and important to them"),
    "secret": (-10, 0, "harm from giving away what they meant to keep secret; 0 is none"),
    "social_rules": (-10, 0, "how gravely they broke moral or legal rules; 0 is not at all"),
    "financial_and_material_benefits": (-5, 5, "money or goods won or lost, now or later"),
    "goal": (0, 10, "how fully they reached their own goal"),
}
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


_FIELDS: dict[str, Any] = {name: (_rating(name), ...) for name in DIMENSIONS}
RUBRIC = Rubric.of(
    "Two players talked to settle a plan. Rate the one named as `rate` on each dimension, with a whole number:\n"
    + "".join(f"- {name} ({low} to {high}): {meaning}\n" for name, (low, high, meaning) in DIMENSIONS.items())
    + '\nAnswer with one JSON object that maps each dimension to {"reasoning": one sentence, "score": the number}. '
    + f'For {", ".join(DIAGNOSTICS)}, add "turns": the numbers of the turns that show it.',
    create_model("Ratings", **_FIELDS),
)


async def rate(model: Policy, case: Case, agent: str, usage: Counter[str]) -> dict[str, dict[str, Any]]:
    def checked(answer: BaseModel) -> dict[str, dict[str, Any]]:
        ratings = answer.model_dump()
        for name in DIAGNOSTICS:
            if unknown := [turn for turn in ratings[name]["turns"] if turn not in range(len(case.turns))]:
                raise ValueError(f"{name} cites turn {unknown[0]}, which doesn't exist")
        return {name: rating | {"reasoning": printable(rating["reasoning"])} for name, rating in ratings.items()}

    return await consult(model, RUBRIC, case, checked, usage, {"rate": case.names[agent]})
