"""A tiny random model learns one small scenario, from the teacher and then from its own play."""

from random import Random

import pytest
import tiny_models as tiny
from training_helpers import ENV

import social_envs

SCENARIO = """
[[scenario]]
id = "apples"
family = "bounded-quantity"
context = "Mara buys apples."
public = { unit = "crates" }
role = [
    { name = "Mara", conditions = { quantity = [2, 8] } },
    { name = "Tom", conditions = { quantity = [1, 2] }, twin = { quantity = [8, 9] } },
]
"""
SCRIPTED = social_envs.agents.load("scripted")


def dawdler(observation):
    """A teacher who wastes most turns. That does no harm in a long talk, but in a short one play has to cure it."""
    if observation["phase"] == "talk" and Random(observation["seed"]).random() < 0.6:
        return "Well."
    return SCRIPTED(observation | {"seed": 0})  # always in the same words


@pytest.mark.slow
def test_success_rises_through_sft_and_further_through_pacpo(tmp_path):
    (scenarios := tmp_path / "apples.toml").write_text(SCENARIO)
    game = {"scenarios": scenarios, "partner": "scripted", "max_turns": 3, "max_tokens": 40}
    shared = game | {"rank": 0, "epochs": 1, "dev_every": 0, "recompute": False}
    imitation = {"teacher": dawdler, "max_turns": 8, "dialogues": 1536, "batch": 32, "minibatch": 4, "lr": 6e-3}
    play = {"dialogues": 512, "batch": 64, "minibatch": 16, "lr": 6e-4, "lam": 1, "critic_lr": 3e-3, "kl": 0}

    def success(model, repeats):
        run = social_envs.evaluate(ENV, f"hf:{model}", repeats=repeats, concurrency=128, out=model / "run", **game)
        return run["success"]["mean"]

    start, sft, pacpo = (tmp_path / name for name in ("start", "sft", "pacpo"))
    tiny.saved(tiny.model(hidden_size=64, intermediate_size=128, initializer_range=0.05), start)
    social_envs.train("sft", ENV, model=start, out=sft, **shared | imitation)
    social_envs.train("pacpo", ENV, model=sft, out=pacpo, **shared | play)
    at_first, taught, practised = success(start, 8), success(sft, 48), success(pacpo, 48)
    assert taught > at_first + 0.2
    assert practised > taught + 0.15
