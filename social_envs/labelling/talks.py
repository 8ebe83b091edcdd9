"""The talks to label, from a run folder or from SOTOPIA's own logs."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.outcome import Outcome
from social_envs.core.paths import user_path
from social_envs.core.registry import make_game
from social_envs.core.state import AGENTS, State
from social_envs.evaluation.episode import TaskKey, finished_state, is_scored
from social_envs.evaluation.settings import Settings
from social_envs.evaluation.store import RunFolder
from social_envs.labelling.store import RowKey
from social_envs.sotopia.logs import read_episodes


class Talk(NamedTuple):
    """One player's side of a scored episode."""

    episode: str
    agent: str
    state: State[Any]
    outcome: Outcome
    scenario: str
    split: str | None
    twins: str | None = None  # a name shared with the same task in the other worlds

    @property
    def turns(self) -> list[int]:
        """The player's own, as indices into the talk."""
        return [number for number, turn in enumerate(self.state.turns) if turn.agent == self.agent]

    @property
    def keys(self) -> list[RowKey]:
        return [(self.episode, self.agent, turn) for turn in self.turns]

    def score(self, dimension: str) -> float | None:
        """The player's score for the episode: the judge's rating of that name, or else the outcome's value."""
        if rating := self.outcome.get("ratings", {}).get(self.agent, {}).get(dimension):
            return float(rating["score"])
        value = self.outcome.get(dimension)
        value = value.get(self.agent) if isinstance(value, dict) else value
        return float(value) if isinstance(value, int | float) else None


class Source(NamedTuple):
    game: Game[Any]
    talks: Callable[[], Iterator[Talk]]  # a run's are read anew each time, so that none stays in memory
    episodes: int  # also those that are unscored, and so give no talk
    run: Settings | None  # None for a log
    labels: Path  # where its label sets go


def read_source(source: str | os.PathLike[str]) -> Source:
    path = user_path(source)
    if path.name == "episodes.jsonl" and path.with_name("run.json").exists():
        path = path.parent
    read = _log(path) if path.is_file() else _run(RunFolder(path))
    if not any(talk.turns for talk in read.talks()):
        raise UsageError(f"{path} holds no scored episode in which the agent spoke. Play or judge some first.")
    return read


def _run(folder: RunFolder) -> Source:
    run = folder.info().settings
    game = make_game(run.env, split="all", max_turns=run.max_turns, reveal=run.reveal)
    stored = folder.index()

    def talks() -> Iterator[Talk]:
        for key in sorted(stored, key=lambda key: key._replace(world=0)):  # twins side by side
            episode = stored[key]
            if (outcome := episode["outcome"]) and is_scored(episode, run.judging):
                state, split = finished_state(game, episode), _split(game, key.scenario, episode["task"])
                twins = _name(key._replace(world=0))
                yield Talk(_name(key), AGENTS[key.role], state, outcome, key.scenario, split, twins)

    return Source(game, talks, len(stored), run, folder.path / "labels")


def _log(file: Path) -> Source:
    game, episodes = make_game("sotopia/all", split="all"), {episode.id: episode for episode in read_episodes(file)}

    def talks() -> Iterator[Talk]:
        for id, state, outcome in episodes.values():
            split = _split(game, outcome["scenario"], game.dump_task(state.task))
            yield from (Talk(id, agent, state, outcome, outcome["scenario"], split) for agent in AGENTS)

    return Source(game, talks, len(episodes), None, file.with_name(f"{file.stem}-labels"))


def _name(key: TaskKey) -> str:
    return "/".join(map(str, key))


def _split(game: Game[Any], scenario: str, task: dict[str, Any]) -> str | None:
    """A user's own scenario says it in the stored task, if at all."""
    stored = task["scenario"].get("split") if isinstance(task["scenario"], dict) else None
    return stored if stored and isinstance(stored, str) else _shipped_splits(game.id).get(scenario)


@cache
def _shipped_splits(env: str) -> dict[str, str]:
    splits: dict[str, str] = {}
    for split in ("train", "dev", "test"):
        with suppress(UsageError):  # a game may lack one
            splits |= {scenario.id: split for scenario in make_game(env, split=split).scenarios}
    return splits
