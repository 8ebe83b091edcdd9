"""Work through many jobs, a fixed number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from social_envs.core.waiting import together

T = TypeVar("T")


async def work_through(jobs: Iterable[T], work: Callable[[T], Awaitable[None]], concurrency: int) -> None:
    """Jobs are taken only as workers come free, so memory stays flat. The first error stops them all, and is raised."""
    waiting = iter(jobs)

    async def worker() -> None:
        for job in waiting:
            await work(job)
            await asyncio.sleep(0)  # work that never waits must still be interruptible

    await together(worker() for _ in range(concurrency))
