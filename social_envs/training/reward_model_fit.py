"""Build a reward model's network, and fit it to the examples by mean squared error."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from statistics import fmean
from typing import Any, cast

import torch
from transformers import get_linear_schedule_with_warmup

from social_envs.agents.engine.devices import pick_device, pick_dtype
from social_envs.agents.reward_inputs import Formatter, Line, Path, lines_of
from social_envs.agents.reward_network import RewardNetwork, first_position, load_backbone, numbers_in
from social_envs.core.errors import UsageError
from social_envs.labelling.store import Row
from social_envs.training.checkpoint import Checkpoint
from social_envs.training.lora import with_new_adapter
from social_envs.training.reward_model_data import Examples

LONGEST_INPUT = 4096
HEAD_RATE = 1e-3  # the heads start from nothing, unlike the backbone
WARM_UP = 0.06

_START, _ONE, _OTHER = (5, 6, 7), (8, 9), (10, 11, 12)  # token ids that every vocabulary has

log = logging.getLogger("social_envs")


@torch.random.fork_rng()
def build(
    name: str, dimensions: int, max_tokens: int | None, lora: int | None, device: str | None, seed: int
) -> RewardNetwork:
    torch.manual_seed(seed % 2**64)
    where = pick_device(device)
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
        network.backbone = with_new_adapter(backbone.to(pick_dtype(where)), lora)
    return network


def paths_of(network: RewardNetwork, rows: Sequence[Row]) -> list[Path]:
    return [network.formatter.path(row.observation, row.utterance) for row in rows]


class Fitting:
    """The loss is the sum of the dimensions' errors, each over the labels that it has."""

    def __init__(
        self, network: RewardNetwork, examples: Examples, epochs: int, batch_size: int, rate: float, dtype: str | None
    ) -> None:
        self.network, self.epochs, self.batch_size = network, epochs, batch_size
        self.device = network.backbone.device
        self.precision = pick_dtype(self.device, dtype)
        known = map(examples.targets, examples.training)
        labels = [[targets.get(name, math.nan) for name in examples.bounds] for targets in known]
        self.targets = torch.tensor(labels, device=self.device)  # [utterances, dimensions], NaN for a missing label
        self.lines = lines_of(paths_of(network, examples.training), network.packed)
        self.batches = math.ceil(len(self.lines) / batch_size)
        # One divisor for all batches, so that an utterance counts the same in a long talk as in a short one.
        self.labels_a_batch = (~self.targets.isnan()).sum(0) / self.batches
        for head, mean in zip(network.heads, self.targets.nanmean(0), strict=True):  # start from the baseline
            cast(Any, head)[-1].bias.data.fill_(mean.logit(eps=0.01))

        learning = [weight for weight in network.backbone.parameters() if weight.requires_grad]
        groups = [{"params": learning}, {"params": network.heads.parameters(), "lr": max(HEAD_RATE, rate)}]
        self.optimiser = torch.optim.AdamW(groups, lr=rate, fused=True)  # type: ignore[arg-type]
        self.steps = epochs * self.batches
        self.schedule = get_linear_schedule_with_warmup(self.optimiser, int(WARM_UP * self.steps), self.steps)  # type: ignore[no-untyped-call]
        self.losses: list[float] = []  # of each step so far

    def run(self, seed: int, checkpoint: Checkpoint, progress: Callable[[int, int], object] | None) -> list[float]:
        """The mean loss of each epoch."""
        if state := checkpoint.load():
            self._restore(state)
            log.warning("Resuming %s after %d of %d steps.", checkpoint.path.parent, len(self.losses), self.steps)
        for lines in islice(self._batches(Random(seed)), len(self.losses), None):
            self.losses.append(self._step(lines))
            if checkpoint.is_due:
                checkpoint.save(self._state())
            if progress:
                progress(len(self.losses), self.steps)
        return [fmean(self.losses[start : start + self.batches]) for start in range(0, self.steps, self.batches)]

    def _batches(self, rng: Random) -> Iterator[list[Line]]:
        for _ in range(self.epochs):
            rng.shuffle(self.lines)
            for start in range(0, len(self.lines), self.batch_size):
                yield self.lines[start : start + self.batch_size]

    def _step(self, lines: Sequence[Line]) -> float:
        total = 0.0
        for part in self.network.passes(lines):
            with torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32):
                predicted = self.network(part)
            wanted = self.targets[numbers_in(part)]
            errors = (predicted - wanted.nan_to_num()) * ~wanted.isnan()
            loss = (errors.square().sum(0) / self.labels_a_batch).sum()
            loss.backward()
            total += loss.item()
        if not torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            raise UsageError("The gradient isn't finite. Start anew with a lower learning rate, or with dtype float32.")
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.schedule.step()
        return total

    def _state(self) -> dict[str, Any]:
        return {
            "weights": {name: w.detach() for name, w in self.network.named_parameters() if w.requires_grad},
            "adam": self.optimiser.state_dict(),
            "schedule": self.schedule.state_dict(),
            "losses": self.losses,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["weights"], strict=False)
        self.optimiser.load_state_dict(state["adam"])
        self.schedule.load_state_dict(state["schedule"])
        self.losses = state["losses"]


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
