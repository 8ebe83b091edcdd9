"""What a step of PaCPO costs beside a step of PPO, and the memory that the longest dialogues take.

    python benchmarks/training_step.py --model MODEL

Both methods start from the same weights and play the same dialogues, in turns, at the published schedule. The learning
rate is too small to part them. Use a model that can play, or its talks are all as long as the limits allow.
"""

import argparse
import time
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import torch
from accelerate import Accelerator
from rollouts import QWEN3_8B
from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen3Config

import social_envs
from social_envs.core.registry import make_game
from social_envs.core.view import observe
from social_envs.training.dialogue import Dialogue
from social_envs.training.experience import add_advantages, credited, note_before_update
from social_envs.training.learner import Learner
from social_envs.training.methods import METHODS
from social_envs.training.settings import resolve
from social_envs.training.update import Updater


def compare_steps(model: str, args: argparse.Namespace) -> None:
    seconds = {"ppo": [], "pacpo": []}
    settings = {"max_tokens": args.max_tokens, "max_turns": args.max_turns, "bf16": True, "recompute": args.recompute}
    for seed in range(args.steps + 1):
        for method, times in [*seconds.items()][:: (-1) ** seed]:  # the second finds the caches warm, so they swap
            with TemporaryDirectory() as out:
                run = social_envs.train(
                    method, args.env, model=model, out=out, dialogues=16, lr=1e-9, seed=seed, dev_every=0, **settings
                )
            times.append(run["play_seconds"] + run["update_seconds"])
            print(f"{method:<6} play {run['play_seconds']:6.2f} s, update {run['update_seconds']:6.2f} s", flush=True)
    ratios = [pacpo / ppo for ppo, pacpo in zip(*seconds.values(), strict=True)][1:]  # the first pair warms up
    print(f"A PaCPO step costs {median(ratios):.2f}× a PPO step (from {min(ratios):.2f} to {max(ratios):.2f}).")


def update_on_longest(model: str) -> None:
    """One minibatch at the published limits, with every message of both players at about its 512 tokens."""
    settings, _ = resolve("ppo", "hico/all", {"model": model}, None, None)
    accelerator, game, rng, group = Accelerator(), make_game("hico/all"), Random(0), []
    learner = Learner(settings, accelerator.device)
    for seed in range(settings.minibatch):
        state, outputs = game.start(seed), []
        while move := state.move:
            text = "".join(rng.choices([" yes", " no", " but", " why"], k=settings.max_tokens)).strip()
            if move.agent == "player_0":
                outputs.append(learner.policy.demonstrate(observe(state, move.agent), text))
            state = game.advance(state, text)
        group.append(Dialogue(outputs, [rng.random() for _ in outputs]))
    batch, started = credited(group, METHODS["ppo"].credit), time.perf_counter()
    note_before_update(learner, batch)
    add_advantages(batch, METHODS["ppo"], settings.lam)
    figures = Updater(learner, accelerator).update(batch, 0.5, rng)
    length = len(outputs[-1].prompt_ids) + len(outputs[-1].token_ids)
    print(f"{len(batch)} dialogues of {length:,} tokens: {time.perf_counter() - started:.1f} s, {figures}")


def with_8b_shape(tokenizer: str, folder: Path) -> str:
    with torch.device("cuda"):
        AutoModelForCausalLM.from_config(Qwen3Config(**QWEN3_8B), dtype=torch.bfloat16).save_pretrained(folder)
    AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder)
    return str(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name, a folder or an adapter")
    parser.add_argument("--qwen3-8b-shape", action="store_true", help="random weights, with the tokenizer of --model")
    parser.add_argument("--env", default="hico/all")
    parser.add_argument("--steps", type=int, default=4, help="of each method, after one to warm up")
    parser.add_argument("--max-tokens", type=int, default=80)
    parser.add_argument("--max-turns", type=int, default=20)
    parser.add_argument("--recompute", action="store_true", help="as the published preset does")
    parser.add_argument("--longest", action="store_true", help="also update on the longest dialogues there can be")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        name = with_8b_shape(given.model, Path(scratch)) if given.qwen3_8b_shape else given.model
        if given.longest:
            update_on_longest(name)
        compare_steps(name, given)
    if torch.cuda.is_available():
        print(f"Peak memory: {torch.cuda.max_memory_allocated() / 1e9:.1f} GB")
