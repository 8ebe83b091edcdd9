"""Options that several commands share."""

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from social_envs.agents import SPECS
from social_envs.agents.options import ModelOptions
from social_envs.evaluation.settings import CONCURRENCY


def json_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except ValueError:
        pass
    raise typer.BadParameter("""write a JSON object, such as '{"top_p": 0.9}'""")


def _model_options(whose: str, prefix: str) -> tuple[Any, Any, Any]:
    panel = f"The {whose}'s model"
    return (
        Option(f"--{prefix}temperature", help="Sampling temperature.", rich_help_panel=panel),
        Option(f"--{prefix}max-tokens", help="Token limit of a reply, reasoning included.", rich_help_panel=panel),
        Option(
            f"--{prefix}extra",
            parser=json_object,
            metavar="JSON",
            help="Further request fields.",
            rich_help_panel=panel,
        ),
    )


def sampling(temperature: float | None, max_tokens: int | None, extra: Any) -> dict[str, Any]:
    """Those of a model's options that were given."""
    given = {"temperature": temperature, "max_tokens": max_tokens, "extra": extra}
    return {name: value for name, value in given.items() if value is not None}


_agent, _partner = _model_options("agent", ""), _model_options("partner", "partner-")
_judge, _labeller = _model_options("judge", "judge-"), _model_options("labeller", "")
Temperature = Annotated[float | None, _agent[0]]
MaxTokens = Annotated[int | None, _agent[1]]
Extra = Annotated[Any, _agent[2]]
PartnerTemperature = Annotated[float | None, _partner[0]]
PartnerMaxTokens = Annotated[int | None, _partner[1]]
PartnerExtra = Annotated[Any, _partner[2]]
JudgeTemperature = Annotated[float | None, _judge[0]]
JudgeMaxTokens = Annotated[int | None, _judge[1]]
JudgeExtra = Annotated[Any, _judge[2]]
LabellerTemperature = Annotated[float | None, _labeller[0]]
LabellerMaxTokens = Annotated[int | None, _labeller[1]]
LabellerExtra = Annotated[Any, _labeller[2]]

EnvId = Annotated[str, Argument(metavar="ID", help="An environment, such as hico/all. `list` shows them.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Agent = Annotated[str, Option(metavar="SPEC", help=f"One of: {', '.join(SPECS)}.")]
Partner = Annotated[str, Option(metavar="SPEC", help="The other player: a spec as for --agent, or self.")]
Judges = Annotated[
    list[str] | None,
    Option(
        "--judge", metavar="SPEC", help="rules, or a model's spec, which SOTOPIA needs. Repeat it for judges that vote."
    ),
]
Ratings = Annotated[bool, Option("--ratings", help="Also have the first LLM judge rate the agent on ten dimensions.")]
Split = Annotated[str | None, Option(help="train, dev, test or all. With --scenarios, the default is all.")]
Scenarios = Annotated[Path | None, Option(metavar="FILE", help="Your own scenario file or folder.")]
Resample = Annotated[bool, Option("--resample", help="Draw fresh conditions for each situation.")]
Reveal = Annotated[bool, Option("--reveal", help="Show both cards to both players.")]
MaxTurns = Annotated[int, Option(help="Messages in a talk, at most.")]
Concurrency = Annotated[int, Option(help="Episodes at a time.", rich_help_panel="Pace")]
Timeout = Annotated[float, Option(help="Seconds for one whole request.", rich_help_panel="Pace")]
Attempts = Annotated[int, Option(help="Tries of a request before its episode is unscored.", rich_help_panel="Pace")]


def with_judging(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of the judge's model and of pace, which the command's `**judging` gets in the library's form."""

    def extended(
        *,
        judge_temperature: JudgeTemperature = None,
        judge_max_tokens: JudgeMaxTokens = None,
        judge_extra: JudgeExtra = None,
        concurrency: Concurrency = CONCURRENCY,
        timeout: Timeout = ModelOptions.timeout,
        attempts: Attempts = ModelOptions.attempts,
        **own: Any,
    ) -> None:
        options = sampling(judge_temperature, judge_max_tokens, judge_extra)
        command(**own, judge_options=options, concurrency=concurrency, timeout=timeout, attempts=attempts)

    parameters = [each for f in (command, extended) for each in list(inspect.signature(f).parameters.values())[:-1]]
    extended.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    extended.__annotations__ |= command.__annotations__
    extended.__doc__ = command.__doc__
    return extended
