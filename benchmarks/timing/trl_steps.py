"""A step of TRL's own GRPO, and of our adapter to it."""

import time
from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from datasets import Dataset
from transformers import PrinterCallback, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

from social_envs.training.trl_adapter import TalkTrainer
from timing.plain_training import DIALOGUES, ENV, GROUP, MAX_TOKENS, MAX_TURNS, Messages, lora


def talk_trainer(model: str, out: str, steps: int) -> float:
    return _last_step(TalkTrainer(ENV, model, _config(out, steps, DIALOGUES), max_turns=MAX_TURNS, peft_config=lora()))


def own_grpo(
    model: str, out: str, steps: int, prompts: list[Messages], replies: int, reward: Callable[..., list[float]]
) -> float:
    """It plays no talks, so it samples so many single replies to prompts that are given, all in one batch."""
    replies -= replies % GROUP
    data = Dataset.from_dict({"prompt": list(islice(cycle(prompts), steps * replies))})
    return _last_step(GRPOTrainer(model, reward, _config(out, steps, replies), data, peft_config=lora()))


def _config(out: str, steps: int, batch: int) -> GRPOConfig:
    sizes = {"per_device_train_batch_size": batch, "num_generations": GROUP, "max_completion_length": MAX_TOKENS}
    quiet = {"save_strategy": "no", "report_to": "none", "disable_tqdm": True}
    return GRPOConfig(out, max_steps=steps, use_cpu=True, bf16=False, activation_checkpointing=False, **sizes, **quiet)


class _StepClock(TrainerCallback):
    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self.start = time.perf_counter()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.seconds = time.perf_counter() - self.start


def _last_step(trainer: GRPOTrainer) -> float:
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(clock := _StepClock())
    trainer.train()
    return clock.seconds
