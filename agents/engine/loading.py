"""From a name or a folder to a model, its tokenizer and its adapter."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils.peft_utils import find_adapter_config_file

from social_envs.agents.engine.matmul import store_by_column
from social_envs.agents.engine.weights import Adapter, LowRank
from social_envs.core.errors import UsageError

# On a GPU, transformers would otherwise download kernels and run them, and fail where the Hub can't be reached.
NO_HUB_CODE: dict[str, Any] = {"trust_remote_code": False, "use_kernels": False}
_NAME_A_POLICY = (
    "Name a causal language model on the Hugging Face Hub, such as HuggingFaceTB/SmolLM2-135M-Instruct, "
    "or a folder that holds one or a LoRA adapter."
)


@contextmanager
def loading(name: str, way_out: str = _NAME_A_POLICY) -> Iterator[None]:
    """Turn whatever the libraries make of a wrong name or a damaged folder into one error."""
    try:
        yield
    except UsageError:
        raise
    except (OSError, ValueError, RuntimeError, TypeError, SafetensorError) as error:
        cause, folder = str(error).strip().partition("\n")[0], Path(name)
        if name.startswith((".", "/", "~")) and not folder.is_dir():
            cause = "there is no such folder"
        elif folder.is_dir() and not any(folder.glob("*config.json")):
            cause = "it holds no model; a training that hasn't finished has none yet"
        raise UsageError(f"Can't load {name} ({cause}). {way_out}") from error


def identity(name: str) -> object:
    """Equal for two names of the same weights, and different once a folder's files are written anew."""
    if not (folder := Path(name)).is_dir():
        return name
    return folder.resolve(), max((file.stat().st_mtime_ns for file in folder.glob("*.safetensors")), default=0)


def load_model(name: str, device: torch.device, dtype: torch.dtype) -> Any:
    model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype, device_map=device, **NO_HUB_CODE)
    store_by_column(model.requires_grad_(False))
    return model


def load_tokenizer(name: str, base: str) -> Any:
    """An adapter's folder may bring a tokenizer of its own."""
    source = name if Path(name, "tokenizer_config.json").is_file() else base
    return AutoTokenizer.from_pretrained(source, trust_remote_code=False)


def lora_config(name: str) -> Any | None:
    """The adapter's settings, or None for a whole model."""
    if find_adapter_config_file(name) is None:
        return None
    from peft import LoraConfig, PeftConfig  # seconds to import, so only for those who need it

    config = PeftConfig.from_pretrained(name)
    if not isinstance(config, LoraConfig) or not config.base_model_name_or_path:
        raise UsageError(
            f"hf:{name} isn't a LoRA adapter that names its base model. Merge it, and save the whole model."
        )
    return config


def rewrites_base(config: Any) -> bool:
    """Whether loading this adapter writes to the base weights, as PiSSA and trained biases do."""
    return config.bias != "none" or config.init_lora_weights not in (True, False, "gaussian")


def load_lora(model: Any, name: str, trainable: bool = False) -> Any:
    from peft import PeftModel

    return PeftModel.from_pretrained(model, name, is_trainable=trainable, torch_device=str(model.device))


def plain_adapter(peft_model: Any) -> Adapter | None:
    """The live LoRA matrices of a peft model, or None if it does more than add them to layers that see every token."""
    from peft.tuners import lora
    from peft.tuners.tuners_utils import BaseTunerLayer
    from peft.utils.other import AuxiliaryTrainingWrapper

    model, active = peft_model.get_base_model(), peft_model.active_adapter
    if peft_model.peft_config[active].lora_bias or peft_model.peft_config[active].layer_replication:
        return None
    layers = {}
    for name, module in model.named_modules():
        if not isinstance(module, BaseTunerLayer | AuxiliaryTrainingWrapper):
            continue
        sees_every_token = module is not model.get_output_embeddings() and "expert" not in name
        if type(module) is not lora.Linear or module.lora_variant or not sees_every_token:
            return None
        down, up = (matrices[active].get_parameter("weight") for matrices in (module.lora_A, module.lora_B))
        layers[name] = LowRank(down, up, module.scaling[active])
    return Adapter(layers)
