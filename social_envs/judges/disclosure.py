"""An LLM as the gate of paired credit: has the talk told the condition in which the two worlds differ?"""

from collections import Counter
from typing import Any

from pydantic import BaseModel

from social_envs.core.errors import UsageError
from social_envs.core.game import PairedGame
from social_envs.core.policy import Policy
from social_envs.core.state import State
from social_envs.judges.consult import Rubric, consult


class Disclosure(BaseModel):
    turn: int | None


RUBRIC = Rubric.of(
    """Two players with private conditions are talking to settle a plan. The last line gives the card that one of \
them holds in a twin world, which differs from their real card in one condition.

Find the first turn in which that player tells the other this condition, clearly enough to tell the two cards apart. \
Answer with one JSON object: {"turn": ...}, with the number of that turn, or null if there is none yet.""",
    Disclosure,
)


class Annotator:
    """A `gate` for `ProbeShaping`. Raises `JudgeError` when the model gives no usable answer."""

    def __init__(self, model: Policy) -> None:
        if not callable(model):
            raise UsageError(f"The annotator must be a callable. Pass social_envs.agents.load({model!r}).")
        self.model = model
        self.usage: Counter[str] = Counter()

    async def __call__(self, game: PairedGame[Any], state: State[Any], agent: str) -> bool:
        case, twin = game.case(state), game.case(game.begin(game.twin(state.task), state.seed))
        holder = next(other for other in case.cards if other != agent)

        def told(answer: Disclosure) -> bool:
            if answer.turn not in (None, *(n for n, turn in enumerate(case.turns) if turn.agent == holder)):
                raise ValueError(f"turn {answer.turn} is not a turn of {case.names[holder]}'s")
            return answer.turn is not None

        twin_card = {"player": case.names[holder], "private_card_in_the_twin_world": twin.cards[holder]}
        return await consult(self.model, RUBRIC, case, told, self.usage, twin_card)
