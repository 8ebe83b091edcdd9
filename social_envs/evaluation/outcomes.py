"""What an outcome must hold for figures and a report to be made of it, be it a game's or a stored one."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, StrictBool, StrictFloat, StrictInt, StrictStr, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.outcome import Outcome
from social_envs.core.state import AGENTS
from social_envs.evaluation.files import fault_in_words
from social_envs.evaluation.measures import Scale, own_value, scales_of
from social_envs.judges.ratings import DIMENSIONS
from social_envs.sotopia.dimensions import SOTOPIA


class _Violation(TypedDict):
    kind: StrictStr
    agent: StrictStr
    turn: StrictInt | None
    quote: StrictStr


class _InvalidMove(TypedDict):
    agent: StrictStr
    reason: StrictStr


class _Rating(TypedDict):
    score: StrictFloat
    reasoning: StrictStr
    turns: NotRequired[list[StrictInt]]


def _on_their_scales(ratings: dict[str, _Rating]) -> dict[str, _Rating]:
    if not SOTOPIA.keys() <= ratings.keys() <= DIMENSIONS.keys():
        raise ValueError("these aren't the dimensions that a judge rates")
    for name, rating in ratings.items():
        if not DIMENSIONS[name][0] <= rating["score"] <= DIMENSIONS[name][1]:
            raise ValueError(f"{name} is off its scale")
    return ratings


class _Shown(TypedDict, total=False):
    """The keys that have a meaning in every game which gives them."""

    failures: list[StrictStr]
    violations: list[_Violation]
    invalid_moves: list[_InvalidMove]
    record_errors: dict[str, StrictStr]
    holder: Literal["player_0", "player_1"] | None
    deciding_fact: StrictStr
    unread: dict[str, StrictInt]
    votes: dict[str, StrictBool]
    ratings: dict[str, Annotated[dict[str, _Rating], AfterValidator(_on_their_scales)]]


def check_outcome(game: Game[Any], outcome: Outcome) -> None:
    if fault := outcome_fault(outcome, game.metrics, scales_of(game)):
        raise UsageError(
            f"In {game.id}, {fault}. Mend the game's `score`, or what it declares: its metrics, and for one that "
            "is no share, scales = {name: (low, high)}."
        )


def outcome_fault(outcome: Outcome, metrics: Mapping[str, str], scales: Mapping[str, Scale]) -> str | None:
    for name, key in metrics.items():
        if key not in outcome:
            return f"the outcome lacks {key!r}"
        low, high = scales.get(name, (0, 1))
        for agent in AGENTS:
            value = own_value(outcome, key, agent)
            if value is not None and not (isinstance(value, int | float) and low <= value <= high):
                return f"{key} is {value!r:.60}, and no number from {low:g} to {high:g}"
    try:
        _shown_form().validate_python(outcome)
    except ValidationError as error:
        return f"the outcome's {fault_in_words(error)}"
    return None


@cache
def _shown_form() -> TypeAdapter[_Shown]:
    return TypeAdapter(_Shown)
