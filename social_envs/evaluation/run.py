"""Bring a run folder up to date: play what is missing, score what has no verdict, and sum it all up."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from social_envs.core.errors import JudgeError
from social_envs.core.game import Game
from social_envs.core.outcome import Judge
from social_envs.core.policy import Policy
from social_envs.core.state import State
from social_envs.core.waiting import wait_for
from social_envs.evaluation import playing
from social_envs.evaluation.episode import Episode, TaskKey, finished_state, is_scored
from social_envs.evaluation.pool import Progress, work_through
from social_envs.evaluation.report import write_report
from social_envs.evaluation.run_info import RunInfo
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import Summary, summarise

log = logging.getLogger("social_envs")


@dataclass
class Run:
    folder: RunFolder  # locked by the caller
    info: RunInfo
    game: Game[Any]
    judge: Judge | None
    players: tuple[Policy, Policy] | None = None  # None when stored episodes are only judged
    again: bool = False  # whether the judge is asked even where a judge of its name has answered
    _info_saved: bool = field(default=False, init=False)

    def complete(self, keys: Iterable[TaskKey], concurrency: int, progress: Progress | None) -> Summary:
        stored, planned, done = self.folder.index(), sum(self.info.tasks.values()), count(1)
        if stored and self.players:
            log.warning("Resuming %s. Episodes that are scored there aren't played again.", self.folder.path)

        async def work(key: TaskKey) -> None:
            await self._do(key, stored.get(key))
            if progress:
                progress(next(done), planned)

        try:
            wait_for(work_through(keys, work, min(concurrency, planned)))
        except BaseException:
            if self._info_saved:  # a run that stops early still shows what it has
                scored = self._sum_up()["scored"]
                log.warning("Saved in %s, with %d of %d tasks scored.", self.folder.path, scored, planned)
            raise
        return self._sum_up()

    async def _do(self, key: TaskKey, stored: Episode | None) -> None:
        judging = self.info.settings.judging
        if stored and stored["finished"]:
            if self.again or not is_scored(stored, judging):
                state = finished_state(self.game, stored)
                episode = await playing.score(self.game, stored, state, self.judge, judging, self.again)
                if episode != stored:
                    self._store(episode)
        elif self.players:
            episode, state = await playing.play(self.game, key, *self.players, self.info.settings.seed)
            self._store(await self._score_new(episode, state) if episode["finished"] else episode)

    async def _score_new(self, episode: Episode, state: State[Any]) -> Episode:
        try:
            return await playing.score(self.game, episode, state, self.judge, self.info.settings.judging)
        except BaseException:  # the talk was paid for, so it is kept
            self._store(playing.failed(episode, JudgeError("The run stopped before the judge had answered.")))
            raise

    def _store(self, episode: Episode) -> None:
        if not self._info_saved:  # only now, so that a run which never gets going leaves the folder as it was
            self.folder.save_info(self.info)
            self._info_saved = True
        self.folder.append(episode)

    def _sum_up(self) -> Summary:
        summary = summarise(self.folder)
        self.folder.save_json("summary.json", summary)
        write_report([self.folder], [summary], self.folder.path / "report.html")
        return summary
