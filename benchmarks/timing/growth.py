"""The second table: CPU time and peak memory at the usual size, and with ten times as much of one thing."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from timing import growing_jobs as jobs
from timing.bench import Bench
from timing.clock import Figures
from timing.comparison import duration, least
from timing.growing_jobs import SMALLEST, Size
from timing.scenario_file import write_scenarios

HEADERS = "Job", "Grows in", "Time", "At ten times", "Factor", "Peak memory", "At ten times", "Factor of its rise"
FACTOR = 10
TOO_FAST = 13  # a factor that noise doesn't explain
LEAST_RISE = 5.0  # MB: a smaller rise is mostly met from memory that the process had freed

_RUN, _TALKS = Size(scenarios=60, turns=6), Size(scenarios=3)
_RUN_JOBS = ["evaluate", "judge", "label", "report", "compare"]
_GAMES = ["hico/all", "casino/negotiation", "multiwoz/recommendation", "sotopia/all"]
_PLAN = [  # what grows, from which size, in which jobs
    ("tasks", _RUN, _RUN_JOBS),
    ("scenarios", _RUN, ["validate", "make", "evaluate", "report"]),
    ("turns", _TALKS, [*_GAMES, "make_single", "ProbeShaping", "DenseReward", *_RUN_JOBS]),
    ("characters", _TALKS, [*_GAMES, "make_single", *_RUN_JOBS]),
]


class Growth(NamedTuple):
    job: str
    grows: str
    usual: Figures
    large: Figures

    def factor(self, figure: str, floor: float = 0.0) -> float:
        return max(floor, self.large[figure]) / max(floor, self.usual[figure])

    def cells(self) -> list[str]:
        both = self.usual, self.large
        times, peaks = [duration(one["seconds"]) for one in both], [f"{one['peak']:.0f} MB" for one in both]
        time, rise = _marked(self.factor("seconds")), _marked(self.factor("rise", LEAST_RISE))
        return [f"`{self.job}`", self.grows, *times, time, *peaks, rise]


def rows(bench: Bench) -> Iterator[Growth]:
    write_scenarios(warm_up := bench.folder(), SMALLEST.scenarios)

    @cache
    def inputs(size: Size) -> Path:
        write_scenarios(folder := bench.folder(), size.scenarios)
        return folder

    @cache
    def measure(job: str, size: Size, round: int) -> Figures:
        return bench.job(jobs.measure, job, size, inputs(size), warm_up)()

    for dimension, usual, names in _PLAN:
        usual = bench.size(usual, SMALLEST)
        field = "repeats" if dimension == "tasks" else dimension
        large = usual._replace(**{field: bench.size(FACTOR, 2) * getattr(usual, field)})
        grows = f"{dimension}, {getattr(usual, dimension):,} → {getattr(large, dimension):,}"
        for job in names:
            for rounds in (1, 2):  # a second one only before a time is marked
                figures = (least([measure(job, size, n) for n in range(rounds)]) for size in (usual, large))
                if (row := Growth(job, grows, *figures)).factor("seconds") <= TOO_FAST:
                    break
            yield row


def _marked(factor: float) -> str:
    return f"**{factor:.1f}×, faster than the job**" if factor > TOO_FAST else f"{factor:.1f}×"
