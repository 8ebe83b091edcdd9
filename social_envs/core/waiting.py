"""Bridges between plain and async code."""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar, overload

T = TypeVar("T")


@overload
def wait_for(result: Awaitable[T]) -> T: ...
@overload
def wait_for(result: T | Awaitable[T]) -> T: ...
def wait_for(result: Any) -> Any:
    """The value of a result that may be awaitable. Works inside a running event loop too, as in a notebook."""
    if not inspect.isawaitable(result):
        return result
    future = asyncio.run_coroutine_threadsafe(awaited(result), _shared_loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C, the work stops too


async def awaited(result: T | Awaitable[T]) -> T:
    return await result if inspect.isawaitable(result) else result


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
    threading.Thread(target=loop.run_forever, name="social-envs", daemon=True).start()
    return loop
