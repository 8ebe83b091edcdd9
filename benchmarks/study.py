"""Every method and ablation, from one start, on one budget, tuned alike, over several seeds.

    python benchmarks/study.py --workers 16

Each arm tries the same learning rates on the dev split, and is then trained anew with each seed and measured on the
test split. The same command resumes. It is sized for a GPU, which the workers share.
"""

import argparse
import gc
import json
import multiprocessing
import shutil
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import torch
import transformers
from study_start import MAX_TOKENS, make_start
from study_tables import print_tables

import social_envs
from social_envs.credit import ABLATIONS, ALPHA, BETA
from social_envs.evaluation.store import RunFolder
from social_envs.training.settings import applies

ENV = "hico/all"
REWARD_MODEL_ARM = "grpo on the reward model"
ARMS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in ("ppo", "pacpo", "grpo", "dr-grpo", "gigpo", "graphgpo", "sft")},
    **{f"pacpo, {ablation}": ("pacpo", {"ablation": ablation}) for ablation in ABLATIONS},
    REWARD_MODEL_ARM: ("sotopia-rl", {"warm_up": 0, "group": 8}),
}
RATES = (3e-4, 7e-4, 1.5e-3)
GRID = ((0.0, 0.1), (0.25, 0.0), (0.25, 0.3), (0.5, 0.1), (0.5, 0.3))  # alpha and beta, besides the published pair
TUNING_SEED = 100
OUTPUTS_A_DIALOGUE = 4  # single-turn GRPO gets as many replies as the others' dialogues have outputs
SHARED = {"resample": True, "max_turns": 16, "max_tokens": MAX_TOKENS, "dev_every": 0, "recompute": False}
SHARED |= {"rank": 16, "epochs": 2, "decay": False, "kl": 0.0, "temperature": 1.0, "pass_tokens": 8192}
SHARED |= {"critic_lr": 3e-3}
ENGINE = {"dtype": "float32", "cache_gb": 2}  # half precision gains nothing here, and the workers share the memory


class Trial(NamedTuple):
    arm: str  # or "start", which is only measured
    split: str
    seed: int
    lr: float = 0.0
    alpha: float = ALPHA
    beta: float = BETA


def trial_of(row: dict[str, Any]) -> Trial:
    return Trial(*(row[name] for name in Trial._fields))


def measure(model: Path, trial: Trial, out: Path, limit: int | None) -> dict[str, Any]:
    repeats = {"resample": True, "repeats": 4} if trial.split == "dev" else {"repeats": 1}
    options = {"max_tokens": MAX_TOKENS, "extra": ENGINE, "concurrency": 400, "limit": limit}
    run = social_envs.evaluate(ENV, f"hf:{model}", split=trial.split, seed=trial.seed, out=out, **repeats, **options)
    successes: dict[str, list[bool]] = {}
    for episode in RunFolder(out).episodes():
        if episode["outcome"]:
            successes.setdefault(episode["scenario"], []).append(episode["outcome"]["success"])
    by_scenario = {scenario: fmean(values) for scenario, values in successes.items()}
    return {"success": by_scenario, "both_worlds": run["both_worlds"]["mean"], "unscored": run["unscored"]}


def carry_out(trial: Trial, args: argparse.Namespace) -> dict[str, Any]:
    model, folder, seconds = args.out / "start", args.out / "trials" / "-".join(map(str, trial)), 0.0
    if trial.arm != "start":
        method, own = ARMS[trial.arm]
        sizes = {"dialogues": args.dialogues, "batch": args.batch, "minibatch": args.batch // 4}
        if method == "sotopia-rl":
            sizes = {name: size * OUTPUTS_A_DIALOGUE for name, size in sizes.items()}
            own = own | {"episodes": args.out / "labelled" / "train", "reward_model": args.out / "reward-model"}
        own = SHARED | sizes | own | {name: getattr(trial, name) for name in ("seed", "lr", "alpha", "beta")}
        settings = {name: value for name, value in own.items() if applies(name, method)}
        result = social_envs.train(method, ENV, model=model, out=folder, extra=ENGINE, **settings)
        model, seconds = folder, result["play_seconds"] + result["update_seconds"]
    row = {**trial._asdict(), "seconds": seconds, **measure(model, trial, folder / trial.split, args.limit)}
    shutil.rmtree(folder)
    gc.collect()
    torch.cuda.empty_cache()
    return row


def make_reward_model(args: argparse.Namespace) -> None:
    """From the start's own talks, labelled with verified credit. The start is its backbone too."""
    start, labels = args.out / "start", []
    if (args.out / "reward-model" / "reward_model.json").exists():
        return
    for split in ("train", "dev"):
        options = {"max_turns": SHARED["max_turns"], "max_tokens": MAX_TOKENS, "extra": ENGINE, "limit": args.limit}
        out = args.out / "labelled" / split
        social_envs.evaluate(
            ENV, f"hf:{start}", split=split, resample=True, repeats=4, concurrency=400, out=out, **options
        )
        labels.append(social_envs.label(out, rubric="verified", probe="scripted")["folder"])
    made = social_envs.train_reward_model(
        labels, args.out / "reward-model", str(start), batch_size=16, learning_rate=3e-4
    )
    print("The reward model, on dev:", made["report"], flush=True)


def set_up_worker() -> None:
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()


class Study:
    def __init__(self, args: argparse.Namespace, pool: Executor) -> None:
        self.args, self.pool, self.log = args, pool, args.out / "results.jsonl"
        rows = map(json.loads, self.log.read_text().splitlines()) if self.log.exists() else ()
        self.results = {trial_of(row): row for row in rows}
        self.jobs: set[Future] = set()

    def submit(self, trials: Iterable[Trial]) -> list[Future]:
        jobs = [self.pool.submit(carry_out, trial, self.args) for trial in trials if trial not in self.results]
        self.jobs.update(jobs)
        return jobs

    def wait_for(self, jobs: Iterable[Future]) -> None:
        """Whatever else finishes meanwhile is written down too."""
        awaited = set(jobs)
        while awaited & self.jobs:
            done, self.jobs = wait(self.jobs, return_when=FIRST_COMPLETED)
            for row in filter(None, (job.result() for job in done)):
                trial = trial_of(row)
                self.results[trial] = row
                with self.log.open("a") as file:
                    file.write(json.dumps(row) + "\n")
                print(*trial, f"{self.success(trial):.1%} in {row['seconds']:.0f} s", flush=True)

    def success(self, trial: Trial) -> float:
        return fmean(self.results[trial]["success"].values())

    def run(self) -> None:
        seeds = range(self.args.seeds)
        tuning = {arm: [Trial(arm, "dev", TUNING_SEED, lr) for lr in RATES] for arm in ARMS}
        late = tuning.pop(REWARD_MODEL_ARM)

        def finals(trials: list[Trial]) -> list[Trial]:
            return [max(trials, key=self.success)._replace(split="test", seed=seed) for seed in seeds]

        self.jobs.add(self.pool.submit(make_reward_model, self.args))
        self.submit(chain(*tuning.values()))
        self.submit([Trial("start", "dev", TUNING_SEED), *(Trial("start", "test", seed) for seed in seeds)])
        self.wait_for(self.jobs)
        late_jobs, pacpo = self.submit(late), max(tuning["pacpo"], key=self.success)
        self.submit(pacpo._replace(alpha=alpha, beta=beta) for alpha, beta in GRID)
        self.submit(chain(*map(finals, tuning.values())))
        self.wait_for(late_jobs)
        self.submit(finals(late))
        self.wait_for(self.jobs)
        print_tables(list(self.results.values()))


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/study"), help="other sizes need another folder")
    parser.add_argument("--dialogues", type=int, default=1024, help="that each trial trains on")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--limit", type=int, help="scenarios to measure on; all by default")
    parser.add_argument("--workers", type=int, default=1, help="trials at a time")
    return parser


def workers(count: int) -> Executor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), initializer=set_up_worker)


if __name__ == "__main__":
    given = arguments().parse_args()
    make_start(given.out / "start")
    with workers(given.workers) as executor:
        Study(given, executor).run()
