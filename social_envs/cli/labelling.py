"""The commands `label` and `train reward-model`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Argument, Option

import social_envs
from social_envs.cli import options as o
from social_envs.cli import printing, terminal
from social_envs.credit.attribution import ATTRIBUTIONS, DECAY, Attribution
from social_envs.training import reward_model as training

_VERIFIED = "Verified credit"


@o.with_groups(o.model_of("labeller"), o.PACE)
def label(
    source: Annotated[Path, Argument(metavar="DIR", help="A run folder, or a file of SOTOPIA's episode logs.")],
    labeller: Annotated[str | None, Option(metavar="SPEC", help="The model that labels, such as openai:MODEL.")] = None,
    rubric: Annotated[str, Option(help="sotopia, conduct, verified, or your own TOML file.")] = "sotopia",
    dimension: Annotated[list[str] | None, Option(help="One of the rubric's. Repeat it for several.")] = None,
    attribution: Annotated[str, Option(help=f"One of: {', '.join(ATTRIBUTIONS)}.")] = "direct",
    online: Annotated[bool, Option("--online", help="Show the labeller nothing that follows an utterance.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, DIR/labels/RUBRIC.")] = None,
    probe: Annotated[
        str | None,
        Option(metavar="SPEC", help="Who is probed. By default, the run's agent.", rich_help_panel=_VERIFIED),
    ] = None,
    decay: Annotated[float, Option(help="Of later rewards, for each turn.", rich_help_panel=_VERIFIED)] = DECAY,
    **options: Any,
) -> None:
    """Label each utterance of a run, for a reward model to learn from. The same command resumes it."""
    with terminal.progress_bar("The labels are incomplete. The same command finishes them.") as progress:
        result = social_envs.label(
            source,
            labeller,
            rubric,
            dimensions=dimension,
            attribution=cast(Attribution, attribution),
            online=online,
            probe=probe,
            decay=decay,
            **options,
            out=out,
            progress=progress,
        )
    printing.label_set(result)
    if result["missing"]:
        raise typer.Exit(1)


def reward_model(
    labels: Annotated[list[Path], Argument(metavar="LABELS...", help="Label sets of one rubric, made by `label`.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the model.")],
    model: Annotated[str, Option(help="An encoder or a causal language model: a name or a folder.")] = training.MODEL,
    epochs: Annotated[int, Option(help="Passes over the labels.")] = training.EPOCHS,
    batch_size: Annotated[int, Option(help="Talks in one step.")] = training.BATCH_SIZE,
    learning_rate: Annotated[
        float | None, Option(help=f"By default {training.FULL_RATE}, or {training.LORA_RATE} with LoRA.")
    ] = None,
    lora: Annotated[int | None, Option(metavar="RANK", help="Train a LoRA adapter, not the whole model.")] = None,
    max_tokens: Annotated[int | None, Option(help="Of one input. By default, the model's limit.")] = None,
    holdout: Annotated[float, Option(help="Share of scenarios held out, if none is of dev.")] = training.HOLDOUT,
    include_test: Annotated[bool, Option("--include-test", help="Train on test-split scenarios too.")] = False,
    device: Annotated[str | None, Option(help="By default, a GPU if there is one.")] = None,
    dtype: Annotated[str | None, Option(help="float32 or bfloat16. By default, the latter on CUDA.")] = None,
    seed: Annotated[int, Option(help="Decides what is held out, and the order of training.")] = 0,
) -> None:
    """Train a reward model on labels, and measure it on scenarios that it hasn't seen. The same command resumes it."""
    options: dict[str, Any] = dict(locals())  # each is an argument of the same name
    with terminal.progress_bar("The same command resumes the training from its last checkpoint.") as progress:
        info = training.train_reward_model(**options, progress=progress)
    print_report(info["report"])
    terminal.line(f"Reward model: {out}")


def print_report(report: Mapping[str, Any]) -> None:
    for title, size in ("Trained on", report["training"]), ("Held out", report["held_out"]):
        terminal.line(
            "{}: {utterances} utterances of {scenarios} scenarios, {missing_labels} labels missing.".format(
                title, **size
            )
        )
    columns = {"mse": 4, "baseline_mse": 4, "rank_correlation": 2, "auc": 2}  # and their decimals

    def row(name: str, figures: Mapping[str, float | None]) -> list[str]:
        return [name, *("n/a" if figures.get(key) is None else f"{figures[key]:.{n}f}" for key, n in columns.items())]

    terminal.table(
        ["Held out", "MSE", "MSE of the mean", "Rank correlation", "AUC"],
        (row(name, figures) for name, figures in report["dimensions"].items()),
        [row("reward", report["reward"])],
    )
    if (error := report["reward"]["mse"]) is None:
        terminal.line("Nothing was held out, so nothing says whether the model is any good.", "yellow")
    elif error >= report["reward"]["baseline_mse"]:
        terminal.line("On unseen scenarios it is no better than the mean label. Don't trust its scores.", "yellow")
