"""What a policy is, and how to call one from plain or async code."""

import asyncio
import inspect
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from typing import Self, TypedDict, TypeVar

T = TypeVar("T")


class Message(TypedDict):
    role: str
    content: str


class Said(TypedDict):
    agent: str
    text: str


class Observation(TypedDict):
    messages: list[Message]
    phase: str
    schema: str
    facts: str
    turns: list[Said]
    seed: int


Policy = Callable[[Observation], str | Awaitable[str]]


class Reply(str):
    """A policy's text, with what the model behind it reported."""

    finish_reason: str | None  # "length" when the token limit cut it off
    usage: Mapping[str, int]  # prompt_tokens, completion_tokens
    token_ids: Sequence[int] | None
    logprobs: Sequence[float] | None

    def __new__(
        cls,
        text: str = "",
        *,
        finish_reason: str | None = None,
        usage: Mapping[str, int] | None = None,
        token_ids: Sequence[int] | None = None,
        logprobs: Sequence[float] | None = None,
    ) -> Self:
        reply = super().__new__(cls, text)
        reply.finish_reason, reply.usage = finish_reason, usage or {}
        reply.token_ids, reply.logprobs = token_ids, logprobs
        return reply


class InstantPolicy(ABC):
    """A policy that never waits for anything, so async callers need no thread for it."""

    @abstractmethod
    def __call__(self, observation: Observation) -> str: ...


class AsyncPolicy(ABC):
    """A policy that is async inside, and can be called plainly all the same."""

    @abstractmethod
    async def reply(self, observation: Observation) -> str: ...

    def __call__(self, observation: Observation) -> str:
        return wait_for(self.reply(observation))


async def ask(policy: Policy, observation: Observation) -> str:
    """Call any policy without blocking the event loop."""
    if isinstance(policy, InstantPolicy):
        return policy(observation)
    if isinstance(policy, AsyncPolicy):
        return await policy.reply(observation)
    if inspect.iscoroutinefunction(policy):
        answer: str | Awaitable[str] = policy(observation)
    else:
        answer = await asyncio.to_thread(policy, observation)
    return await answer if inspect.isawaitable(answer) else answer


def wait_for(result: T | Awaitable[T]) -> T:
    """The value of a result that may be awaitable. Works inside a running event loop too, as in a notebook."""
    if not inspect.isawaitable(result):
        return result

    async def awaited() -> T:
        return await result

    future = asyncio.run_coroutine_threadsafe(awaited(), _background_loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C, the work stops too


@cache
def _background_loop(process: int) -> asyncio.AbstractEventLoop:
    """One lasting loop keeps connections open between calls. A forked process has no threads, so it gets its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="social-envs", daemon=True).start()
    return loop
