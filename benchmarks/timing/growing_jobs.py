"""The jobs of the growth table. Each is made ready off the clock, and returns the work to be timed."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from tempfile import mkdtemp
from typing import Any, NamedTuple

import social_envs
from social_envs.wrappers import DenseReward, ProbeShaping
from timing.clock import Figures, of_cpu
from timing.messages import TURNS, fresh_message, fresh_talk
from timing.text_envs import DECLINE, finish, make, say
from timing.twins import check
from timing.wrappers import play_alone

Work = Callable[[], object]

_STATUS = Path("/proc/self/status")


class Size(NamedTuple):
    scenarios: int
    repeats: int = 1
    turns: int = TURNS
    characters: int = 200

    @property
    def tasks(self) -> int:
        return 4 * self.scenarios * self.repeats


SMALLEST = Size(scenarios=1, turns=2)


def measure(job: str, size: list[int], inputs: str, warm_up: str) -> Figures:
    """CPU seconds, and in MB the process's peak memory and its rise during the work."""
    prepare = _JOBS.get(job) or partial(_episodes, partial(make, job))
    prepare(SMALLEST, Path(warm_up))()  # imports and first calls cost the same at any size, and would hide the growth
    work = prepare(Size(*size), Path(inputs))
    before = _megabytes("VmRSS")
    seconds = of_cpu(lambda: check(work()))
    return {"seconds": seconds, "peak": _megabytes("VmHWM"), "rise": _megabytes("VmHWM") - before}


def _megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", _STATUS.read_text())[1]) / 1024


def _chatter(size: Size) -> Callable[[dict[str, Any]], str]:
    """A player who talks until the turn limit, and never says the same thing twice."""
    return lambda seen: fresh_message(size.characters, Random(seen["seed"])) if seen["phase"] == "talk" else DECLINE


def _episodes(make_env: Callable[..., Any], size: Size, _: Path) -> Work:
    env = make_env(max_turns=size.turns)

    def play() -> None:
        for seed in range(size.tasks):
            *talk, last = fresh_talk(seed, size.characters, turns=size.turns)
            env.reset(seed=seed)
            say(env, talk)
            finish(env, last)

    return play


def _make_single(size: Size, _: Path) -> Work:
    """The scripted partner reads each turn, but its replies are dropped, or it would end the talk."""
    scripted, chatter = social_envs.agents.load("scripted:reticent"), _chatter(size)
    env = social_envs.make_single("hico/all", lambda seen: (scripted(seen), chatter(seen))[1], max_turns=size.turns)
    return partial(play_alone, env, chatter, size.tasks)


def _wrapped(wrap: Callable[[Any, Size], Any], size: Size, inputs: Path) -> Work:
    return _episodes(lambda **options: wrap(make("hico/all", **options), size), size, inputs)


def _evaluate(size: Size, inputs: Path) -> Work:
    """It leaves its run for the jobs that follow it, which read it in processes that have never seen its messages."""
    shutil.rmtree(inputs / "run", ignore_errors=True)
    options = {"scenarios": inputs / "scenarios.toml", "repeats": size.repeats, "max_turns": size.turns}
    return partial(social_envs.evaluate, "hico/all", _chatter(size), _chatter(size), **options, out=inputs / "run")


def _on_a_copy(work: Callable[[Path], object], _: Size, inputs: Path) -> Work:
    return partial(work, shutil.copytree(inputs / "run", Path(mkdtemp(dir=inputs), "run")))


_JOBS: dict[str, Callable[[Size, Path], Work]] = {
    "make": lambda _, inputs: partial(social_envs.make, "hico/all", scenarios=inputs / "scenarios.toml"),
    "validate": lambda _, inputs: partial(social_envs.validate, inputs / "scenarios.toml"),
    "make_single": _make_single,
    "ProbeShaping": partial(_wrapped, lambda env, size: ProbeShaping(env, _chatter(size), _chatter(size))),
    "DenseReward": partial(_wrapped, lambda env, _: DenseReward(env, lambda seen, said: len(said))),
    "evaluate": _evaluate,
    "judge": partial(_on_a_copy, lambda run: social_envs.judge(run)),
    "label": partial(_on_a_copy, lambda run: social_envs.label(run, rubric="verified", probe="scripted")),
    "report": partial(_on_a_copy, lambda run: social_envs.report(run)),
    "compare": partial(_on_a_copy, lambda run: social_envs.compare(run, run)),
}
