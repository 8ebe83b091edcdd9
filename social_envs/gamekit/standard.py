"""A game that takes the options of `make` in the usual way."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, TypeAlias

from social_envs.core.errors import UsageError
from social_envs.core.game import Game, Scenario
from social_envs.core.outcome import Case
from social_envs.core.state import AGENTS, State, TaskT

Source: TypeAlias = str | os.PathLike[str] | None  # a user's own scenario file or folder


class StandardGame(Game[TaskT]):
    supports: ClassVar[tuple[str, ...]] = ()  # of "scenarios", "resample" and "reveal". The others are refused

    def __init__(
        self,
        id: str,
        split: str | None = None,
        scenarios: Source = None,
        resample: bool = False,
        max_turns: int = 20,
        reveal: bool = False,
    ) -> None:
        for option, given in {"scenarios": scenarios is not None, "resample": resample, "reveal": reveal}.items():
            if given and option not in self.supports:
                others = f" It does have {' and '.join(self.supports)}." if self.supports else ""
                raise UsageError(f"{id} has no {option} option. Leave that out.{others}")
        super().__init__(id, self.select(id, split, scenarios), max_turns)
        self.resample, self.reveal = resample, reveal

    @abstractmethod
    def select(self, id: str, split: str | None, source: Source) -> Sequence[Scenario]:
        """The scenarios to play."""


def case_of(state: State[TaskT], context: str, cards: Iterable[str], tested: tuple[str, ...] = AGENTS) -> Case:
    """What a judge sees of an episode. The cards are by seat."""
    return Case(
        context=context,
        names={agent: brief.name for agent, brief in state.briefs.items()},
        cards=dict(zip(AGENTS, cards, strict=True)),
        turns=state.turns,
        records={record.agent: record.text for record in state.records},
        seed=state.seed,
        tested=tested,
    )
