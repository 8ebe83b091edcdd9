"""What decides a training's result. A folder is resumed only with the recipe that it was begun with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from social_envs.agents.fingerprints import of_files
from social_envs.core.errors import UsageError
from social_envs.core.paths import user_path
from social_envs.evaluation.settings import describe_differences

_MODEL_FILES = ("*.safetensors", "*.bin", "config.json", "tokenizer.json", "*.jinja")  # not a trainer's logs


class Recipe(BaseModel):
    settings: dict[str, Any]
    inputs: dict[str, str | None]  # by setting, a digest of what it names, such as a model's weights

    def check_against(self, stored: Mapping[str, Any], file: Path) -> None:
        """An input counts by its content, so another path to it is no difference, and an edited file is one."""
        try:
            before = Recipe.model_validate(stored)
        except ValidationError:
            raise UsageError(f"{file} is damaged. Restore it, or start anew in another folder.") from None
        same = {name for name, content in self.inputs.items() if content and content == before.inputs.get(name)}
        pairs = {name: (before.settings.get(name), now) for name, now in self.settings.items() if name not in same}
        pairs |= {f"the content of {name}": (before.inputs.get(name), now) for name, now in self.inputs.items()}
        if changes := {name: (then, now) for name, (then, now) in pairs.items() if then != now}:
            raise UsageError(
                f"{file} is of a run with other settings ({'; '.join(describe_differences(changes))}). "
                "Use that run's settings, or choose another folder."
            )


def model_content(name: str) -> str | None:
    """None for a model on the Hub, which counts by its name."""
    return of_files(*(str(file) for kind in _MODEL_FILES for file in sorted(user_path(name).glob(kind))))
