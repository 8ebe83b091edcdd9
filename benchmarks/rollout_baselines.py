"""What transformers offers for rollouts. Each is told which tokens to write, and computes them all as if it chose."""

import asyncio
import itertools
from typing import Any, Self

import torch
from torch import Tensor
from transformers import ContinuousBatchingConfig, GenerationConfig, LogitsProcessorList
from transformers.generation.continuous_batching.cb_logits_processors import (
    ContinuousBatchingLogitsProcessor,
    ContinuousBatchingLogitsProcessorList,
)


def only(scores: Tensor, tokens: Tensor) -> Tensor:
    return scores.scatter(1, tokens.long()[:, None], torch.finfo(scores.dtype).max)


class BatchedGenerate:
    """Whatever calls are waiting go into one left-padded batch."""

    name = "batched generate"

    def __init__(self, model: Any) -> None:
        self.model = model
        self.waiting: list[tuple[list[int], list[int], asyncio.Future[list[int]]]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    async def write(self, prompt: list[int], script: list[int]) -> list[int]:
        future = asyncio.get_running_loop().create_future()
        self.waiting.append((prompt, script, future))
        for _ in range(8):
            await asyncio.sleep(0)  # the other talks make their calls
        if batch := self.waiting:
            self.waiting = []
            prompts, scripts, futures = zip(*batch, strict=True)
            for waiter, tokens in zip(futures, self.generate(prompts, scripts), strict=True):
                waiter.set_result(tokens)
        return await future

    def generate(self, prompts: Any, scripts: Any) -> list[list[int]]:
        width, steps, device = max(map(len, prompts)), max(map(len, scripts)), self.model.device
        ids = torch.tensor([[0] * (width - len(prompt)) + prompt for prompt in prompts], device=device)
        mask = torch.tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts], device=device)
        wanted = torch.tensor([script + [0] * (steps - len(script)) for script in scripts], device=device)
        output = self.model.generate(
            ids,
            attention_mask=mask,
            max_new_tokens=steps,
            do_sample=False,
            eos_token_id=None,
            pad_token_id=0,
            logits_processor=[lambda so_far, scores: only(scores, wanted[:, so_far.shape[1] - width])],
        )
        return [row[width : width + len(script)] for row, script in zip(output.tolist(), scripts, strict=True)]


class ContinuousBatching:
    """One manager for the whole batch, so that its prefix cache lasts from turn to turn."""

    name = "continuous batching"

    def __init__(self, model: Any, **settings: Any) -> None:
        # On a CPU, these are faster than its defaults: small pages share more, and small steps mask less.
        if model.device.type == "cpu":
            settings = {"page_size": 16, "max_batch_tokens": 64, "num_blocks": 4096} | settings
        self.manager = model.init_continuous_batching(
            GenerationConfig(do_sample=False, eos_token_id=-1), ContinuousBatchingConfig(**settings)
        )
        self.manager.logit_processor = ContinuousBatchingLogitsProcessorList(LogitsProcessorList([Scripted()]))
        self.manager.logit_processor.tensors_required = 1
        self.numbers = itertools.count()

    def __enter__(self) -> Self:
        self.manager.warmup()
        self.manager.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.manager.stop(block=True)

    async def write(self, prompt: list[int], script: list[int]) -> list[int]:
        future, name = asyncio.get_running_loop().create_future(), f"call-{next(self.numbers)}"
        self.manager.register_result_handler(name, future.set_result)
        self.manager.add_request(prompt, name, max_new_tokens=len(script), tokens=prompt + script)
        return (await future).generated_tokens


class Scripted(ContinuousBatchingLogitsProcessor):
    supported_kwargs = {"tokens": list}  # noqa: RUF012
    ignored_kwargs = ()

    def fill_defaults(self, int32_tensor: Tensor) -> None:
        int32_tensor.zero_()

    def prepare_tensor_args(self, requests_with_new_token: list[Any]) -> Tensor:
        states = [request.state for request in requests_with_new_token]
        ahead = [state.logit_processor_kwargs.get("tokens", [])[state.position_offset :] for state in states]
        return torch.tensor([tokens[0] if tokens else 0 for tokens in ahead], dtype=torch.int32)

    def __call__(self, scores: Tensor, tensor_arg: Tensor) -> Tensor:
        return only(scores, tensor_arg[: len(scores)])
