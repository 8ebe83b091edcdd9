"""Each way of labelling, as the questions that it asks about a group of talks. One that fails fails alone."""

import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from social_envs.core.errors import JudgeError
from social_envs.core.game import Game, PairedGame
from social_envs.core.policy import Policy
from social_envs.core.speech import RECORD_LIMIT, make_turn
from social_envs.core.waiting import together
from social_envs.credit import Probe, attribution, paired_credit, redistribute
from social_envs.credit.attribution import Attribution
from social_envs.judges.labellers import Labeller, Mark
from social_envs.labelling.rubrics import Rubric
from social_envs.labelling.store import RowKey
from social_envs.labelling.talks import Talk
from social_envs.wrappers.probes import Probed, probe_talk

Cell = tuple[RowKey, str]  # an utterance and a dimension


class Label(NamedTuple):
    value: float
    score: float | None = None  # from which the value was worked out
    reasoning: str = ""


class Question(NamedTuple):
    cells: list[Cell]
    ask: Callable[[], Awaitable[list[Label]]]  # gives one for each cell, or raises PolicyError


def cells_of(talk: Talk, turns: Sequence[int], dimensions: Sequence[str]) -> list[Cell]:
    return [((talk.episode, talk.agent, turn), dimension) for turn in turns for dimension in dimensions]


@dataclass(frozen=True)
class Attributing:
    """Shares out each of an episode's scores among the player's turns. The labeller never sees a score."""

    game: Game[Any]
    rubric: Rubric
    labeller: Labeller | None  # the uniform variants need none
    variant: Attribution

    def __call__(self, talks: Sequence[Talk]) -> Iterator[Question]:
        for talk in talks:
            for name in self.rubric.dimensions:
                yield Question(cells_of(talk, talk.turns, [name]), partial(self._ask, talk, name))

    async def _ask(self, talk: Talk, name: str) -> list[Label]:
        if (score := talk.score(name)) is None:
            raise JudgeError(f"The episode has no score for {name}.")
        if self.labeller is None:
            return list(map(Label, attribution.attribute(self.variant, score, [1] * len(talk.turns))))
        ask = self.labeller.decisive if self.variant == "singular" else self.labeller.influence
        marks = await ask(self.game.case(talk.state), talk.agent, name, self.rubric.descriptions[name])
        values = attribution.attribute(self.variant, score, [mark.score for mark in marks], self.rubric.scale)
        return [Label(value, *mark) for value, mark in zip(values, marks, strict=True)]


@dataclass(frozen=True)
class OneByOne:
    """Asks about each utterance by itself: for its ratings, or online for its influence."""

    game: Game[Any]
    rubric: Rubric
    labeller: Labeller
    online: bool

    def __call__(self, talks: Sequence[Talk]) -> Iterator[Question]:
        for talk in talks:
            for turn in talk.turns:
                yield Question(cells_of(talk, [turn], list(self.rubric.dimensions)), partial(self._ask, talk, turn))

    async def _ask(self, talk: Talk, turn: int) -> list[Label]:
        case, dimensions = self.game.case(talk.state), self.rubric.descriptions
        marks: dict[str, Mark]
        if self.rubric.kind == "rating":
            outcome = {name: talk.score(key) for name, key in self.game.metrics.items()}
            marks = await self.labeller.rating(case, turn, dimensions, None if self.online else outcome)
        else:
            marks = await self.labeller.foreseen_influence(case, turn, dimensions)
        value = attribution.rating if self.rubric.kind == "rating" else attribution.online
        return [Label(value(marks[name].score, self.rubric.scale), *marks[name]) for name in dimensions]


@dataclass(frozen=True)
class Probing:
    """Verified credit, for the talks of one task in its two worlds."""

    game: PairedGame[Any]
    rubric: Rubric
    policy: Policy
    decay: float

    def __call__(self, talks: Sequence[Talk]) -> Iterator[Question]:
        cells = [cell for talk in talks for cell in cells_of(talk, talk.turns, list(self.rubric.dimensions))]
        yield Question(cells, partial(self._ask, talks))

    async def _ask(self, talks: Sequence[Talk]) -> list[Label]:
        if len(talks) == 1:  # to shut the gate would hold our outage against the player
            raise JudgeError("The episode in the twin world is unscored. Resume the run first.")
        probed = await together(probe_talk(self.game, talk.state, talk.agent, self.policy) for talk in talks)
        probes = [[each.probe for each in own] for own in probed]
        backed = [self._backed(talk, own) for talk, own in zip(talks, probed, strict=True)]
        labels = []
        for side, talk in enumerate(talks):
            reward = self.game.rewards(talk.outcome)[talk.agent]
            credit, settled = (paired_credit(pair[side], pair[1 - side]) for pair in (probes, backed))
            values = attribution.verified([turn.potential for turn in credit], reward, self.decay)
            values["settled"] = redistribute([turn.potential for turn in settled], reward)[:-1]
            for t, turn in enumerate(credit):
                why = json.dumps({"probe": probed[side][t].answer, "matrix": turn.matrix, "gate": turn.gate})
                labels += [Label(values[name][t], turn.potential, why) for name in self.rubric.dimensions]
        return labels

    def _backed(self, talk: Talk, probed: list[Probed]) -> list[Probe]:
        """The probes, where a plan that the talk so far doesn't support counts as no plan: it is a guess."""
        probes = []
        for (_, answer, probe), end in zip(probed, [*talk.turns[1:], None], strict=False):
            so_far, record = talk.state._replace(turns=talk.state.turns[:end]), make_turn("", answer, RECORD_LIMIT)
            guessed = not self.game.is_supported(so_far, record.text)
            probes.append(probe._replace(right=(False, False), well_formed=False) if guessed else probe)
        return probes
