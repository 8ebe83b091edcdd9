"""What to say when a training doesn't fit on its GPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from social_envs.core.errors import UsageError


@contextmanager
def if_out_of_memory(way_out: str) -> Iterator[None]:
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise UsageError(f"The GPU is out of memory. {way_out}") from error
