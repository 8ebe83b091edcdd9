"""`train reward-model`: teach a model to predict an utterance's labels from what its speaker had seen."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from social_envs.agents.reward_model import FORMAT, INFO
from social_envs.core.errors import UsageError, needs_extra

PathLike = str | os.PathLike[str]

MODEL = "distilbert/distilbert-base-uncased"
EPOCHS, BATCH_SIZE, HOLDOUT = 3, 4, 0.15
FULL_RATE, LORA_RATE = 5e-5, 3e-4
SHORTEST_INPUT = 64


def train_reward_model(
    labels: PathLike | Sequence[PathLike],
    out: PathLike,
    model: str = MODEL,
    *,
    epochs: int = EPOCHS,
    batch_size: int = BATCH_SIZE,
    learning_rate: float | None = None,
    lora: int | None = None,
    max_tokens: int | None = None,
    holdout: float = HOLDOUT,
    include_test: bool = False,
    device: str | None = None,
    dtype: str | None = None,
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
) -> dict[str, Any]:
    """Train on one or more label sets. Returns what reward_model.json holds; docs/reward-models.md explains it."""
    from social_envs.training.reward_model_data import read_examples, scenario_of
    from social_envs.training.reward_model_report import report

    rate = (LORA_RATE if lora else FULL_RATE) if learning_rate is None else learning_rate
    _check(
        rate,
        holdout,
        epochs=(epochs, 1),
        batch_size=(batch_size, 1),
        lora=(lora, 1),
        max_tokens=(max_tokens, SHORTEST_INPUT),
    )
    folders = [labels] if isinstance(labels, str | os.PathLike) else list(labels)
    if not folders:
        raise UsageError("No labels are given. Name a folder that `social-envs label` made.")
    examples = read_examples(folders, holdout, include_test, seed)
    dimensions = list(examples.bounds)

    with _drafting(Path(out).expanduser()) as draft:
        with needs_extra("train", "Training a reward model"):
            import torch

            from social_envs.training.reward_model_fit import build, fit, paths_of

        torch.manual_seed(seed)
        network = build(str(model), len(dimensions), max_tokens, lora, device)
        losses = fit(network, examples, epochs, batch_size, rate, dtype, seed, progress)
        predictions = network.predict(paths_of(network, examples.held_out))
        settings = {"epochs": epochs, "batch_size": batch_size, "learning_rate": rate, "lora": lora, "seed": seed}
        info = {
            "format": FORMAT,
            "model": str(model),
            "dimensions": dimensions,
            "weights": examples.weights,
            "bounds": {name: list(bounds) for name, bounds in examples.bounds.items()},
            "inputs": {"max_tokens": network.formatter.max_tokens, "causal": network.causal, "packed": network.packed},
            "settings": {"labels": list(map(str, folders)), **settings},
            "losses": losses,
            "report": report(examples, [dict(zip(dimensions, row, strict=True)) for row in predictions]),
            "trained_on": sorted(set(map(scenario_of, examples.training))),
        }
        network.save(draft)
        (draft / INFO).write_text(json.dumps(info, indent=2) + "\n")
    return info


def _check(learning_rate: float, holdout: float, **counts: tuple[int | None, int]) -> None:
    for name, (count, least) in counts.items():
        if count is not None and not (isinstance(count, int) and count >= least):
            raise UsageError(f"{name} is {count!r}. Pass a whole number that is {least} or more.")
    if not 0 < learning_rate < 1:
        raise UsageError(f"learning_rate is {learning_rate!r}. Pass a number above 0, such as {FULL_RATE}.")
    if not 0 <= holdout < 1:
        raise UsageError(f"holdout is {holdout!r}. Pass a share of the scenarios: 0 or more, and below 1.")


@contextmanager
def _drafting(out: Path) -> Iterator[Path]:
    """A folder that takes the name `out` only once it is whole."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out} exists already. Remove it, or choose another folder.")
    out = out.resolve()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        temporary = TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent)
    except OSError as error:
        raise UsageError(f"Can't write to {out.parent} ({error.strerror}). Choose another folder.") from None
    with temporary as scratch:
        (draft := Path(scratch, out.name)).mkdir()
        yield draft
        if out.exists():
            out.rmdir()
        draft.rename(out)
