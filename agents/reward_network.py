"""A transformers encoder or causal LM, with one small head for each dimension."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from social_envs.agents.engine.devices import pick_device, pick_dtype
from social_envs.agents.engine.loading import NO_HUB_CODE, load_lora, loading, lora_config
from social_envs.agents.reward_inputs import Formatter, Line, lines_of
from social_envs.agents.reward_inputs import Path as TokenPath
from social_envs.agents.token_tree import padded, tree_inputs
from social_envs.core.errors import UsageError

HEAD_WIDTH = 256
GPU_PASS_TOKENS = 8192  # on a CPU, a pass takes one line, since padding would cost more than batching gains
_HEADS = "heads.safetensors"
_WAY_OUT = "Name a model on the Hub, or a whole folder."


class RewardNetwork(nn.Module):
    def __init__(self, backbone: Any, formatter: Formatter, dimensions: int, causal: bool, packed: bool) -> None:
        super().__init__()
        self.backbone, self.formatter, self.causal, self.packed = backbone, formatter, causal, packed
        width = backbone.config.get_text_config().hidden_size
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(width, HEAD_WIDTH), nn.ReLU(), nn.Linear(HEAD_WIDTH, 1)) for _ in range(dimensions)
        ).to(backbone.device)

    @property
    def reading(self) -> dict[str, Any]:
        """What `load_network` has to be told."""
        return {"max_tokens": self.formatter.max_tokens, "causal": self.causal, "packed": self.packed}

    def forward(self, lines: Sequence[Line]) -> Tensor:
        """[utterances of these lines, dimensions], each in 0...1."""
        states = self.states(lines)
        spans = [states[row, tokens] for row, line in enumerate(lines) for tokens in line.utterances.values()]
        pooled = torch.stack([span.float().mean(0) for span in spans])
        with torch.autocast(pooled.device.type, enabled=False):  # half precision would make ties of close scores
            return torch.cat([head(pooled) for head in self.heads], dim=1).sigmoid()

    def states(self, lines: Sequence[Line]) -> Tensor:
        """[lines, tokens, width]"""
        backbone, device = self.backbone, self.backbone.device
        if self.packed:
            inputs = tree_inputs(lines, device, backbone.dtype, self.causal)
            inputs["position_ids"] += first_position(backbone)
        else:
            ids, real = [line.ids for line in lines], [[1] * len(line) for line in lines]
            inputs = {"input_ids": padded(ids, device), "attention_mask": padded(real, device)}
        states: Tensor = backbone(**inputs).last_hidden_state
        return states

    def passes(self, lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
        longest = max(map(len, lines), default=1)
        count = 1 if self.backbone.device.type == "cpu" else max(1, GPU_PASS_TOKENS // longest)
        return (lines[start : start + count] for start in range(0, len(lines), count))

    @torch.inference_mode()
    def predict(self, paths: Sequence[TokenPath]) -> list[list[float]]:
        values: dict[int, list[float]] = {}
        for lines in self.passes(lines_of(paths, self.packed)):
            values |= zip(numbers_in(lines), self(lines).tolist(), strict=True)
        first = {path: number for number, path in reversed(list(enumerate(paths)))}  # so that equals tie exactly
        return [values[first[path]] for path in paths]

    def save(self, folder: Path) -> None:
        self.backbone.save_pretrained(folder)
        self.formatter.tokenizer.save_pretrained(folder)
        save_file(self.heads.state_dict(), folder / _HEADS)


def numbers_in(lines: Sequence[Line]) -> list[int]:
    """Which input each row of the network's output belongs to."""
    return [number for line in lines for number in line.utterances]


def first_position(backbone: Any) -> int:
    """RoBERTa and its kin count positions from after the padding token's id."""
    return int(getattr(getattr(backbone, "embeddings", None), "padding_idx", None) or -1) + 1


def load_backbone(name: str, device: torch.device, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model without its own head, and its tokenizer."""
    with loading(name, _WAY_OUT):
        lora = lora_config(name)
        base = lora.base_model_name_or_path if lora else name
        backbone = _without_head(base, device, dtype)
        if backbone.config.is_encoder_decoder:
            raise UsageError(f"{name} is an encoder-decoder. Name an encoder or a causal language model.")
        backbone.config.use_cache = False
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        return (load_lora(backbone, name) if lora else backbone).eval(), tokenizer


def load_network(
    folder: Path, device: str | None, dimensions: int, max_tokens: int, causal: bool, packed: bool
) -> RewardNetwork:
    where = pick_device(device)
    backbone, tokenizer = load_backbone(str(folder), where, pick_dtype(where))
    network = RewardNetwork(backbone, Formatter(tokenizer, max_tokens), dimensions, causal, packed)
    with loading(str(folder), _WAY_OUT):
        network.heads.load_state_dict(load_file(folder / _HEADS))
    return network.eval()


def _without_head(name: str, device: torch.device, dtype: torch.dtype) -> Any:
    """transformers would report the head that is left out on purpose as if it were a fault."""

    def is_news(record: logging.LogRecord) -> bool:
        text = record.getMessage()
        return "LOAD REPORT" not in text or "MISSING" in text or "MISMATCH" in text

    (logger := logging.getLogger("transformers.modeling_utils")).addFilter(is_news)
    try:
        return AutoModel.from_pretrained(name, dtype=dtype, device_map=device, **NO_HUB_CODE)
    finally:
        logger.removeFilter(is_news)
