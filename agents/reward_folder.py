"""A reward model's folder, and the check that it is as training left it."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from social_envs.agents.fingerprints import digest, of_files
from social_envs.core.errors import UsageError

FORMAT = 1
INFO = "reward_model.json"
_EDITABLE = {INFO: {"weights", "digests"}, "adapter_config.json": {"base_model_name_or_path"}}  # by file, its keys
_RESTORE = "Restore it, or train anew in another folder."


class Info(BaseModel):
    """The part of reward_model.json that is needed to use the model."""

    dimensions: list[str]
    weights: dict[str, float]
    reading: dict[str, Any]
    trained_on: list[str]
    digests: dict[str, str | None]  # by file


def digests_of(folder: Path) -> dict[str, str | None]:
    """By file. A damaged model often loads, and then scores nonsense."""
    return {file.name: _digest(file) for file in sorted(folder.iterdir()) if file.name != "README.md"}


def read_info(folder: Path) -> dict[str, Any]:
    """What reward_model.json holds, if the folder is as training left it."""
    try:
        info: dict[str, Any] = json.loads((folder / INFO).read_bytes())
        is_later = info["format"] > FORMAT
        digests = {} if is_later else Info.model_validate(info).digests
    except OSError as error:
        way_out = "Name a folder that `train reward-model` has finished."
        raise UsageError(f"{folder} is no reward model ({INFO}: {error.strerror}). {way_out}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError(f"{folder / INFO} is damaged. {_RESTORE}") from None
    if is_later:
        raise UsageError(f"{folder} was written by a later version of social-envs. Upgrade to open it.")
    for name in (INFO, *digests):
        if digests.get(name) != _digest(folder / name):
            raise UsageError(f"{folder / name} is damaged or missing. {_RESTORE}")
    return info


def _digest(file: Path) -> str | None:
    if file.name not in _EDITABLE:
        return of_files(str(file))
    try:
        fixed = {key: value for key, value in json.loads(file.read_bytes()).items() if key not in _EDITABLE[file.name]}
    except (OSError, ValueError, AttributeError, RecursionError):
        return None
    return digest(json.dumps(fixed, sort_keys=True))
