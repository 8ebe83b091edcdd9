"""`social-envs train`: a command for each method, with a flag for each setting."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic.fields import FieldInfo
from typer import Option

import social_envs
from social_envs.cli import options as o
from social_envs.cli import terminal
from social_envs.evaluation.labels import with_interval
from social_envs.training.methods import METHODS
from social_envs.training.settings import PRESETS, Settings, applies

app = typer.Typer(help="Train a model. The same command resumes a run.", no_args_is_help=True)

_PANELS = {  # each begins at the setting named
    "model": "Model",
    "partner": "Game",
    "dialogues": "Optimisation (the defaults are the preset's)",
    "alpha": "Credit",
    "warm_up": "Imitation",
    "dev_every": "Watching and pace",
}


def _command(method: str) -> Callable[..., None]:
    def command(
        id: o.EnvId,
        out: Annotated[Path, Option(metavar="DIR", help="The folder for the result. `hf:DIR` then loads it.")],
        preset: Annotated[str | None, Option(help=f"{' or '.join(PRESETS)}. The first is the default.")] = None,
        config: Annotated[Path | None, Option(metavar="FILE", help="Settings in TOML. Flags go on top.")] = None,
        **flags: Any,
    ) -> None:
        settings = {name: value for name, value in flags.items() if value is not None}
        speaks = os.environ.get("RANK", "0") == "0"  # of several processes, only the first
        with terminal.progress_bar("The same command resumes the run from its last checkpoint.", speaks) as progress:
            result = social_envs.train(method, id, out=out, preset=preset, config=config, progress=progress, **settings)
        stages = [stage for stage in (result.get("warm_up"), result) if stage]
        if speaks:
            for stage in stages:
                _print(stage)
            terminal.line(f"Agent: hf:{result['folder']}\nReport: {Path(result['folder'], 'report.html')}")
        if any(stage["unscored"] for stage in stages):
            raise typer.Exit(1)

    *parameters, _ = inspect.signature(command).parameters.values()
    panel = None
    for name, field in Settings.model_fields.items():
        panel = _PANELS.get(name, panel)
        if field.description and applies(name, method):
            parameters.append(_flag(name, field, panel))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _flag(name: str, field: FieldInfo, panel: str | None) -> inspect.Parameter:
    """Each is None unless given, so that the preset and the config show through."""
    kind: Any = field.annotation
    kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    kind = {Annotated: str, list: list[str]}.get(get_origin(kind), str if name == "ablation" else kind)
    is_table = kind not in (str, int, float, bool, list[str])
    table: dict[str, Any] = {"parser": o.json_object, "metavar": "JSON"} if is_table else {}
    option = Option(
        help=field.description,
        rich_help_panel=panel,
        show_default=str(field.default) if isinstance(field.default, str | float) else False,
        **table,
    )
    annotation = Annotated[Any if is_table else kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _print(stage: Mapping[str, Any]) -> None:
    seconds = stage["play_seconds"] + stage["update_seconds"]
    terminal.line(f"{stage['method']} on {stage['env']}: {stage['dialogues']} dialogues in {seconds:.0f} s.", "bold")
    left_out = {
        "Unscored dialogues, left out": stage["unscored"],
        "Failures of the teacher, left out": stage["teacher_failures"],
        "Batches with nothing to learn from": stage["skipped_updates"],
        "Groups with equal rewards": stage["flat_groups"],
    }
    for what, number in left_out.items():
        if number:
            terminal.line(f"{what}: {number}.")
    if stage["dev"]:
        name = next(name for name, figure in stage["dev"][0].items() if isinstance(figure, dict))
        terminal.table(
            ["Dialogues", "Scored", f"Dev {name} [95%]"],
            (
                [dev["dialogues"], dev["scored"], with_interval(dev[name], stage["scales"].get(name))]
                for dev in stage["dev"]
            ),
        )


for _name, _method in METHODS.items():
    app.command(_name, help=_method.summary)(_command(_name))
