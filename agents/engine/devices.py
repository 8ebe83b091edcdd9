"""Where a model runs, in what precision, and with how much memory."""

import math
import mmap
from contextlib import suppress
from pathlib import Path

import psutil  # type: ignore[import-untyped]
import torch

from social_envs.core.errors import UsageError, suggest

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def pick_device(name: str | None = None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, TypeError, AssertionError, ImportError) as error:  # by how torch was built
        raise UsageError(f"Can't use the device {name!r} ({error}). Leave it out, and one is picked.") from error


def pick_dtype(device: torch.device, name: str | None = None) -> torch.dtype:
    """Half precision only on CUDA: it moves log-probabilities by tenths, which is worth it only for the speed there."""
    if name is None:
        fast = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if fast else torch.float32
    if str(name) not in _DTYPES:
        raise UsageError(f"No dtype {name!r}. {suggest(str(name), _DTYPES)}")
    return _DTYPES[name]


def cache_budget(device: torch.device) -> int:
    """Bytes for keys and values: half of what a GPU has free, or a third of main memory, which others need too."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 2
    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or one without a limit
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free // 3


def lazy_zeros(shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """Zeros that, on a CPU, take neither time nor memory until they are written to."""
    if device.type != "cpu" or not all(shape):
        return torch.zeros(shape, dtype=dtype, device=device)
    pages = mmap.mmap(-1, math.prod(shape) * dtype.itemsize, access=mmap.ACCESS_COPY)
    return torch.frombuffer(pages, dtype=dtype).view(shape)
