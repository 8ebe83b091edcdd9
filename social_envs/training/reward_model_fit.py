"""Build a reward model's network, and fit it to the examples by mean squared error."""

import math
import pathlib
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, cast

import torch
from transformers import get_linear_schedule_with_warmup

from social_envs.agents.engine.devices import pick_device, pick_dtype
from social_envs.agents.reward_inputs import Formatter, Path, lines_of
from social_envs.agents.reward_network import RewardNetwork, first_position, load_backbone, numbers_in
from social_envs.core.errors import UsageError
from social_envs.core.policy import Observation
from social_envs.labelling.store import Row
from social_envs.training.reward_model_data import Examples

LONGEST_INPUT = 4096
HEAD_RATE = 1e-3  # the heads start from nothing, unlike the backbone
WARM_UP = 0.06

_START, _ONE, _OTHER = (5, 6, 7), (8, 9), (10, 11, 12)  # token ids that every vocabulary has


def build(name: str, dimensions: int, max_tokens: int | None, lora: int | None, device: str | None) -> RewardNetwork:
    where = pick_device(device)
    if (folder := pathlib.Path(name).expanduser()).is_dir():
        name = str(folder.resolve())  # an adapter names its base, and may be loaded from anywhere
    backbone, tokenizer = load_backbone(name, where, torch.float32)
    if hasattr(backbone, "peft_config"):
        raise UsageError(f"{name} is an adapter. Name a whole model, such as its base.")
    positions = getattr(backbone.config.get_text_config(), "max_position_embeddings", None) or math.inf
    limit = min(positions - first_position(backbone), tokenizer.model_max_length)
    if max_tokens and max_tokens > limit:
        raise UsageError(f"max_tokens is {max_tokens}, but {name} reads {limit} at most. Lower it, or leave it out.")
    network = RewardNetwork(
        backbone, Formatter(tokenizer, max_tokens or int(min(limit, LONGEST_INPUT))), dimensions, False, False
    )
    network.causal = _is_causal(network)
    network.packed = _can_be_packed(network)
    backbone.get_input_embeddings().requires_grad_(False)  # a third of a small model, and the labels see few words
    if lora:
        from peft import LoraConfig, get_peft_model

        config = LoraConfig(r=lora, lora_alpha=2 * lora, target_modules="all-linear")
        network.backbone = get_peft_model(backbone.to(pick_dtype(where)), config)
    return network


def paths_of(network: RewardNetwork, rows: Sequence[Row]) -> list[Path]:
    return [network.formatter.path(cast(Observation, row.observation), row.utterance) for row in rows]


def fit(
    network: RewardNetwork,
    examples: Examples,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    dtype: str | None,
    seed: int,
    progress: Callable[[int, int], object] | None,
) -> list[float]:
    """The mean loss of each epoch. It is the sum of the dimensions' errors, each over the labels that it has."""
    device = network.backbone.device
    precision = pick_dtype(device, dtype)
    labels = [
        [known.get(name, math.nan) for name in examples.bounds] for known in map(examples.targets, examples.training)
    ]
    targets = torch.tensor(labels, device=device)  # [utterances, dimensions], NaN where a label is missing
    lines = lines_of(paths_of(network, examples.training), network.packed)
    # One divisor for all batches, so that an utterance counts the same in a long talk as in a short one.
    per_batch = (~targets.isnan()).sum(0) / (batches := math.ceil(len(lines) / batch_size))
    for head, mean in zip(network.heads, targets.nanmean(0), strict=True):  # start from the baseline
        cast(Any, head)[-1].bias.data.fill_(mean.logit(eps=0.01))

    learning = [weight for weight in network.backbone.parameters() if weight.requires_grad]
    groups = [{"params": learning}, {"params": network.heads.parameters(), "lr": max(HEAD_RATE, learning_rate)}]
    optimiser = torch.optim.AdamW(groups, lr=learning_rate, fused=True)  # type: ignore[arg-type]
    steps = epochs * batches
    schedule = get_linear_schedule_with_warmup(optimiser, int(WARM_UP * steps), steps)  # type: ignore[no-untyped-call]

    losses, rng = [0.0] * epochs, Random(seed)
    for epoch in range(epochs):
        rng.shuffle(lines)
        for batch in range(batches):
            optimiser.zero_grad()
            for part in network.passes(lines[batch * batch_size : (batch + 1) * batch_size]):
                with torch.autocast(device.type, precision, enabled=precision != torch.float32):
                    predicted = network(part)
                wanted = targets[numbers_in(part)]
                errors = (predicted - wanted.nan_to_num()) * ~wanted.isnan()
                loss = (errors.square().sum(0) / per_batch).sum()
                loss.backward()
                losses[epoch] += loss.item() / batches
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            if progress:
                progress(epoch * batches + batch + 1, steps)
    if not math.isfinite(losses[-1]):
        raise UsageError("The loss isn't finite. Lower the learning rate, or train with dtype float32.")
    return losses


@torch.no_grad()
def _is_causal(network: RewardNetwork) -> bool:
    """Whether later tokens leave the states of earlier ones alone."""
    one, other = (network.states(lines_of([(_START, end)], packed=False))[0, : len(_START)] for end in (_ONE, _OTHER))
    return torch.allclose(one, other, atol=1e-4 * float(one.abs().max()))


@torch.no_grad()
def _can_be_packed(network: RewardNetwork) -> bool:
    """Whether the model obeys the mask and the positions that it is given. Recurrent ones and ALiBi don't."""

    def last(*paths: Path) -> torch.Tensor:
        return network.states(lines_of(paths, network.packed))[0, -len(_OTHER) :]

    far = (_ONE * (network.formatter.max_tokens // 8),)  # another candidate, which must make no difference
    plain = last((_START + _OTHER,))
    network.packed = True
    try:
        pairs = [(plain, last((_START + _OTHER,))), (last((_START, _OTHER)), last((_START, *far), (_START, _OTHER)))]
    except (RuntimeError, ValueError, TypeError, IndexError):
        return False
    return all(torch.allclose(one, other, atol=1e-4 * float(one.abs().max())) for one, other in pairs)
