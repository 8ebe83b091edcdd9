"""Seeds that are the same in every process."""

from hashlib import blake2b


def derive_seed(*parts: int | str) -> int:
    """A 31-bit seed, which any server or library takes, and from which the parts can't be worked back."""
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=4).digest()) >> 1
