"""A step of each trainer on a tiny random model, where the trainer's own work shows most.

All take one pass over a batch with a LoRA adapter, without a reference model. The first step of a run only warms up.
"""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from training_helpers import model_folder
from transformers.utils.logging import disable_progress_bar, set_verbosity_error

import social_envs
from social_envs.agents.reward_model import RewardModel
from social_envs.labelling import LabelSet
from timing import trl_steps
from timing.bench import Bench
from timing.clock import on_the_clock
from timing.comparison import Row, best, side_by_side
from timing.messages import fresh_talk
from timing.plain_training import (
    DIALOGUES,
    ENV,
    GROUP,
    MAX_TOKENS,
    MAX_TURNS,
    RANK,
    PlainTrainer,
    first_step,
    fit_reward_model,
)

METHODS = "ppo", "pacpo", "grpo", "dr-grpo", "gigpo", "graphgpo"
CANDIDATES = 16
_SETTINGS = {"batch": DIALOGUES, "minibatch": DIALOGUES, "epochs": 1, "rank": RANK, "dev_every": 0, "recompute": False}
_SAMPLING = {"group": GROUP, "max_tokens": MAX_TOKENS, "kl": 0, "temperature": 1}
_PLAIN, _TRL = "`generate` and a backward pass", "TRL's own GRPO on as many single replies"
_STEP = f"a step of {DIALOGUES} talks"


def rows(bench: Bench) -> Iterator[Row]:
    disable_progress_bar()
    set_verbosity_error()
    model = str(model_folder())
    yield from _on_talks(bench, model)
    yield from _on_labels(bench, model)
    if not bench.quick:  # it starts torch twice more
        given = _SETTINGS | _SAMPLING | {"model": model, "dialogues": DIALOGUES, "max_turns": MAX_TURNS, "out": "out"}
        flags = [f"--no-{k}" if v is False else f"--{k.replace('_', '-')}={v}" for k, v in given.items()]
        ours = partial(on_the_clock, partial(bench.command, "train", "grpo", ENV, *flags))
        script = {f"a script of {_PLAIN}": partial(on_the_clock, bench.job(first_step, model))}
        yield from side_by_side(bench, "`train grpo` command, one step", ours, script, rounds=2)


def _on_talks(bench: Bench, model: str) -> Iterator[Row]:
    plain, steps, methods = PlainTrainer(model), bench.size(2, 1), bench.size(METHODS, METHODS[:3])

    def own_grpo() -> float:
        def reward(completions: list[Any], **_: Any) -> list[float]:
            return [float(len(str(completion))) for completion in completions]

        return trl_steps.own_grpo(model, str(bench.folder()), steps, plain.prompts, len(plain.prompts), reward)

    contenders = {
        **{name: partial(_step, bench, name, model, max_turns=MAX_TURNS, **_SAMPLING) for name in methods},
        "adapter": lambda: trl_steps.talk_trainer(model, str(bench.folder()), steps),
        _PLAIN: partial(on_the_clock, plain.step),
        _TRL: own_grpo,
    }
    seconds = best(bench, contenders)
    for method in methods:
        others = {"pacpo": [_PLAIN, "ppo"], "grpo": [_PLAIN, _TRL]}.get(method, [_PLAIN])
        yield from (Row(f"`train` {method}: {_STEP}", seconds[method], other, seconds[other]) for other in others)
    yield from (Row(f"`TalkTrainer`: {_STEP}", seconds["adapter"], other, seconds[other]) for other in (_PLAIN, _TRL))

    teaching = PlainTrainer(model, max_turns=20)
    imitation = {"a backward pass": partial(on_the_clock, partial(teaching.step, social_envs.agents.load("scripted")))}
    yield from side_by_side(bench, f"`train` sft: {_STEP}", partial(_step, bench, "sft", model), imitation)


def _on_labels(bench: Bench, model: str) -> Iterator[Row]:
    run = social_envs.evaluate(ENV, split="train", limit=bench.size(16, 1), out=bench.folder())["folder"]
    labels = social_envs.label(run, rubric="verified")["folder"]
    labelled, trained = LabelSet(labels).rows(), []

    def fit() -> None:
        trained.append(bench.folder())
        social_envs.train_reward_model(labels, trained[-1], model, epochs=1, holdout=0)

    plain = {
        "a pass for each utterance": partial(on_the_clock, lambda: fit_reward_model(model, labelled, bench.folder()))
    }
    job = f"`train` reward-model: an epoch of {len(labelled)} utterances"
    yield from side_by_side(bench, job, partial(on_the_clock, fit), plain)

    scorer, rng = RewardModel.load(trained[-1]), Random(0)
    states = [row.observation for row in rng.choices(labelled, k=bench.size(10, 1))]

    def scoring(score: Any) -> float:
        groups = [[(seen, said) for said in fresh_talk(rng.randrange(10**6), turns=CANDIDATES)] for seen in states]
        return on_the_clock(lambda: [score(pairs) for pairs in groups])

    alone = {"one by one": partial(scoring, lambda pairs: [scorer(*pair) for pair in pairs])}
    job = f"`RewardModel.scores`: {CANDIDATES} candidates"
    yield from side_by_side(bench, job, partial(scoring, scorer.scores), alone, len(states))

    seen_by_prompt = {json.dumps(row.observation["messages"], sort_keys=True): row.observation for row in labelled}

    def reward(prompts: list[Any], completions: list[Any], **_: Any) -> list[float]:
        observations = (seen_by_prompt[json.dumps(prompt, sort_keys=True)] for prompt in prompts)
        return scorer.scores([(seen, said[0]["content"]) for seen, said in zip(observations, completions, strict=True)])

    prompts, steps = [row.observation["messages"] for row in labelled], bench.size(2, 1)
    ours = partial(_step, bench, "sotopia-rl", model, episodes=run, reward_model=trained[-1], warm_up=0, **_SAMPLING)
    theirs = {_TRL: lambda: trl_steps.own_grpo(model, str(bench.folder()), steps, prompts, DIALOGUES, reward)}
    yield from side_by_side(bench, f"`train` sotopia-rl: a step of {DIALOGUES} replies", ours, theirs)


def _step(bench: Bench, method: str, model: str, **settings: Any) -> float:
    dialogues = bench.size(2, 1) * DIALOGUES
    result = social_envs.train(
        method, ENV, model=model, out=bench.folder(), dialogues=dialogues, **_SETTINGS | settings
    )
    assert not result["unscored"] and not result["skipped_updates"], result
    last = json.loads(Path(result["folder"], "metrics.jsonl").read_bytes().splitlines()[-1])
    return last["play_seconds"] + last["update_seconds"]
