"""What a policy is, and how to call one from plain or async code."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Self, TypedDict

from social_envs.core.waiting import awaited, in_thread, wait_for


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


class NamedPolicy(AsyncPolicy):
    """A policy that remembers the spec it was loaded from, if any."""

    spec: str | None = None


def name_of(spec: str | Policy) -> str:
    """How results name a policy, which may have been given as a callable."""
    if isinstance(spec, str):
        return spec
    if isinstance(spec, NamedPolicy) and spec.spec:
        return spec.spec
    named = spec if hasattr(spec, "__qualname__") else type(spec)
    return f"py:{named.__module__}:{named.__qualname__}"


async def ask(policy: Policy, observation: Observation) -> str:
    """Call any policy without blocking the event loop."""
    if isinstance(policy, InstantPolicy):
        return policy(observation)
    if isinstance(policy, AsyncPolicy):
        return await policy.reply(observation)
    if inspect.iscoroutinefunction(policy):
        return await awaited(policy(observation))
    return await awaited(await in_thread(lambda: policy(observation)))
