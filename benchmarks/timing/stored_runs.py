"""The commands that read files, each as a command with its start-up and as its Python twin.

A twin stands beside parsing the same files or making the same requests, and a command beside a peer's or its twin.
"""

import json
import shutil
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mock_server import completion

import social_envs
from timing import plain_loops, twins
from timing.bench import Bench
from timing.clock import on_the_clock
from timing.comparison import OURS, Contenders, Row, best
from timing.evaluation import inspect_eval
from timing.plain_loops import CONCURRENCY
from timing.rehearsal import ENV, bodies, rehearse, saved, served
from timing.scenario_file import write_scenarios

_TWIN = "its Python twin"


def rows(bench: Bench) -> Iterator[Row]:
    rehearsal = rehearse(bench)
    run, count, logs = rehearsal.run, f"{rehearsal.episodes} episodes", bench.folder()
    if inspect := bench.peer_command("inspect"):
        inspect_eval(bench, rehearsal, logs)

    def scored_again(*flags: str) -> Callable[[], float] | None:
        flags = *flags, "--action=overwrite", "--output-file=scored.eval", "--display=none"
        return inspect and partial(on_the_clock, lambda: inspect("score", *logs.glob("*.eval"), *flags))

    peers = {"`inspect score`, `includes`": scored_again("--scorer=includes")}
    yield from _both_ways(bench, f"by the rules, {count}", "judge", [run], {}, peers)

    graded = scored_again("--scorer=model_graded_qa", "-S", "include_history=true")
    peers = {
        "`inspect score`, `model_graded_qa`": served(bench.server, rehearsal.episodes, graded, completion("GRADE: C"))
    }
    yield from _both_ways(
        bench, f"by a model, {count}", "judge", [run], {"judge": bench.server.spec}, peers, {"violations": []}
    )

    marks = {"scores": {"politeness": {"reasoning": "It is civil.", "score": 7}}}
    (rubric := bench.folder() / "rubric.toml").write_text(
        'kind = "rating"\n[dimensions.politeness]\ndescription = "is civil"\n'
    )
    options = {"labeller": bench.server.spec, "rubric": str(rubric)}
    yield from _both_ways(bench, f"by a model, {count}", "label", [run], options, {}, marks)
    yield from _both_ways(
        bench, f"by the verifier, {count}", "label", [run], {"rubric": "verified", "probe": "scripted"}
    )

    bundle = "view", "bundle", f"--log-dir={logs}", "--output-dir=viewer"
    peers = {"`inspect view bundle`": inspect and partial(on_the_clock, lambda: inspect(*bundle))}
    yield from _both_ways(bench, f"of {count}", "report", [run], {}, peers)

    social_envs.evaluate(ENV, "parrot", limit=rehearsal.options["limit"], out=(other := bench.folder()))
    yield from _both_ways(bench, f"of twice {count}", "compare", [run, other], {})

    number = bench.size(180, 1)
    yield from _both_ways(bench, f"of {number} scenarios", "validate", [write_scenarios(bench.folder(), number)], {})


def _both_ways(
    bench: Bench,
    subject: str,
    name: str,
    paths: list[Path],
    options: dict[str, Any],
    peers: Contenders | None = None,
    answer: object = None,
) -> Iterator[Row]:
    """A job with an `answer` asks the mock server, which always gives that one."""

    def copies() -> list[Path]:
        return [shutil.copytree(path, bench.folder() / "run") if path.is_dir() else path for path in paths]

    def twin() -> float:
        return bench.job(twins.call, name, copies(), options)()

    def command() -> float:
        flags = [f"--{option}={value}" for option, value in options.items()]
        return on_the_clock(partial(bench.command, name, *copies(), *flags))

    baseline = {"only parsing its files": partial(on_the_clock, partial(_parse, paths))}
    if answer:
        server, canned, options = bench.server, completion(json.dumps(answer)), options | {"concurrency": CONCURRENCY}
        server.behave(then=canned)
        getattr(social_envs, name)(*copies(), **options)
        requests = [[body] for body in bodies(server)]
        loop = bench.job(plain_loops.with_openai, saved(bench, requests), server.url)
        twin, command, loop = (served(server, len(requests), measure, canned) for measure in (twin, command, loop))
        baseline = {"a default `AsyncOpenAI` loop": loop}
    seconds = best(bench, {_TWIN: twin, **baseline, OURS: command, **(peers or {})}, rounds=2)
    yield from (Row(f"`{name}()` {subject}", seconds[_TWIN], other, seconds[other]) for other in baseline)
    yield from (Row(f"`{name}` command {subject}", seconds[OURS], other, seconds[other]) for other in peers or [_TWIN])


def _parse(paths: list[Path]) -> None:
    for path in paths:
        twins.episodes_of(path) if path.is_dir() else tomllib.loads(path.read_text(encoding="utf-8"))
