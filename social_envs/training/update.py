"""The update, which is the same for every method. Each process takes its share of each minibatch."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator  # type: ignore[import-untyped]
from torch import Tensor
from torch.nn.utils import clip_grad_norm_

from social_envs.core.errors import UsageError
from social_envs.training import losses
from social_envs.training.experience import Experience
from social_envs.training.learner import Learner, Reading
from social_envs.training.methods import METHODS

MAX_GRADIENT_NORM = 1.0
RISE = 0.05  # the share of a run over which a decaying learning rate first rises
_FIGURES = ("loss", "policy_loss", "value_loss", "kl", "clipped", "ratio_change")


class Updater:
    def __init__(self, learner: Learner, accelerator: Accelerator) -> None:
        self.learner, self.accelerator, self.settings = learner, accelerator, learner.settings
        self.method = METHODS[self.settings.method]
        self._actor, self._critic = list(learner.weights.values()), list(learner.critic.parameters())
        groups = [{"params": self._actor}, {"params": self._critic}]
        self.optimiser = torch.optim.Adam(groups, foreach=True)

    def state(self) -> dict[str, Any]:
        weights = {name: weight.detach() for name, weight in self.learner.weights.items()}
        return {"weights": weights, "critic": self.learner.critic.state_dict(), "adam": self.optimiser.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.learner.model.load_state_dict(state["weights"], strict=False)
        self.learner.critic.load_state_dict(state["critic"])
        self.optimiser.load_state_dict(state["adam"])

    def update(self, batch: Sequence[Experience], done: float, rng: Random) -> dict[str, float]:
        """Learn from a batch, `done` of the way through the run. Returns the means of the loss's parts."""
        settings = self.settings
        scale = min(done / RISE, (1 - done) / (1 - RISE)) if settings.decay else 1.0
        for group, lr in zip(self.optimiser.param_groups, (settings.lr * scale, settings.critic_lr), strict=True):
            group["lr"] = lr
        figures = defaultdict(list)
        for _ in range(settings.epochs):
            order = rng.sample(range(len(batch)), len(batch))
            for start in range(0, len(batch), settings.minibatch):
                minibatch = [batch[index] for index in sorted(order[start : start + settings.minibatch])]
                for name, value in self._step(minibatch).items():
                    figures[name].append(value)
        first_ratio_change = figures.pop("ratio_change")[0]  # before any update, so 0 but for rounding
        return {name: fmean(values) for name, values in figures.items()} | {"first_ratio_change": first_ratio_change}

    def backward(self, minibatch: Sequence[Experience]) -> dict[str, float]:
        """Leave the minibatch's gradient in the weights. Its loss is the mean over dialogues of a mean over tokens."""
        accelerator, device = self.accelerator, self.learner.device
        sums = torch.zeros(len(_FIGURES), device=device)
        if share := minibatch[accelerator.process_index :: accelerator.num_processes]:
            lengths = np.array([sum(experience.dialogue.lengths) for experience in share])
            divisors = lengths if self.method.by_length else np.full(len(share), self.settings.max_tokens)
            columns = {name: np.concatenate([own.tokens[name] for own in share]) for name in share[0].tokens}
            columns["weight"] = np.repeat(1 / (divisors * len(minibatch)), lengths)
            tokens = {name: torch.tensor(c, dtype=torch.float32, device=device) for name, c in columns.items()}
            for reading in self.learner.read([experience.dialogue.outputs for experience in share]):
                own = {name: column[reading.numbers] for name, column in tokens.items()}
                means = self._losses(reading, own) @ own["weight"]
                means[0].backward()  # type: ignore[no-untyped-call]
                sums += means.detach()
        if accelerator.num_processes > 1:  # by hand, since the processes make unequal numbers of passes
            for weight in self._actor + (self._critic if self.method.critic else []):
                weight.grad = accelerator.reduce(torch.zeros_like(weight) if weight.grad is None else weight.grad)
        return dict(zip(_FIGURES, accelerator.reduce(sums).tolist(), strict=True))

    def _losses(self, reading: Reading, tokens: dict[str, Tensor]) -> Tensor:
        """[figures, tokens]"""
        settings, (_, logp, value) = self.settings, reading
        critic = kl = change = torch.zeros_like(logp)
        if "old_logp" in tokens:
            actor = losses.policy_loss(logp, tokens["old_logp"], tokens["advantage"], settings.clip)
            change = (logp.detach() - tokens["old_logp"]).expm1().abs()
        else:  # a teacher's tokens, which the model never sampled
            actor = -logp * tokens["advantage"]
        if "reference_logp" in tokens:
            kl = losses.divergence(logp, tokens["reference_logp"])
        if "target" in tokens:
            critic = losses.value_loss(value, tokens["old_value"], tokens["target"], settings.clip)
        loss = actor + settings.kl * kl + settings.value_weight * critic
        return torch.stack([loss, actor, critic, kl, (change > settings.clip).float(), change])

    def _step(self, minibatch: Sequence[Experience]) -> dict[str, float]:
        figures = self.backward(minibatch)
        norm = clip_grad_norm_(self._actor, MAX_GRADIENT_NORM)  # apart, or the critic would scale the actor's step
        clip_grad_norm_(self._critic, MAX_GRADIENT_NORM)
        if not norm.isfinite():
            raise UsageError("Training has diverged: the gradient isn't finite. Start anew with a lower lr.")
        self.optimiser.step()
        self.optimiser.zero_grad()
        return figures | {"gradient_norm": norm.item()}
