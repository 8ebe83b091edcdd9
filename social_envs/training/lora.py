"""A new LoRA adapter, for a policy and for a reward model alike."""

from pathlib import Path
from typing import Any

from peft import LoraConfig, get_peft_model
from transformers.pytorch_utils import Conv1D


def with_new_adapter(base: Any, rank: int) -> Any:
    transposed = any(isinstance(layer, Conv1D) for layer in base.modules())  # as GPT-2 stores its weights
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", fan_in_fan_out=transposed)
    model = get_peft_model(base, config)
    if (folder := Path(base.name_or_path)).is_dir():  # so that the adapter loads from any working folder
        config.base_model_name_or_path = str(folder.resolve())
    return model
