"""Bridges between plain and async code."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar, overload

from social_envs.core.errors import UsageError

T = TypeVar("T")

GRACE = 2.0  # seconds that interrupted work gets to save what it has
_THREAD = "social-envs"


@overload
def wait_for(result: Awaitable[T]) -> T: ...
@overload
def wait_for(result: T | Awaitable[T]) -> T: ...
def wait_for(result: Any) -> Any:
    """The value of a result that may be awaitable. Works inside a running event loop too, as in a notebook."""
    if not inspect.isawaitable(result):
        return result
    if threading.current_thread().name == _THREAD:
        if inspect.iscoroutine(result):
            result.close()
        raise UsageError(
            "An async policy made a plain call to a model, which would wait for ever. "
            "Write `await model.reply(observation)`, or make the policy a plain function."
        )
    ended = threading.Event()

    async def work() -> Any:
        try:
            return await result
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(work(), _shared_loop(os.getpid()))
    try:
        return future.result()
    finally:
        if future.cancel():  # after Ctrl-C, the work stops too
            ended.wait(GRACE)


async def awaited(result: T | Awaitable[T]) -> T:
    return await result if inspect.isawaitable(result) else result


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The results of jobs run side by side. The first error stops them all, and is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


async def on_shared_loop(work: Coroutine[Any, Any, T]) -> T:
    """Run work that uses lasting connections, which belong to one event loop."""
    loop = _shared_loop(os.getpid())
    if asyncio.get_running_loop() is loop:
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


async def in_thread(call: Callable[[], T]) -> T:
    """Unlike asyncio's pool, this caps no concurrency, and a call that hangs can't keep the process alive."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:  # neither SystemExit nor StopIteration may reach the event loop
            is_safe = isinstance(error, Exception) and not isinstance(error, StopIteration)
            future.set_exception(error if is_safe else RuntimeError(repr(error)))

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


@cache
def _shared_loop(process: int) -> asyncio.AbstractEventLoop:
    """A forked process has no threads, so each process gets its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_THREAD, daemon=True).start()
    return loop
