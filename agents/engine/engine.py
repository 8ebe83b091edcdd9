"""The thread that owns a model, and serves whatever calls are waiting, from any event loop."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import torch

from social_envs.agents.engine.architecture import choose_path
from social_envs.agents.engine.batched import Batched
from social_envs.agents.engine.call import Call
from social_envs.agents.engine.devices import cache_budget
from social_envs.agents.engine.sampling import draw
from social_envs.agents.engine.weights import Adapter
from social_envs.core.errors import PolicyError, UsageError

_SETTLE_ROUNDS = 16
_SETTLE_SECONDS = 0.25


class _Order(NamedTuple):
    adapter: Adapter
    prepare: Callable[[], Call]
    future: Future[Call]
    loop: asyncio.AbstractEventLoop


class Engine:
    def __init__(self, model: Any, budget: int | None = None, merges: list[list[str]] | None = None) -> None:
        self.model = model
        self.base = Adapter({})
        self.merges = [] if merges is None else merges  # shared by all engines on these weights
        self.watch_merges(model)
        self._process = os.getpid()
        self._thread = ThreadPoolExecutor(1, "social-envs-engine")
        self._network, self._path = choose_path(model, cache_budget(model.device) if budget is None else budget)
        self._inbox: deque[_Order] = deque()
        self._orders: dict[Call, _Order] = {}
        self._answered: set[asyncio.AbstractEventLoop] = set()

    @property
    def cache_bytes(self) -> int:
        return self._path.nbytes

    @property
    def has_plain_attention(self) -> bool:
        """Whether a mask and position ids alone decide what a token sees."""
        return isinstance(self._path, Batched)

    async def run(self, adapter: Adapter, prepare: Callable[[], Call]) -> Call:
        """The finished call. Even `prepare` runs on the engine's thread, so the caller's loop never waits."""
        self._check_process()
        order = _Order(adapter, prepare, Future(), asyncio.get_running_loop())
        self._inbox.append(order)
        self._thread.submit(self._serve)
        return await asyncio.wrap_future(order.future)

    def free_cache(self) -> None:
        """Give the cache's memory back, once the calls in flight are done."""
        self._check_process()
        self._thread.submit(self._path.clear).result()
        torch.cuda.empty_cache()  # nothing without CUDA

    def watch_merges(self, model: Any) -> None:
        """Keep each peft layer's live list of merged adapters, which outlasts even `merge_and_unload`."""
        self.merges += [layer.merged_adapters for layer in model.modules() if "merged_adapters" in vars(layer)]

    def _check_process(self) -> None:
        if os.getpid() != self._process:  # neither this thread nor torch's own survive a fork
            raise UsageError(
                "This hf: policy was loaded before the process forked, and can't run in the child. "
                'Start the workers with "spawn", and give each the spec to load.'
            )

    @torch.inference_mode()
    def _serve(self) -> None:
        while self._inbox or self._orders:
            try:
                self._receive()
                if self._orders:
                    self._step()
            except Exception as error:
                self._recover(error)

    def _receive(self) -> None:
        for loop in self._answered | {order.loop for order in self._inbox.copy()}:
            _settle(loop)
        self._answered.clear()
        for call in [call for call, order in self._orders.items() if order.future.cancelled()]:
            self._finish(call)
        arrivals = {}
        current = {call.adapter for call in self._orders}  # a trainer changes weights only between its calls
        for order in [self._inbox.popleft() for _ in range(len(self._inbox))]:
            try:
                if order.adapter not in current:
                    self._refresh(order.adapter)
                    current.add(order.adapter)
                arrivals[order.prepare()] = order
            except Exception as error:
                self._answer(order, error)
        # Talk goes first, since a probe keeps nobody waiting. A fixed order makes even the rounding repeat.
        for call in sorted(arrivals, key=lambda call: (call.grammar is not None, call.seed, call.tokens)):
            self._orders[call] = arrivals[call]
            if call.finish_reason:
                self._finish(call)

    def _refresh(self, adapter: Adapter) -> None:
        if any(self.merges):
            raise UsageError(
                "An adapter is merged into the weights that these policies share, which changes them all. "
                "Call unmerge_adapter(), or load the model anew. To export it, merge into a copy loaded separately."
            )
        version = adapter.version
        adapter.refresh(self._network.parameters)
        if adapter.version != version:
            self._path.forget(version)

    def _step(self) -> None:
        calls, logits = self._path.step(list(self._orders))
        if not calls:
            return
        allowed = [call.grammar.allowed if call.grammar else None for call in calls]
        temperatures = [call.settings.temperature for call in calls]
        drawn = draw(logits, allowed, temperatures, [call.generator for call in calls])
        for call, (token, logprob), mask in zip(calls, drawn, allowed, strict=True):
            try:
                call.choose(token, logprob, mask)
            except PolicyError as error:
                self._finish(call, error)
        for call in calls:
            if call.finish_reason and call in self._orders:
                self._finish(call)

    def _recover(self, error: Exception) -> None:
        if isinstance(error, torch.OutOfMemoryError) or "allocate memory" in str(error):
            if self._path.shrink():
                for call in [call for call in self._orders if call.finish_reason]:
                    self._finish(call)
                return  # the others keep their tokens, and read them again in smaller steps
            error = PolicyError("The model ran out of memory on a single call. Use a smaller model or shorter talks.")
        self._path.clear()
        for call in list(self._orders):
            self._finish(call, error)

    def _finish(self, call: Call, error: Exception | None = None) -> None:
        self._answer(self._orders.pop(call), error or call)
        self._path.leave(call)

    def _answer(self, order: _Order, result: Call | Exception) -> None:
        self._answered.add(order.loop)
        with suppress(InvalidStateError):  # the caller has given up
            if isinstance(result, Exception):
                order.future.set_exception(result)
            else:
                order.future.set_result(result)


def _settle(loop: asyncio.AbstractEventLoop) -> None:
    """Let a loop run what is ready, so that calls made together start together and batches don't depend on timing."""
    settled = threading.Event()

    def go_round(times: int) -> None:
        if times:
            loop.call_soon(go_round, times - 1)
        else:
            settled.set()

    with suppress(RuntimeError):  # the loop has closed
        loop.call_soon_threadsafe(go_round, _SETTLE_ROUNDS)
        for _ in range(25):
            if settled.wait(_SETTLE_SECONDS / 25) or not loop.is_running():
                break
