"""Scoring 16 candidates of one state at once, against one by one. docs/speed.md has the figure.

python benchmarks/reward_model_speed.py [REWARD_MODEL_FOLDER]

The states are those of scripted talks on the dev split, and each has 16 different candidates of the kind said there.
One by one is a plain call for each: an unpadded pass over the context and that candidate, with the context's tokens
cached. Without a folder, a model is trained for a moment on --encoder, since the weights don't change the speed.
"""

import argparse
from pathlib import Path
from random import Random
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import perf_counter

import torch

import social_envs
from social_envs.agents.reward_model import RewardModel
from social_envs.labelling import LabelSet, label
from social_envs.training.reward_model import MODEL, train_reward_model


def labelled(folder: Path, limit: int) -> str:
    social_envs.evaluate("hico/all", split="dev", limit=limit, out=folder)
    return label(folder, rubric="verified")["folder"]


def measure(model: RewardModel, rows: list, states: int, candidates: int) -> None:
    rng, utterances = Random(0), sorted({row.utterance for row in rows})
    groups = [
        [(row.observation, said) for said in rng.sample(utterances, candidates)] for row in rng.sample(rows, states)
    ]
    model.scores(groups[0])  # warm-up
    alone, together, gap = [], [], 0.0
    for pairs in groups:
        start = perf_counter()
        at_once = model.scores(pairs)  # first, so that it pays for the tokenising
        middle = perf_counter()
        one_by_one = [model(*pair) for pair in pairs]
        alone.append(perf_counter() - middle)
        together.append(middle - start)
        gap = max(gap, *(abs(a - b) for a, b in zip(at_once, one_by_one, strict=True)))

    paths = [model.network.formatter.path(*pair) for pairs in groups for pair in pairs]
    context, said = fmean(sum(map(len, path[:-1])) for path in paths), fmean(len(path[-1]) for path in paths)
    ratios = [a / b for a, b in zip(alone, together, strict=True)]
    print(f"{model.network.backbone.device}, {torch.get_num_threads()} threads, {states} states")
    print(f"Tokens: {context:.0f} in a context, {said:.0f} in each of {candidates} candidates")
    print(f"One by one: {1000 * median(alone):.0f} ms a state. At once: {1000 * median(together):.0f} ms")
    print(f"Ratio: {sum(alone) / sum(together):.1f} (by state, {min(ratios):.1f} to {max(ratios):.1f})")
    print(f"Largest difference of a score: {gap:.1e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--encoder", default=MODEL)
    parser.add_argument("--states", type=int, default=20)
    parser.add_argument("--candidates", type=int, default=16)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch, "model")
        if not args.folder:
            train_reward_model(labelled(Path(scratch, "few"), 1), folder, args.encoder, epochs=1)
        rows = LabelSet(labelled(Path(scratch, "states"), 12)).rows()
        measure(RewardModel.load(folder), rows, args.states, args.candidates)
