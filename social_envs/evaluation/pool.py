"""Work through many jobs, a fixed number at a time."""

import asyncio
import gc
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from social_envs.core.waiting import together

T = TypeVar("T")
Progress = Callable[[int, int], object]  # called with the jobs done and planned

_OBJECTS_A_JOB = 200  # about as many as a job holds while it waits for a server
_collector = threading.Lock()  # of runs that overlap, only one sets its pace, or the last would restore the wrong one


async def work_through(jobs: Iterable[T], work: Callable[[T], Awaitable[None]], concurrency: int) -> None:
    """Jobs are taken only as workers come free, so memory stays flat. The first error stops them all, and is raised."""
    waiting = iter(jobs)

    async def worker() -> None:
        for job in waiting:
            await work(job)
            await asyncio.sleep(0)  # work that never waits must still be interruptible

    with _fewer_collections(concurrency):
        await together(worker() for _ in range(concurrency))


@contextmanager
def _fewer_collections(concurrency: int) -> Iterator[None]:
    """At its usual pace the garbage collector spends a fifth of a run on looking at the jobs in flight."""
    usual, wanted = gc.get_threshold(), concurrency * _OBJECTS_A_JOB
    if not (0 < usual[0] < wanted and _collector.acquire(blocking=False)):
        yield
        return
    gc.set_threshold(wanted)
    try:
        yield
    finally:
        if gc.get_threshold()[0] == wanted:  # or else the user has set another meanwhile
            gc.set_threshold(*usual)
        _collector.release()
