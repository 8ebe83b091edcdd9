"""Short digests that tell apart what goes by one name: retrained weights, or another function."""

import dis
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType

from pydantic_core import to_json

from social_envs.agents.options import LoadedModel
from social_envs.agents.programmed import Programmed
from social_envs.core.errors import UsageError
from social_envs.core.paths import user_path
from social_envs.core.policy import Policy, name_of

_BLOCKS, _BLOCK_BYTES = 1024, 4096  # a larger file is sampled evenly
_DEPTH = 6  # a closure may hold itself
_SB3 = "py:social_envs.agents.sb3_player:SB3Player"  # by name, since importing it takes torch


def digest(value: object) -> str:
    return sha256(to_json(value, fallback=str)).hexdigest()[:12]


def fingerprint(policy: Policy) -> str | None:
    """None where the name says all that can be known."""
    if isinstance(policy, LoadedModel):
        return policy.fingerprint()
    if name_of(policy) == _SB3:
        return of_files(path := vars(policy)["path"], f"{path}.zip")  # SB3 supplies a missing suffix
    return digest(_traits(policy, _DEPTH)) if isinstance(policy, FunctionType | MethodType | partial) else None


def of_files(*names: str) -> str | None:
    """Of the content of these files, and of those directly in these folders. None if there are none."""
    paths = [user_path(name) for name in names]
    try:
        files = [file for path in paths for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path])]
        contents = [sha256(b"".join(_blocks(file))).hexdigest() for file in files if file.is_file()]
    except OSError as error:
        raise UsageError(f"Can't read {error.filename} ({error.strerror}). Make it readable, or move it.") from None
    return digest(contents) if contents else None


def _blocks(path: Path) -> Iterator[bytes]:
    size = path.stat().st_size
    with path.open("rb") as file:
        for offset in range(0, size, max(_BLOCK_BYTES, size // _BLOCKS)):
            file.seek(offset)
            yield file.read(_BLOCK_BYTES)


def _traits(value: object, depth: int) -> object:
    """Code, and the constants bound to it. What can change while a policy plays counts by its type alone."""

    def each(*parts: object) -> list[object]:
        return [_traits(part, depth - 1) for part in parts] if depth else []

    match value:
        case str() | bytes() | int() | float() | Path() | None:
            return ascii(value)
        case tuple():
            return each(*value)
        case frozenset():
            return sorted(map(str, each(*value)))
        case CodeType():
            return each(value.co_code, *value.co_names, *value.co_consts)
        case FunctionType(__code__=code):
            counters = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_DEREF"}
            cells = zip(code.co_freevars, value.__closure__ or (), strict=True)
            held = [cell.cell_contents for name, cell in cells if name not in counters and cell != CellType()]
            return each(code, value.__defaults__, *(value.__kwdefaults__ or {}).items(), *held)
        case MethodType():
            return each(value.__func__, value.__self__)
        case partial():
            return each(value.func, *value.args, *value.keywords.items())
        case Programmed():
            return value.spec
        case LoadedModel():
            return name_of(value), value.options.sampling, value.fingerprint()
    return type(value).__qualname__
