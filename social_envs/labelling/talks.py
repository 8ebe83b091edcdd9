"""The talks to label, from a run folder or from SOTOPIA's own logs."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.outcome import Outcome
from social_envs.core.registry import make_game
from social_envs.core.state import AGENTS, State
from social_envs.evaluation.episode import TaskKey, finished_state, key_of
from social_envs.evaluation.settings import Settings
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import is_scored
from social_envs.sotopia.logs import read_episodes


class Talk(NamedTuple):
    """One player's side of a scored episode."""

    episode: str
    agent: str
    state: State[Any]
    outcome: Outcome
    scenario: str
    split: str | None
    twin: str | None = None  # the episode of the same task in the other world

    @property
    def turns(self) -> list[int]:
        """The player's own, as indices into the talk."""
        return [number for number, turn in enumerate(self.state.turns) if turn.agent == self.agent]

    def score(self, dimension: str) -> float | None:
        """The player's score for the episode: the judge's rating of that name, or else the outcome's value."""
        if rating := self.outcome.get("ratings", {}).get(self.agent, {}).get(dimension):
            return float(rating["score"])
        value = self.outcome.get(dimension)
        value = value.get(self.agent) if isinstance(value, dict) else value
        return float(value) if isinstance(value, int | float) else None


class Source(NamedTuple):
    game: Game[Any]
    talks: list[Talk]
    unscored: int  # episodes that are left out
    run: Settings | None  # None for a log
    labels: Path  # where its label sets go


def read_source(source: str | os.PathLike[str]) -> Source:
    path = Path(source).expanduser()
    if path.name == "episodes.jsonl" and path.with_name("run.json").exists():
        path = path.parent
    read = _log(path) if path.is_file() else _run(RunFolder(path))
    if not any(talk.turns for talk in read.talks):
        raise UsageError(f"{path} holds no scored episode in which the agent spoke. Play or judge some first.")
    return read


def _run(folder: RunFolder) -> Source:
    run = folder.info().settings
    game = make_game(run.env, split="all", max_turns=run.max_turns, reveal=run.reveal)
    talks, unscored = [], 0
    for episode in folder.episodes():
        if not (episode["outcome"] and is_scored(episode, run.judging)):
            unscored += 1
            continue
        key = key_of(episode)
        state, split = finished_state(game, episode), _split(game, key.scenario, episode["task"])
        twin = _name(key._replace(world=1 - key.world))
        talks.append(Talk(_name(key), AGENTS[key.role], state, episode["outcome"], key.scenario, split, twin))
    return Source(game, talks, unscored, run, folder.path / "labels")


def _log(file: Path) -> Source:
    game = make_game("sotopia/all", split="all")
    talks = [
        Talk(
            id,
            agent,
            state,
            outcome,
            outcome["scenario"],
            _split(game, outcome["scenario"], game.dump_task(state.task)),
        )
        for id, state, outcome in {episode.id: episode for episode in read_episodes(file)}.values()
        for agent in AGENTS
    ]
    return Source(game, talks, 0, None, file.with_name(f"{file.stem}-labels"))


def _name(key: TaskKey) -> str:
    return "/".join(map(str, key))


def _split(game: Game[Any], scenario: str, task: dict[str, Any]) -> str | None:
    """A user's own scenario says it in the stored task, if at all."""
    stored = task["scenario"].get("split") if isinstance(task["scenario"], dict) else None
    return stored or _shipped_splits(game.id).get(scenario)


@cache
def _shipped_splits(env: str) -> dict[str, str]:
    splits: dict[str, str] = {}
    for split in ("train", "dev", "test"):
        with suppress(UsageError):  # a game may lack one
            splits |= {scenario.id: split for scenario in make_game(env, split=split).scenarios}
    return splits
