"""Runs: `evaluate` plays and scores every task, and `judge` scores a stored run again."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from itertools import count, product
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from social_envs import agents
from social_envs.agents.options import ModelOptions
from social_envs.core.errors import JudgeError, UsageError
from social_envs.core.game import Game
from social_envs.core.outcome import RULES, Judge
from social_envs.core.policy import Policy, name_of
from social_envs.core.registry import make_game, unversioned
from social_envs.core.state import AGENTS
from social_envs.core.waiting import wait_for
from social_envs.evaluation import playing
from social_envs.evaluation.episode import Episode, TaskKey, finished_state
from social_envs.evaluation.pool import work_through
from social_envs.evaluation.report import write_report
from social_envs.evaluation.settings import CONCURRENCY, SELF, Judging, Pace, Sampling, Settings, describe_differences
from social_envs.evaluation.store import RunFolder, RunInfo
from social_envs.evaluation.summary import Summary, is_scored, summarise
from social_envs.judges import load_judge

Spec = str | Policy
PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], object]  # called with the tasks done and planned

TIMEOUT, ATTEMPTS = ModelOptions.timeout, ModelOptions.attempts


def evaluate(
    id: str,
    agent: Spec = "scripted",
    partner: Spec = agents.DEFAULT_PARTNER,
    judge: Spec | Sequence[Spec] = RULES,
    *,
    split: str | None = None,
    scenarios: PathLike | None = None,
    limit: int | None = None,
    repeats: int = 1,
    resample: bool = False,
    max_turns: int = 20,
    reveal: bool = False,
    ratings: bool = False,
    temperature: float | None = None,
    max_tokens: int | None = None,
    extra: Mapping[str, Any] | None = None,
    partner_options: Mapping[str, Any] | None = None,
    judge_options: Mapping[str, Any] | None = None,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    attempts: int = ATTEMPTS,
    seed: int = 0,
    out: PathLike | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Play and score every task, resuming what `out` already holds. docs/evaluation.md explains the options."""
    split = split or ("all" if scenarios else "test")
    game = make_game(id, split=split, scenarios=scenarios, resample=resample, max_turns=max_turns, reveal=reveal)
    pace = Pace.of(concurrency=1 if "human" in (agent, partner) else concurrency, timeout=timeout, attempts=attempts)
    judging, judges = judging_of(judge, judge_options, ratings)
    settings = Settings.of(
        env=game.id,
        agent=name_of(agent),
        partner=name_of(partner),
        judging=judging,
        agent_options={"temperature": temperature, "max_tokens": max_tokens, "extra": extra or {}},
        partner_options=partner_options or {},
        split=split,
        scenarios=_digest([scenario.to_dict() for scenario in game.scenarios]),
        limit=limit,
        repeats=repeats,
        resample=resample,
        max_turns=max_turns,
        reveal=reveal,
        seed=seed,
    )
    if partner == SELF and settings.partner_options != Sampling():
        raise UsageError("In self-play the partner has the agent's options. Drop the partner's, or name its model.")
    tested = loader(settings.agent_options, pace)(agent)
    other = tested if partner == SELF else loader(settings.partner_options, pace)(partner)
    panel = load_judge(judges, loader(judging.options, pace), ratings)

    chosen = game.spread()[: settings.limit]
    seats = list(product(range(game.worlds), range(len(AGENTS))))
    families = Counter(scenario.family for scenario in chosen)
    tasks = {family: number * len(seats) * repeats for family, number in families.items()}
    keys = (TaskKey(s.id, *seat, repeat) for repeat in range(repeats) for s in chosen for seat in seats)

    named = all(isinstance(spec, str) for spec in (agent, partner, *judges))
    folder = RunFolder(out) if out else _default_folder(settings, may_resume=named)
    with folder.locked():
        if folder.started() and (differences := folder.info().settings.differences(settings)):
            listed = "; ".join(describe_differences(differences))
            raise UsageError(f"{folder.path} holds a run with other settings ({listed}). Choose another folder.")
        info = RunInfo(settings=settings, tasks=tasks, metrics=dict(game.metrics))
        return _Run(folder, info, game, panel, (tested, other)).complete(keys, pace, progress)


def judge(
    folder: PathLike,
    judge: Spec | Sequence[Spec] | None = None,
    *,
    ratings: bool = False,
    judge_options: Mapping[str, Any] | None = None,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    attempts: int = ATTEMPTS,
    progress: Progress | None = None,
) -> Summary:
    """Score a stored run with another judge, or finish with its own. Nothing is replayed; earlier verdicts are kept."""
    stored = RunFolder(folder)
    info, pace = stored.info(), Pace.of(concurrency=concurrency, timeout=timeout, attempts=attempts)
    if not judge:
        own = info.settings.judging
        judge, judge_options, ratings = own.judges, judge_options or own.options.model_dump(), ratings or own.ratings
    judging, judges = judging_of(judge, judge_options, ratings)
    panel = load_judge(judges, loader(judging.options, pace), ratings)
    info = info.model_copy(update={"settings": info.settings.model_copy(update={"judging": judging})})
    game = make_game(info.settings.env, max_turns=info.settings.max_turns, reveal=info.settings.reveal)
    with stored.locked():
        return _Run(stored, info, game, panel, None).complete(iter(stored.index()), pace, progress)


def diagnose(
    id: str, *specs: Any, max_turns: int = 20, out: PathLike | None = None, **options: Any
) -> dict[str, Summary]:
    """The 2x2 diagnostic: conditions hidden or revealed, with or without talk. Takes the arguments of `evaluate`."""
    summaries = {}
    for reveal, talk in product((False, True), (True, False)):
        cell = f"{'revealed' if reveal else 'hidden'}-{'talk' if talk else 'no-talk'}"
        options.update(reveal=reveal, max_turns=max_turns * talk, out=out and Path(out, cell))
        summaries[cell] = evaluate(id, *specs, **options)
    return summaries


def judging_of(
    judge: Spec | Sequence[Spec], options: Mapping[str, Any] | None, ratings: bool
) -> tuple[Judging, list[Spec]]:
    specs = [judge] if isinstance(judge, str) or callable(judge) else list(judge) or [RULES]
    return Judging.of(judges=[name_of(spec) for spec in specs], options=options or {}, ratings=ratings), specs


def loader(sampling: Sampling, pace: Pace) -> Callable[[Spec], Policy]:
    options = sampling.model_dump() | {"timeout": pace.timeout, "attempts": pace.attempts}
    return lambda spec: playing.guarded(agents.load(spec, **options), pace.timeout)


@dataclass
class _Run:
    folder: RunFolder
    info: RunInfo
    game: Game[Any]
    judge: Judge | None
    players: tuple[Policy, Policy] | None  # None when stored episodes are only judged
    saved: bool = False

    def complete(self, keys: Iterator[TaskKey], pace: Pace, progress: Progress | None) -> Summary:
        stored, planned, done = self.folder.index(), sum(self.info.tasks.values()), count(1)

        async def work(key: TaskKey) -> None:
            await self._do(key, self.folder.episode_at(stored[key]) if key in stored else None)
            if progress:
                progress(next(done), planned)

        try:
            wait_for(work_through(keys, work, min(pace.concurrency, planned)))
        finally:
            if self.folder.started():  # a run that stops early still shows what it has
                summary = summarise(self.folder)
                self.folder.save_json("summary.json", summary)
                write_report([self.folder], [summary], self.folder.path / "report.html")
        return summary

    async def _do(self, key: TaskKey, episode: Episode | None) -> None:
        judging = self.info.settings.judging
        if episode and is_scored(episode, judging):
            return
        if episode and episode["finished"]:
            state = finished_state(self.game, episode)
        elif self.players:
            episode, state = await playing.play(self.game, key, *self.players, self.info.settings.seed)
        else:
            return
        if episode["finished"]:
            with self._keeping(episode):
                episode = await playing.score(self.game, episode, state, self.judge, judging)
        self._store(episode)

    @contextmanager
    def _keeping(self, episode: Episode) -> Iterator[None]:
        """If the run stops while the judge is out, the talk that was paid for isn't lost."""
        try:
            yield
        except BaseException:
            if "judging" not in episode and not episode["error"]:
                self._store(playing.failed(episode, JudgeError("The run stopped before the judge had answered.")))
            raise

    def _store(self, episode: Episode) -> None:
        if not self.saved:  # only now, so that a run which never gets going leaves the folder as it was
            self.folder.save_info(self.info)
            self.saved = True
        self.folder.append(episode)


def _digest(value: object) -> str:
    return sha256(to_json(value)).hexdigest()[:12]


def _default_folder(settings: Settings, may_resume: bool) -> RunFolder:
    """An unfinished run with these settings, or else a new folder: the model behind a name may have changed."""
    stem = re.sub(r"[^A-Za-z0-9.]+", "-", f"{unversioned(settings.env)}-{settings.agent.partition('@')[0][-40:]}")
    for number in count(1):
        folder = RunFolder(Path("runs", f"{stem}-{_digest(settings)[:6]}-{number}"))
        if not folder.started() or (
            may_resume and folder.info().settings == settings and summarise(folder)["unscored"]
        ):
            break
    return folder
