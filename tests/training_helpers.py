"""What the tests of the trainer share: a tiny model on disk, short runs, and the parts of one step."""

import json
import math
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import tiny_models as tiny

pytest.importorskip("accelerate")

import torch
from accelerate import Accelerator

import social_envs
from social_envs.core.waiting import wait_for
from social_envs.training.experience import add_advantages, credited, note_before_update
from social_envs.training.learner import Learner
from social_envs.training.lineup import Lineup
from social_envs.training.methods import METHODS
from social_envs.training.settings import resolve
from social_envs.training.update import Updater

ENV = "hico/bounded-quantity"
SHORT = {"dialogues": 8, "batch": 4, "minibatch": 2, "epochs": 1, "lr": 0.01, "rank": 2, "dev_every": 0}
SHORT |= {"max_turns": 2, "max_tokens": 8, "recompute": False}
_MODELS = TemporaryDirectory()


@cache
def model_folder(kind="llama", template=tiny.CHATML):
    """A random model. As if it had learnt to, it keeps to plain words and ends its turns after a few."""
    network, tokenizer = tiny.model(kind, max_position_embeddings=2048, mlp_bias=True), tiny.tokenizer(template)
    if kind == "llama":  # its head has no bias, so one feature is made large and steady to stand in for one
        words = tokenizer.convert_ids_to_tokens(range(network.config.vocab_size))
        bias = torch.tensor([0.0 if word.isascii() and word.isalpha() else -4.0 for word in words])
        bias[tokenizer.eos_token_id] = 1.0
        network.model.layers[-1].mlp.down_proj.bias.data[0] = 10
        network.lm_head.weight.data[:, 0] = bias
    network.generation_config.update(do_sample=True, top_k=2, temperature=0.1, repetition_penalty=2.0)
    folder = Path(_MODELS.name, f"{kind}-{len(template)}")
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def train(method, out, id=ENV, **settings):
    return social_envs.train(method, id, out=out, **{"model": model_folder()} | SHORT | settings)


def flags(**settings):
    """A short run on the command line."""
    chosen = {name.replace("_", "-"): value for name, value in ({"model": model_folder()} | SHORT | settings).items()}
    switches = [f"--{name}" if value else f"--no-{name}" for name, value in chosen.items() if isinstance(value, bool)]
    return switches + [f"--{name}={value}" for name, value in chosen.items() if not isinstance(value, bool)]


def by_length(group):
    """A credit function. A random model never makes a deal, so the game's reward wouldn't tell its talks apart."""
    return [[math.sin(len(output)) for output in dialogue.outputs] for dialogue in group]


def rows(folder, name="metrics.jsonl"):
    return [json.loads(line) for line in (folder / name).read_bytes().splitlines()]


def info(folder):
    return json.loads((folder / "training.json").read_bytes())


def state(folder):
    """The model's and the critic's weights, and the optimiser's moments."""
    saved = torch.load(folder / "checkpoint.pt")
    return {"weights": saved["weights"], "critic": saved["critic"], "adam": saved["adam"]["state"]}


def assert_same(one, other):
    torch.testing.assert_close(state(one), state(other), rtol=0, atol=0)


def has_learnt(folder):
    """A new adapter's B matrices start at 0."""
    return all(weight.any() for name, weight in state(folder)["weights"].items() if "lora_B" in name)


class Step:
    """One group, played and made ready for the loss."""

    def __init__(self, method="ppo", **own):
        self.settings, _ = resolve(method, ENV, {"model": model_folder()} | SHORT | {"max_turns": 4} | own, None, None)
        self.learner = Learner(self.settings, torch.device("cpu"))
        self.updater = Updater(self.learner, Accelerator(cpu=True))
        self.source = Lineup(self.settings, {}).source(self.learner)

    def play(self, credit=by_length):
        self.group = wait_for(self.source(0))
        self.outputs = [dialogue.outputs for dialogue in self.group]
        self.batch = credited(self.group, credit)
        if self.settings.method != "sft":
            note_before_update(self.learner, self.batch)
        add_advantages(self.batch, METHODS[self.settings.method], self.settings.lam)
        return self

    def move(self):
        """Away from the start, where the adapter does nothing and the critic is 0."""
        generator = torch.Generator().manual_seed(0)
        with torch.no_grad():
            for weight in (*self.learner.weights.values(), *self.learner.critic.parameters()):
                weight += 0.1 * torch.randn(weight.shape, generator=generator)
        return self
