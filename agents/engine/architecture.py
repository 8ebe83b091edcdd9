"""Which path serves a model."""

import logging
from typing import Any

import torch
from torch import Tensor

from social_envs.agents.engine.attention import IMPLEMENTATION, Shape
from social_envs.agents.engine.batched import Batched
from social_envs.agents.engine.call import Call, Settings
from social_envs.agents.engine.plain import Plain
from social_envs.agents.engine.weights import Adapter, Network

_LOG = logging.getLogger("social_envs")
_SPECIAL_ATTENTION = ("softcap", "s_aux", "position_bias", "alibi")


def context_length(model: Any) -> int:
    config = model.config.get_text_config()
    return getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None) or 2**31


@torch.inference_mode()
def choose_path(model: Any, budget: int) -> tuple[Network, Batched | Plain]:
    """The fast path for a model whose every layer is plain causal attention, and which proves it in a short trial."""
    plain, fast = Network(model), Network(model)
    try:
        _check_config(model)
        fast.model.set_attn_implementation(IMPLEMENTATION)
        shape = _measure(fast)
        _compare(Batched(fast, shape, budget), plain)
    except Exception as reason:  # an unknown architecture can fail in any way, and then runs as its authors wrote it
        _LOG.warning("%s runs one call at a time, without a shared cache: %s.", type(model).__name__, reason)
        return plain, Plain(plain)
    return fast, Batched(fast, shape, budget)


def _check_config(model: Any) -> None:
    """Refuse what only a long talk would show."""
    config = model.config.get_text_config()
    if not model.is_backend_compatible():
        raise NotImplementedError("its attention can't be replaced")
    if kinds := set(getattr(config, "layer_types", None) or ()) - {"full_attention"}:
        raise NotImplementedError(f"it has layers of {', '.join(sorted(kinds))}")
    if (getattr(config, "sliding_window", None) or 2**31) < context_length(model):
        raise NotImplementedError("it has a sliding window")
    if "longrope" in str(getattr(config, "rope_parameters", None)):
        raise NotImplementedError("its positions depend on the length of the talk")


def _measure(network: Network) -> Shape:
    layers = []

    def look(query: Tensor, key: Tensor, value: Tensor, options: dict[str, Any]) -> Tensor:
        if key.shape != value.shape or any(options.get(name) is not None for name in _SPECIAL_ATTENTION):
            raise NotImplementedError("its attention is of a special kind")
        layers.append((key.shape[1], query.shape[1] // key.shape[1], key.shape[3]))
        return query.transpose(1, 2).contiguous()

    network([], [0], use_cache=False, step=look)
    if len(set(layers)) != 1:
        raise NotImplementedError("its layers differ in shape")
    return Shape(len(layers), *layers[0])


def _compare(path: Batched, plain: Network) -> None:
    """Two talks in one line, continued from the cache, must give what each gives alone."""
    base, settings = Adapter({}), Settings(0.0, 2, frozenset(), 16)
    calls = [Call(base, prompt, settings, 0, None) for prompt in ([3, 4, 5, 6, 7], [8, 9, 5])]
    for call in path.step(calls)[0]:
        call.choose(4, 0.0, None)
    tolerance = 1e-3 if plain.model.dtype == torch.float32 else 0.1
    for call, logits in zip(*path.step(calls), strict=True):
        expected = plain([], call.tokens, use_cache=False).logits[0, -1].float()
        if (logits - expected).norm() > tolerance * expected.norm():
            raise NotImplementedError("it gives other logits in a batch")
