"""`eval` against the mock server, beside plain loops, Inspect and Sotopia.

Loading the scenarios, scoring, the log, the summary and the report are on our clock.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mock_server import completion
from stand_in_judge import indifferent_judge

import social_envs
from timing import plain_loops, twins
from timing.bench import Bench
from timing.clock import on_the_clock
from timing.comparison import Contenders, Row, side_by_side
from timing.messages import TURNS, fresh_talk
from timing.peers.inspect_settings import FLAGS
from timing.plain_loops import CONCURRENCY
from timing.rehearsal import DELAY, ENV, Rehearsal, rehearse, served
from timing.sotopia_tasks import sotopia_tasks

_INSPECT_TASK = Path(__file__).parent / "peers" / "with_inspect.py"


def rows(bench: Bench) -> Iterator[Row]:
    for name, partner in {"scripted": social_envs.agents.DEFAULT_PARTNER, "mock": bench.server.spec}.items():
        yield from _beside_plain_loops(bench, name, rehearse(bench, partner, bench.size(4, 1)))
    yield from _beside_inspect(bench, rehearse(bench))
    yield from _beside_sotopia(bench)


def inspect_eval(bench: Bench, rehearsal: Rehearsal, out: Path) -> None:
    task = f"{_INSPECT_TASK}@talks", "-T", f"file={rehearsal.file}"
    bench.peer_command("inspect")("eval", *task, f"--model-base-url={bench.server.url}", f"--log-dir={out}", *FLAGS)


def _evaluate(bench: Bench, id: str, options: dict[str, Any]) -> float:
    return bench.job(twins.call, "evaluate", [id], options | {"concurrency": CONCURRENCY, "out": bench.folder()})()


def _checked(
    bench: Bench, job: str, rehearsal: Rehearsal, ours: Callable[[], float], others: Contenders
) -> Iterator[Row]:
    check = partial(served, bench.server, rehearsal.requests)
    return side_by_side(bench, job, check(ours), {name: check(other) for name, other in others.items()}, rounds=2)


def _beside_plain_loops(bench: Bench, partner: str, rehearsal: Rehearsal) -> Iterator[Row]:
    loops = {
        "a default `AsyncOpenAI` loop": bench.job(plain_loops.with_openai, rehearsal.file, bench.server.url),
        "a bare aiohttp loop": bench.job(plain_loops.with_aiohttp, rehearsal.file, bench.server.url),
    }
    job = f"`evaluate`, {partner} partner, {rehearsal.episodes} episodes"
    ours = partial(_evaluate, bench, ENV, rehearsal.options)
    return _checked(bench, job, rehearsal, ours, loops)


def _beside_inspect(bench: Bench, rehearsal: Rehearsal) -> Iterator[Row]:
    theirs = bench.peer_job("inspect", "timing.peers.with_inspect:evaluate", rehearsal.file, bench.server.url, "logs")
    job = f"`evaluate`, scripted partner, {rehearsal.episodes} episodes"
    ours = partial(_evaluate, bench, ENV, rehearsal.options)
    yield from _checked(bench, job, rehearsal, ours, {"Inspect": theirs})

    flags = [f"--{name}={value}" for name, value in (rehearsal.options | {"concurrency": CONCURRENCY}).items()]
    ours = partial(on_the_clock, partial(bench.command, "eval", ENV, *flags))
    theirs = theirs and partial(on_the_clock, lambda: inspect_eval(bench, rehearsal, bench.folder()))
    job = f"`eval` command, {rehearsal.episodes} episodes"
    yield from _checked(bench, job, rehearsal, ours, {"`inspect eval`": theirs})


def _beside_sotopia(bench: Bench) -> Iterator[Row]:
    """Both make one request a turn. Sotopia rates both players in one request, and we make one for each."""
    server, judge, limit = bench.server, bench.judge_server, bench.size(25, 1)
    speech = completion(json.dumps({"action_type": "speak", "argument": fresh_talk(0)[0]}))
    ratings = json.loads(indifferent_judge({}))
    pairs = {name: [rating["reasoning"], rating["score"]] for name, rating in ratings.items()}
    options = {"agent": server.spec, "partner": "self", "judge": judge.spec, "limit": limit}

    def judged(verdict: object, measure: Callable[[], float]) -> float:
        judge.behave(delay=DELAY, keep=False, then=completion(json.dumps(verdict)))
        return measure()

    episodes = 2 * limit  # both seats
    peer = bench.peer_job(
        "sotopia", "timing.peers.with_sotopia:evaluate", sotopia_tasks(episodes), server.url, judge.url
    )
    ours = partial(judged, ratings, partial(_evaluate, bench, "sotopia/all", options))
    theirs = peer and partial(judged, {"evaluations": {"agent_1": pairs, "agent_2": pairs}}, peer)
    ours, theirs = (served(server, episodes * TURNS, measure, speech) for measure in (ours, theirs))
    job = f"`evaluate` on `sotopia/all`, {episodes} episodes"
    return side_by_side(bench, job, ours, {"Sotopia": theirs}, rounds=2)
