"""Runs: `evaluate` plays and scores every task, and `judge` scores a stored run again."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from social_envs import agents
from social_envs.agents.fingerprints import digest
from social_envs.core.errors import UsageError
from social_envs.core.game import Game, PairedGame
from social_envs.core.outcome import RULES
from social_envs.core.policy import name_of
from social_envs.core.registry import make_game
from social_envs.evaluation.default_folder import default_folder, is_unfinished
from social_envs.evaluation.episode import tested_roles, variants
from social_envs.evaluation.labels import overlap_warning
from social_envs.evaluation.lineup import Spec, listed, load_panel, load_player
from social_envs.evaluation.measures import scales_of
from social_envs.evaluation.overlap import trained_on
from social_envs.evaluation.pool import Progress
from social_envs.evaluation.run import Run
from social_envs.evaluation.run_info import RunInfo
from social_envs.evaluation.settings import (
    ATTEMPTS,
    CONCURRENCY,
    SELF,
    TIMEOUT,
    Pace,
    Sampling,
    Settings,
    describe_differences,
)
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import Summary
from social_envs.factory import check_player
from social_envs.judges import require_judge

PathLike = str | os.PathLike[str]

log = logging.getLogger("social_envs")

_DIAGNOSTIC = {  # each run's `reveal`, and whether there is a talk
    "hidden-talk": (False, True),
    "hidden-no-talk": (False, False),
    "revealed-talk": (True, True),
    "revealed-no-talk": (True, False),
}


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
    require_judge(game, listed(judge))
    for player in (agent, partner):
        check_player(game, player)
    pace = Pace.of(concurrency=1 if "human" in (agent, partner) else concurrency, timeout=timeout, attempts=attempts)
    settings = Settings.of(
        env=game.id,
        agent=name_of(agents.spec_of(agent)),
        partner=name_of(agents.spec_of(partner)),
        agent_options={"temperature": temperature, "max_tokens": max_tokens, "extra": extra or {}},
        partner_options=partner_options or {},
        split=split,
        scenarios=digest([scenario.to_dict() for scenario in game.scenarios]),
        limit=limit,
        repeats=repeats,
        resample=resample,
        max_turns=max_turns,
        reveal=reveal,
        seed=seed,
    )
    if partner == SELF and settings.partner_options != Sampling():
        raise UsageError("In self-play the partner has the agent's options. Drop the partner's, or name its model.")
    tested = load_player(agent, settings.agent_options, pace)
    other = tested if partner == SELF else load_player(partner, settings.partner_options, pace)
    judging, panel = load_panel(judge, judge_options, ratings, pace, game)
    loaded = {"judging": judging, "agent_options": tested.options, "agent_fingerprint": tested.fingerprint}
    if partner != SELF:
        loaded |= {"partner_options": other.options, "partner_fingerprint": other.fingerprint}
    settings = settings.model_copy(update=loaded)

    info = _plan(game, settings)
    if info.trained_on:
        log.warning(overlap_warning(info.trained_on))

    def resumes(path: Path) -> bool:
        may_resume = _names_say_all(agent, partner, *listed(judge)) and is_unfinished(path)
        return may_resume and not RunFolder(path).info().settings.differences(settings)

    with _folder(out, game.id, settings.agent, settings, resumes) as folder:
        if folder.started():
            info = _resumed(folder, info)
        run = Run(folder, info, game, panel, (tested.policy, other.policy))
        return run.complete(info.task_keys(), pace.concurrency, progress)


def judge(
    folder: PathLike,
    judge: Spec | Sequence[Spec] | None = None,
    *,
    again: bool = False,
    ratings: bool = False,
    judge_options: Mapping[str, Any] | None = None,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    attempts: int = ATTEMPTS,
    progress: Progress | None = None,
) -> Summary:
    """Score a stored run with another judge, or with its own. Nothing is replayed, and earlier verdicts are kept.

    A model that has scored an episode isn't asked about it `again`. The rules and Python callables always are.
    """
    stored = RunFolder(folder)
    info, pace = stored.info(), Pace.of(concurrency=concurrency, timeout=timeout, attempts=attempts)
    played = info.settings
    game = make_game(played.env, split=played.split, max_turns=played.max_turns, reveal=played.reveal)
    if not judge:
        own = played.judging
        if any("#" in name for name in own.judges):  # a folder may be someone else's, and mustn't pick the key
            raise UsageError(f"The judge of {folder} is sent a key. Name it yourself: --judge {' '.join(own.judges)}")
        judge, ratings = own.judges, ratings or own.ratings
        judge_options = {**own.options.model_dump(), **(judge_options or {})}
    judging, panel = load_panel(judge, judge_options, ratings, pace, game)
    again = again or panel is None or any(name.startswith("py:") for name in judging.judges)
    info = info.model_copy(update={"settings": played.model_copy(update={"judging": judging})})
    with stored.locked():
        return Run(stored, info, game, panel, again=again).complete(stored.index(), pace.concurrency, progress)


def diagnose(
    id: str,
    agent: Spec = "scripted",
    partner: Spec = agents.DEFAULT_PARTNER,
    judge: Spec | Sequence[Spec] = RULES,
    *,
    max_turns: int = 20,
    out: PathLike | None = None,
    **options: Any,
) -> dict[str, Summary]:
    """The 2x2 diagnostic: conditions hidden or revealed, with or without talk. Takes the arguments of `evaluate`."""
    if options.pop("reveal", False) or max_turns == 0:
        raise UsageError("The diagnostic plays with and without talk and open cards. Drop reveal, and max_turns 0.")
    make_game(id, reveal=True, max_turns=0)  # a game that lacks the last run refuses before the first is paid for
    specs = agent, partner, *listed(judge)
    decisive = {name: value for name, value in options.items() if name not in (*Pace.model_fields, "progress")}
    command = "diagnose", list(map(name_of, specs)), max_turns, sorted(decisive.items())

    def resumes(path: Path) -> bool:
        return _names_say_all(*specs) and any(is_unfinished(path / cell) for cell in _DIAGNOSTIC)

    with _folder(out, id, name_of(agent), command, resumes) as folder:
        return {
            cell: evaluate(
                id, agent, partner, judge, reveal=reveal, max_turns=max_turns * talk, out=folder.path / cell, **options
            )
            for cell, (reveal, talk) in _DIAGNOSTIC.items()
        }


def _plan(game: Game[Any], settings: Settings) -> RunInfo:
    families = {scenario.id: scenario.family for scenario in game.spread()[: settings.limit]}
    return RunInfo.of(
        id=digest(settings.model_dump(exclude={"judging"})),
        settings=settings,
        metrics=dict(game.metrics),
        scales=scales_of(game),
        worlds=game.worlds,
        paired=isinstance(game, PairedGame),
        roles=tested_roles(game),
        plays=settings.repeats * (variants(game) or 1),
        scenarios=families,
        trained_on=trained_on(settings.agent, game.id, families),
    )


def _resumed(folder: RunFolder, info: RunInfo) -> RunInfo:
    """The plan as the folder's own. All else in run.json follows from the settings, and so is mended from them."""
    stored = folder.info()
    if changes := stored.settings.differences(info.settings):
        named = "; ".join(describe_differences(changes))
        only_judging = all(name.startswith("judging.") for name in changes)
        way_out = "Change its judge with `social-envs judge`" if only_judging else "Choose another folder"
        raise UsageError(f"{folder.path} holds a run with other settings ({named}). {way_out}.")
    if (info := info.model_copy(update={"id": stored.id, "versions": stored.versions})) != stored:
        folder.save_info(info)
    return info


def _names_say_all(*specs: Spec) -> bool:
    """Local code and weights change under the same name, so only a folder that the user names resumes their runs."""
    return all(isinstance(s, str) and (":" not in s or s.startswith(("scripted:", "openai:"))) for s in specs)


def _folder(
    out: PathLike | None, env: str, agent: str, command: object, resumes: Callable[[Path], bool]
) -> AbstractContextManager[RunFolder]:
    return RunFolder(out).locked() if out else default_folder(env, agent, digest(command), resumes)
