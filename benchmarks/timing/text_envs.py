"""`make`, reset, step and whole scored episodes of each id, beside TextArena's SimpleNegotiation and Sotopia's env.

A step is one observation and one action. Talk without offers is TextArena's cheapest case.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from stand_in_judge import indifferent_judge

import social_envs
from timing.bench import Bench
from timing.clock import Figures, Stopwatch
from timing.comparison import OURS, Row, best
from timing.messages import TURNS, fresh_talk
from timing.sotopia_tasks import sotopia_tasks

DECLINE = '{"kind": "decline", "terms": null}'
_TEXTARENA = "timing.peers.with_textarena:play"
_WITH_TALK = "TextArena, with one wrapper that shows the talk"
_SCORED_EVERY = 10  # scoring reads all the messages, which takes far longer than stepping
_JOBS = {"make": "first `make`", "reset": "reset", "step": "step", "episode": "scored episode"}


def make(id: str, **options: Any) -> Any:
    return social_envs.make(id, **options, **({"judge": indifferent_judge} if id.startswith("sotopia") else {}))


def say(env: Any, talk: Sequence[str]) -> None:
    for message in talk:
        env.last()
        env.step(message)


def finish(env: Any, last_message: str) -> None:
    say(env, [last_message])
    while not env.last()[2]:
        env.step(DECLINE)


def play(id: str, episodes: int, characters: int = 100, offers: bool = False) -> Figures:
    watch = Stopwatch()
    with watch.timing("make"):
        env = make(id, max_turns=TURNS)
    for seed in range(episodes):
        *talk, last = fresh_talk(seed, characters, offers)
        with watch.timing("reset"):
            env.reset(seed=seed)
        with watch.timing("step", len(talk)):
            say(env, talk)
        if seed % _SCORED_EVERY == 0:
            with watch.timing("end" if seed else "first end"):  # the first one loads the reader
                finish(env, last)
    return watch.per_unit()


def rows(bench: Bench) -> Iterator[Row]:
    episodes = bench.size(300, _SCORED_EVERY + 1)
    yield from _each_id(bench, episodes)
    for characters, offers in bench.size([(100, True), (800, True), (800, False)], [(100, True)]):
        ours = bench.job(play, "hico/all", episodes, characters, offers)
        times = best(bench, {OURS: ours, "peer": bench.peer_job("textarena", _TEXTARENA, episodes, characters, offers)})
        subject = f"`hico/all`, {characters} characters{', offers' * offers}"
        yield from _beside(subject, times[OURS], "TextArena", times["peer"], ["step", "episode"])


def _each_id(bench: Bench, episodes: int) -> Iterator[Row]:
    ids = [id.removesuffix("-v0") for id in social_envs.ids()]
    peers = {
        "TextArena": bench.peer_job("textarena", _TEXTARENA, episodes),
        _WITH_TALK: bench.peer_job("textarena", _TEXTARENA, episodes, 100, False, True),
        "Sotopia": bench.peer_job("sotopia", "timing.peers.with_sotopia:play", sotopia_tasks(bench.size(25, 1))),
    }
    times = best(bench, {id: bench.job(play, id, episodes) for id in ids} | peers)
    for id in ids:
        if id.startswith("sotopia"):  # only a model can score it, which the section on eval times
            yield from _beside(f"`{id}`", times[id], "Sotopia", times["Sotopia"], ["make", "reset", "step"])
        else:
            yield from _beside(f"`{id}`", times[id], "TextArena", times["TextArena"], list(_JOBS))
    yield from _beside("`hico/all`", times["hico/all"], _WITH_TALK, times[_WITH_TALK], ["step"])


def _beside(subject: str, ours: Figures, peer: str, theirs: Figures | None, jobs: list[str]) -> Iterator[Row]:
    for job in jobs:
        yield Row(f"{subject}: {_JOBS[job]}", _seconds(ours, job), peer, theirs and _seconds(theirs, job))


def _seconds(figures: Figures, job: str) -> float:
    return figures["reset"] + (TURNS - 1) * figures["step"] + figures["end"] if job == "episode" else figures[job]
