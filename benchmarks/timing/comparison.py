"""The first table: each of our figures beside a peer's or a baseline's."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from timing.bench import Bench

Contenders = Mapping[str, Callable[[], Any] | None]  # each gives its seconds, or several by name; None isn't installed

OURS = "ours"
HEADERS = "Job", "Ours", "Beside", "Theirs", "Ours is"


class Row(NamedTuple):
    job: str
    ours: float
    other: str
    theirs: float | None

    def cells(self) -> list[str]:
        if self.theirs is None:
            return [self.job, duration(self.ours), self.other, "not installed", ""]
        return [self.job, duration(self.ours), self.other, duration(self.theirs), _verdict(self.theirs / self.ours)]


def _verdict(speed_up: float) -> str:
    factor = max(speed_up, 1 / speed_up)
    if factor < 1.05:
        return "level"
    times = f"{factor:.1f}×" if factor < 100 else f"{factor:,.0f}×"
    return f"{times} as fast" if speed_up > 1 else f"**{times} as slow**"


def duration(seconds: float) -> str:
    unit, scale = next(((u, s) for u, s in (("s", 1), ("ms", 1e3)) if seconds * s >= 1), ("µs", 1e6))
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def best(bench: Bench, contenders: Contenders, rounds: int = 3) -> dict[str, Any]:
    """The contenders take turns, so that a slow spell of the machine hits them all, and each keeps its best round."""
    results: dict[str, list[Any]] = {name: [] for name, measure in contenders.items() if measure}
    for _ in range(bench.size(rounds, 1)):
        for name, measured in results.items():
            measured.append(contenders[name]())
    return {name: least(results[name]) if name in results else None for name in contenders}


def side_by_side(
    bench: Bench, job: str, ours: Callable[[], float], others: Contenders, units: int = 1, rounds: int = 3
) -> Iterator[Row]:
    seconds = best(bench, {OURS: ours, **others}, rounds)
    for name in others:
        yield Row(job, seconds[OURS] / units, name, seconds[name] and seconds[name] / units)


def least(rounds: list[Any]) -> Any:
    if isinstance(rounds[0], dict):
        return {name: min(figures[name] for figures in rounds) for name in rounds[0]}
    return min(rounds)
