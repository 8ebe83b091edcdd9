"""Stopwatches. The peers use them too, so they need only the standard library."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Figures = dict[str, float]


def on_the_clock(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def of_cpu(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def to_run(program: str) -> float:
    return on_the_clock(lambda: exec(program))


class Stopwatch:
    """Adds up CPU time under several names."""

    def __init__(self) -> None:
        self._seconds: Counter[str] = Counter()
        self._units: Counter[str] = Counter()

    @contextmanager
    def timing(self, name: str, units: int = 1) -> Iterator[None]:
        start = time.process_time()
        yield
        self._seconds[name] += time.process_time() - start
        self._units[name] += units

    def per_unit(self) -> Figures:
        return {name: seconds / self._units[name] for name, seconds in self._seconds.items()}
