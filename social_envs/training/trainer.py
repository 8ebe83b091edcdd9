"""The one trainer: play a batch, credit its tokens, update, and save. Every process takes a share of each."""

import logging
import math
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from datetime import timedelta
from random import Random
from typing import Any

import torch
from accelerate import Accelerator, InitProcessGroupKwargs  # type: ignore[import-untyped]
from accelerate.tracking import get_available_trackers  # type: ignore[import-untyped]
from accelerate.utils import gather_object  # type: ignore[import-untyped]

from social_envs.core.errors import PolicyError, UsageError
from social_envs.core.paths import user_path
from social_envs.core.seeds import derive_seed
from social_envs.core.waiting import together, wait_for
from social_envs.evaluation.measures import scales_of
from social_envs.evaluation.pool import Progress
from social_envs.evaluation.training_report import write_training_report
from social_envs.training import figures
from social_envs.training.dialogue import Dialogue, Group
from social_envs.training.experience import Experience, add_advantages, credited, note_before_update
from social_envs.training.folder import WARM_UP, TrainingFolder
from social_envs.training.learner import Learner
from social_envs.training.lineup import Lineup
from social_envs.training.memory import if_out_of_memory
from social_envs.training.methods import METHODS
from social_envs.training.settings import Settings
from social_envs.training.update import Updater

PATIENCE = 3  # batches in a row with nothing scored, after which a run stops rather than spend its budget
_SAVE_MEMORY = "Pass --recompute and a lower --pass-tokens, which resumes the run. Or start anew with shorter talks."

log = logging.getLogger("social_envs")


def run(
    settings: Settings,
    warm_up: Settings | None,
    given: Mapping[str, Any],
    out: str | os.PathLike[str],
    progress: Progress,
) -> dict[str, Any]:
    if missing := sorted(set(settings.trackers) - set(map(str, get_available_trackers()))):
        raise UsageError(f"The tracker {missing[0]!r} isn't installed, or accelerate doesn't know it. Install it.")
    if not warm_up:
        return _train(Lineup(settings, given), out, progress)
    start = user_path(out) / WARM_UP
    lineup = Lineup(settings.model_copy(update={"model": str(start.resolve())}), given)  # first, for its refusals
    TrainingFolder(out, lineup.recipe()).result()
    total, callables = warm_up.dialogues + settings.dialogues, {**given, "credit": None, "gate": None}
    first = _train(Lineup(warm_up, callables), start, lambda done, _: progress(done, total))
    return _train(lineup, out, lambda done, _: progress(warm_up.dialogues + done, total)) | {"warm_up": first}


def _train(lineup: Lineup, out: str | os.PathLike[str], progress: Progress) -> dict[str, Any]:
    folder = TrainingFolder(out, lineup.recipe())
    accelerator = Accelerator(
        cpu=not (torch.cuda.is_available() or torch.mps.is_available()),
        log_with=list(lineup.settings.trackers) or None,
        project_dir=folder.path,
        kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(hours=6))],  # the others wait for a dev evaluation
    )
    with folder.locked() if accelerator.is_main_process else nullcontext(), if_out_of_memory(_SAVE_MEMORY):
        result = folder.result() or Trainer(lineup, folder, accelerator).train(progress)
    accelerator.wait_for_everyone()
    return {**result, "folder": str(folder.path)}


class Trainer:
    """All randomness comes from the seed and the step's number, so a checkpoint needs no generator's state."""

    def __init__(self, lineup: Lineup, folder: TrainingFolder, accelerator: Accelerator) -> None:
        self.lineup, self.folder, self.accelerator, self.settings = lineup, folder, accelerator, lineup.settings
        self.learner = Learner(self.settings, accelerator.device)
        self.updater, self.source = Updater(self.learner, accelerator), lineup.source(self.learner)
        self.history: list[dict[str, Any]] = []  # a row for each step, from step 0, before any training
        self._has_dev = bool(self.settings.dev_every) and accelerator.is_main_process and lineup.can_evaluate()
        self._groups = math.ceil(self.settings.dialogues / self.settings.group_size)
        self._groups_a_step = self.settings.batch // self.settings.group_size
        self._steps = math.ceil(self._groups / self._groups_a_step)

    def train(self, progress: Progress) -> dict[str, Any]:
        self._start()
        idle = 0
        latest: list[Experience] = []  # the last batch that had something in it
        for step in range(len(self.history), self._steps + 1):
            progress(self.history[-1]["dialogues"], self._groups * self.settings.group_size)
            row, groups, batch = self._step(step)
            idle = idle + 1 if row["unscored"] and not batch else 0
            if idle:
                error = figures.commonest_error(groups)
                if idle == min(PATIENCE, self._steps):
                    raise PolicyError(f"No dialogue can be scored. {error} The same command resumes the run.")
                log.warning("Step %d has no scored dialogue, so it makes no update. %s", step, error)
            self._note(row)
            latest = batch or latest
            if (step == self._steps and self._has_updated()) or (batch and self.folder.checkpoint.is_due):
                self._save(latest)
        if not self._has_updated():
            raise UsageError(
                f"No dialogue had anything to train on. Raise max_turns, which is {self.settings.max_turns}, or for "
                "SFT, use a teacher who succeeds within it."
            )
        progress(self.history[-1]["dialogues"], self._groups * self.settings.group_size)
        return self._finish()

    def _has_updated(self) -> bool:
        return any(row.get("updated") for row in self.history)

    def _step(self, step: int) -> tuple[dict[str, Any], list[Group], list[Experience]]:
        settings, method, started = self.settings, METHODS[self.settings.method], time.perf_counter()
        numbers = range((step - 1) * self._groups_a_step, min(step * self._groups_a_step, self._groups))
        share = numbers[self.accelerator.process_index :: self.accelerator.num_processes]
        played = wait_for(together(map(self.source, share)))
        self.learner.policy.engine.free_cache()  # the backward pass needs the memory
        collected = time.perf_counter()

        scored = [[member for member in group if isinstance(member, Dialogue)] for group in played]
        own = [credited(group, self.lineup.credit) if group else [] for group in scored]
        if settings.method != "sft":
            note_before_update(self.learner, [experience for group in own for experience in group])
        gathered = sorted(gather_object(list(zip(share, played, own, strict=True))), key=lambda entry: entry[0])
        groups, batch = [group for _, group, _ in gathered], [one for *_, some in gathered for one in some]

        row: dict[str, Any] = {"step": step, "dialogues": numbers.stop * settings.group_size, "updated": bool(batch)}
        row |= figures.counts(groups) | figures.means(batch, self.lineup.game.metrics)
        if batch:
            add_advantages(batch, method, settings.lam)
            rng = Random(derive_seed(settings.seed, "minibatches", step))
            row |= self.updater.update(batch, (step - 0.5) / self._steps, rng)
        row |= {"play_seconds": collected - started, "update_seconds": time.perf_counter() - collected}
        return row, groups, batch

    def _start(self) -> None:
        if checkpoint := self.folder.checkpoint.load():
            self.updater.restore(checkpoint)
            self.history = checkpoint["history"]
        self.accelerator.wait_for_everyone()  # all have read the checkpoint before a new one can be written
        if self.accelerator.is_main_process:
            if checkpoint:
                log.warning("Resuming %s after %d dialogues.", self.folder.path, self.history[-1]["dialogues"])
            self.folder.info["trained_on"] = self.lineup.trained_on()
            self.folder.save_info()
            self.folder.rewrite_metrics(self.history)
        plain = {name: v for name, v in self.folder.info["settings"].items() if isinstance(v, int | float | str)}
        self.accelerator.init_trackers("social-envs", plain)
        if not self.history:
            self._note({"step": 0, "dialogues": 0})

    def _note(self, row: dict[str, Any]) -> None:
        every, step = self.settings.dev_every, row["step"]
        if self._has_dev and (
            step in (0, self._steps) or row["dialogues"] // every > self.history[-1]["dialogues"] // every
        ):
            row["dev"] = self.lineup.evaluate(self.learner, self.folder.path / "dev" / str(row["dialogues"]))
            self.learner.policy.engine.free_cache()
        self.history.append(row)
        if self.accelerator.is_main_process:
            self.folder.add_metrics(row)
            dev = {f"dev/{name}": row["dev"][name]["mean"] for name in self.lineup.game.metrics if "dev" in row}
            self.accelerator.log({n: v for n, v in (row | dev).items() if isinstance(v, int | float)}, step)

    def _save(self, batch: Sequence[Experience]) -> None:
        if not self.accelerator.is_main_process:
            return
        if batch:
            self.folder.save_last_batch(figures.talks(batch))
        self.folder.checkpoint.save({**self.updater.state(), "history": self.history}, self.learner.save)
        write_training_report(self.folder.path)

    def _finish(self) -> dict[str, Any]:
        steps = self.history[1:]
        totals = ("scored", "unscored", "teacher_failures", "flat_groups", "play_seconds", "update_seconds")
        result = self.folder.info["result"] = {
            "method": self.settings.method,
            "env": self.lineup.game.id,
            "scales": scales_of(self.lineup.game),
            "dialogues": steps[-1]["dialogues"],
            "skipped_updates": sum(not row["updated"] for row in steps),
            **{name: sum(row[name] for row in steps) for name in totals},
            "dev": [{"dialogues": row["dialogues"], **row["dev"]} for row in self.history if "dev" in row],
        }
        if self.accelerator.is_main_process:
            write_training_report(self.folder.path)  # a run may have been killed just before its last one
            self.folder.save_info()
            for tracker in self.accelerator.trackers:
                tracker.finish()
        return result
