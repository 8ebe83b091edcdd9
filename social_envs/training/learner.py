"""The model in training, with its policy, its critic and the frozen model that it started as."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

from social_envs.agents.engine import loading
from social_envs.agents.engine.sample import Sample
from social_envs.agents.local import LocalModel
from social_envs.agents.options import ModelOptions
from social_envs.core.errors import UsageError
from social_envs.training import packing
from social_envs.training.forward import forward
from social_envs.training.lora import with_new_adapter
from social_envs.training.settings import Settings


class Reading(NamedTuple):
    """What one forward pass makes of the tokens that the model chose."""

    numbers: Tensor  # which tokens these are, counted through the dialogues
    logp: Tensor
    value: Tensor  # of the state before each token


class Learner:
    """The model stays in eval mode: with dropout, a token's probability would not be the one it was sampled with."""

    def __init__(self, settings: Settings, device: torch.device) -> None:
        self.settings = settings
        options = ModelOptions(settings.temperature, settings.max_tokens, {"device": str(device), **settings.extra})
        self.base = LocalModel(settings.model, options, base_only=True)
        if settings.rank:
            self.model = _with_lora(self.base.base_model(), settings).eval()
            self.policy = self.base.with_adapter(self.model)
        else:
            self.model = _whole(self.base.engine.model, settings).eval()
            self.policy = LocalModel.from_model(self.model, self.base.tokenizer, options)
        self.device: torch.device = self.model.device
        self.weights = {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}
        if not self.weights:
            raise UsageError(f"{settings.model} has no weights to train. Name a model, or a plain LoRA adapter.")
        self.reference = _frozen_copy(self.model) if settings.kl and settings.method != "sft" else None
        self.critic = nn.Linear(self.model.get_output_embeddings().weight.shape[1], 1, device=self.device)
        for weight in self.critic.parameters():
            nn.init.zeros_(weight)
        if settings.recompute:
            for layer in self.model.modules():
                if isinstance(layer, GradientCheckpointingLayer):  # transformers' own switch needs train mode
                    layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)

    def read(self, dialogues: Sequence[Sequence[Sample]], model: Any = None) -> Iterator[Reading]:
        """Pass by pass, so that the caller can free each one's activations."""
        for rows in packing.passes(dialogues, self.settings.pass_tokens, self.policy.engine.has_plain_attention):
            yield self._read(rows, model or self.model, dialogues[0][0].temperature)

    @torch.no_grad()
    def read_in_order(self, dialogues: Sequence[Sequence[Sample]], model: Any = None) -> Reading:
        """All the passes as one, without gradients."""
        whole = Reading(*map(torch.cat, zip(*self.read(dialogues, model), strict=True)))
        order = whole.numbers.argsort()
        return Reading(*(column[order] for column in whole))

    def save(self, folder: Path) -> None:
        """What `hf:` loads."""
        self.model.save_pretrained(folder, **({"save_embedding_layers": False} if self.settings.rank else {}))
        self.base.tokenizer.save_pretrained(folder)
        (folder / "README.md").unlink(missing_ok=True)  # peft's model card is an empty form

    def _read(self, rows: Sequence[packing.Row], model: Any, temperature: float) -> Reading:
        half = self._in_bfloat16()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=half):
            logp, _, hidden = forward(model, rows, temperature, torch.bfloat16 if half else model.dtype)
        numbers = torch.tensor([number for row in rows for number in row.numbers], device=self.device)
        return Reading(numbers, logp, self.critic(hidden.detach().float())[:, 0])

    def _in_bfloat16(self) -> bool:
        if self.device.type != "cpu":
            return bool(self.base.engine.model.dtype == torch.bfloat16)
        return self.settings.bf16 and has_bf16_instructions()


def has_bf16_instructions() -> bool:
    """Elsewhere bfloat16 is emulated, which is slower than float32. An older torch can't tell."""
    capabilities: Mapping[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _with_lora(base: Any, settings: Settings) -> Any:
    if loading.lora_config(settings.model):
        with loading.loading(settings.model):
            return loading.load_lora(base, settings.model, trainable=True)
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed % 2**64)
        return with_new_adapter(base, settings.rank)


def _whole(base: Any, settings: Settings) -> Any:
    if loading.lora_config(settings.model):
        raise UsageError(f"{settings.model} is an adapter, and rank 0 trains a whole model. Drop the rank.")
    model = copy.deepcopy(base).float().requires_grad_()
    for weight in model.parameters():
        weight.data = weight.data.contiguous()  # the engine's layout is for frozen weights
    return model


def _frozen_copy(model: Any) -> Any:
    """Only the weights in training are copied. Switching the adapter off would give the base, not the start."""
    shared = {id(weight): weight for weight in model.parameters() if not weight.requires_grad}
    return copy.deepcopy(model, shared).requires_grad_(False)
