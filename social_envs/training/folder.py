"""The training folder. Whenever a process is killed, it holds a whole checkpoint and a model that `hf:` loads."""

import json
import os
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from social_envs.agents.fingerprints import digest
from social_envs.core.errors import UsageError
from social_envs.evaluation.files import Folder, replacing
from social_envs.evaluation.training_report import FORMAT, INFO, LAST_BATCH, METRICS, read_info
from social_envs.training.checkpoint import Checkpoint
from social_envs.training.recipe import Recipe

WARM_UP = "sft"


class TrainingFolder(Folder):
    def __init__(self, path: str | os.PathLike[str], recipe: Recipe) -> None:
        super().__init__(path)
        self._recipe, self.checkpoint = recipe, Checkpoint(self.path, recipe)
        self.info: dict[str, Any] = {
            "format": FORMAT,
            **recipe.model_dump(),
            "versions": {name: version(name) for name in ("social-envs", "torch", "transformers", "peft")},
            "trained_on": [],
            "result": None,  # until the run is finished
        }

    def result(self) -> dict[str, Any] | None:
        """What an earlier run of these settings ended in, if it did. Anything else in the folder is refused."""
        if not (self.path / INFO).exists():
            if any(file.name != WARM_UP for file in self.path.glob("[!.]*")):
                raise UsageError(f"{self.path} holds files that are no training run's. Choose a new or empty folder.")
            return None
        stored = read_info(self.path)
        if not (stored["result"] or self.checkpoint.path.exists() or any(self.path.glob("*.safetensors"))):
            return None  # it failed before it had learnt anything, and the way out may be another setting
        self._recipe.check_against(stored, self.path / INFO)
        result: dict[str, Any] | None = stored["result"]
        if stored.get("result_digest") != digest(result):
            raise UsageError(f"The result in {self.path / INFO} is damaged. Restore it, or choose another folder.")
        return result

    def save_info(self) -> None:
        self.save_json(INFO, self.info | {"result_digest": digest(self.info["result"])})

    def rewrite_metrics(self, rows: Iterable[dict[str, Any]]) -> None:
        self._write_lines(METRICS, rows)

    def add_metrics(self, row: dict[str, Any]) -> None:
        with (self.path / METRICS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")

    def save_last_batch(self, talks: Iterable[dict[str, Any]]) -> None:
        self._write_lines(LAST_BATCH, talks)

    def _write_lines(self, name: str, rows: Iterable[dict[str, Any]]) -> None:
        with replacing(self.path / name) as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
