"""The study's starting point: a small language model, trained from scratch on scripted talks until it half works."""

import itertools
import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import disguised
import torch
from small_model import make_small_model
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from transformers import AutoModelForCausalLM, AutoTokenizer

import social_envs
from social_envs.agents.baselines import RandomMoves
from social_envs.agents.engine.devices import pick_device
from social_envs.agents.hico_player import Seat
from social_envs.agents.local import LocalModel
from social_envs.agents.options import ModelOptions
from social_envs.core.seeds import derive_seed
from social_envs.hico.plan import kept
from social_envs.training.learner import has_bf16_instructions

GOOD_ENOUGH = 0.25  # dev success; the study asks for 20 to 40%
MAX_TOKENS = 56
TALKS_A_STEP, STEPS_A_CHECK, LR, RISING_STEPS = 32, 500, 1.5e-3, 100
SLIPS = 0.4  # the chance of a wrong offer, wherever a plan is due
IGNORED = -100


def slip(observation) -> str | None:
    """Now and then, an offer that the other player will refuse."""
    me = Seat(observation)
    if observation["phase"] != "talk" or not me.known or me.ledger.deal or me.rng.random() > SLIPS:
        return None
    world = me.world(me.known)
    guesses = [*me.setting.candidates(world), *(RandomMoves().record(me) for _ in range(4))]
    tried = [entry.plan for entry in me.ledger.entries]
    wrong = [plan for plan in guesses if plan.kind == "agreement" and plan not in tried]
    wrong = [plan for plan in wrong if not kept(me.setting.own_rules(me.other, world[me.other], plan))]
    return me.say(me.setting.offers(me.rng.choice(wrong))) if wrong else None


class Talks(IterableDataset):
    """The scripted player's side of endless talks in disguise. All but the brief and the slips is predicted.

    A model errs, and from faultless talks alone it wouldn't know how the scripted player carries on after a refusal.
    """

    def __init__(self, tokenizer, seed: int) -> None:
        self.tokenizer, self.seed = tokenizer, seed

    def __iter__(self) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        worker, player = get_worker_info(), social_envs.agents.load("scripted")
        envs = [social_envs.make_single(disguised.ID, role=role) for role in (0, 1)]
        for number in itertools.count():
            env, over, unlearnt = envs[number % 2], False, [0]
            observation, _ = env.reset(seed=derive_seed(self.seed, worker.id if worker else 0, number))
            while not over:
                if wrong := slip(observation):
                    unlearnt.append(len(observation["messages"]))
                observation, _, over, _, info = env.step(wrong or player(observation))
            if info["outcome"]["success"]:
                ids = torch.tensor(self.tokenizer.apply_chat_template(observation["messages"])["input_ids"])
                ends = (ids == self.tokenizer.eos_token_id).long()
                yield ids, ids.masked_fill(torch.isin(ends.cumsum(0) - ends, torch.tensor(unlearnt)), IGNORED)


def padded(talks: list) -> dict[str, torch.Tensor]:
    """To one of a few lengths, since a CPU compiles its kernels anew for each."""
    length = math.ceil(max(len(ids) for ids, _ in talks) / 32) * 32
    ids, labels = torch.zeros(len(talks), length, dtype=torch.long), torch.full((len(talks), length), IGNORED)
    for row, (own_ids, own_labels) in enumerate(talks):
        ids[row, : len(own_ids)], labels[row, : len(own_ids)] = own_ids, own_labels
    return {"input_ids": ids, "labels": labels}


def dev_success(policy: LocalModel) -> float:
    with TemporaryDirectory() as out:
        run = social_envs.evaluate("hico/all", policy, split="dev", repeats=2, resample=True, concurrency=192, out=out)
    print({family: round(row["success"]["mean"], 2) for family, row in run["by_family"].items()}, flush=True)
    return run["success"]["mean"]


def make_start(folder: Path, good_enough: float = GOOD_ENOUGH) -> Path:
    """Resumes from the last check. Adam's moments start anew then, so the learning rate rises again."""
    log = folder / "checks.json"
    checks = json.loads(log.read_text()) if log.exists() else []
    if checks and checks[-1]["dev_success"] >= good_enough:
        return folder
    make_small_model(folder, [disguised.ID])
    device, tokenizer = pick_device(), AutoTokenizer.from_pretrained(folder)
    talks = Talks(tokenizer, seed=len(checks))
    batches = iter(DataLoader(talks, TALKS_A_STEP, collate_fn=padded, num_workers=max(1, os.cpu_count() - 2)))
    model = AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager", use_kernels=False).to(device)
    policy = LocalModel.from_model(model, tokenizer, ModelOptions(max_tokens=MAX_TOKENS))
    optimiser = torch.optim.AdamW(model.parameters(), LR, betas=(0.9, 0.98), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1 / RISING_STEPS, total_iters=RISING_STEPS)
    half = device.type == "cuda" or has_bf16_instructions()
    while not checks or checks[-1]["dev_success"] < good_enough:
        for batch in itertools.islice(batches, STEPS_A_CHECK):
            with torch.autocast(device.type, torch.bfloat16, enabled=half):
                loss = model(**{name: ids.to(device) for name, ids in batch.items()}, use_cache=False).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        seen = (len(checks) + 1) * STEPS_A_CHECK * TALKS_A_STEP
        checks.append({"talks": seen, "loss": loss.item(), "dev_success": dev_success(policy)})
        model.save_pretrained(folder)
        log.write_text(json.dumps(checks))
        print(checks[-1], flush=True)
    return folder
