"""`train reward-model`: teach a model to predict an utterance's labels from what its speaker had seen."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from social_envs.agents.reward_folder import FORMAT, INFO, digests_of, read_info
from social_envs.core.errors import UsageError, needs_extra
from social_envs.core.paths import user_path

PathLike = str | os.PathLike[str]

MODEL = "distilbert/distilbert-base-uncased"
EPOCHS, BATCH_SIZE, HOLDOUT = 3, 4, 0.15
FULL_RATE, LORA_RATE = 5e-5, 3e-4
SHORTEST_INPUT = 64
_SAVE_MEMORY = "Start anew with --lora RANK, a lower --max-tokens or a smaller model."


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
    """Train on label sets into `out`, resuming what it holds. docs/reward-models.md explains what it returns."""
    with needs_extra("train", "Training a reward model"):
        from social_envs.training.checkpoint import Checkpoint, drafting
        from social_envs.training.memory import if_out_of_memory
        from social_envs.training.reward_model_fit import Fitting, build, paths_of
    from social_envs.evaluation.files import Folder
    from social_envs.training.recipe import Recipe, model_content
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
    model = str(local if (local := user_path(model)).is_dir() else model)
    settings: dict[str, Any] = {"labels": list(map(str, folders)), "model": model, "lora": lora}
    settings |= {"epochs": epochs, "batch_size": batch_size, "learning_rate": rate, "dtype": dtype, "seed": seed}
    settings |= {"max_tokens": max_tokens, "holdout": holdout, "include_test": include_test}
    recipe = Recipe(settings=settings, inputs={"labels": examples.content(), "model": model_content(model)})

    with Folder(out).locked() as folder, if_out_of_memory(_SAVE_MEMORY):
        checkpoint, info_path = Checkpoint(folder.path, recipe), folder.path / INFO
        if not info_path.exists():
            if not checkpoint.path.exists() and any(folder.path.glob("[!.]*")):
                raise UsageError(f"{folder.path} holds files that are no reward model's. Choose a new or empty folder.")
            network = build(model, len(dimensions), max_tokens, lora, device, seed)
            losses = Fitting(network, examples, epochs, batch_size, rate, dtype).run(seed, checkpoint, progress)
            predictions = network.predict(paths_of(network, examples.held_out))
            info = {
                "format": FORMAT,
                **recipe.model_dump(),
                "dimensions": dimensions,
                "weights": examples.weights,
                "bounds": examples.bounds,
                "reading": network.reading,
                "losses": losses,
                "report": report(examples, [dict(zip(dimensions, row, strict=True)) for row in predictions]),
                "trained_on": sorted(set(map(scenario_of, examples.training))),
            }
            with drafting(info_path) as draft:
                network.save(draft)
                Folder(draft).save_json(INFO, info)  # first, since it is among the files that get a digest
                Folder(draft).save_json(INFO, info | {"digests": digests_of(draft)})
        recipe.check_against(info := read_info(folder.path), info_path)
        checkpoint.path.unlink(missing_ok=True)
    return info


def _check(learning_rate: float, holdout: float, **counts: tuple[int | None, int]) -> None:
    for name, (count, least) in counts.items():
        if count is not None and not (isinstance(count, int) and count >= least):
            raise UsageError(f"{name} is {count!r}. Pass a whole number that is {least} or more.")
    if not 0 < learning_rate < 1:
        raise UsageError(f"learning_rate is {learning_rate!r}. Pass a number above 0, such as {FULL_RATE}.")
    if not 0 <= holdout < 1:
        raise UsageError(f"holdout is {holdout!r}. Pass a share of the scenarios: 0 or more, and below 1.")
