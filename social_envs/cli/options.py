"""Options that several commands share."""

import inspect
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer import Argument, Option

from social_envs.agents import SPECS
from social_envs.evaluation.settings import ATTEMPTS, CONCURRENCY, TIMEOUT

Command = Callable[..., None]


def json_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except (ValueError, RecursionError):
        pass
    raise typer.BadParameter("""write a JSON object, such as '{"top_p": 0.9}'""")


EnvId = Annotated[str, Argument(metavar="ID", help="An environment, such as hico/all. `social-envs list` shows them.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Agent = Annotated[str, Option(metavar="SPEC", help=f"One of: {', '.join(SPECS)}.")]
Partner = Annotated[str, Option(metavar="SPEC", help="The other player: a spec as for --agent, or self.")]
Judges = Annotated[
    list[str] | None,
    Option(
        "--judge",
        metavar="SPEC",
        help="rules or a model's spec; several vote. By default rules, or a run's own.",
    ),
]
Ratings = Annotated[bool, Option("--ratings", help="Also have the first LLM judge rate the agent on ten dimensions.")]


class Group(NamedTuple):
    """Flags that belong together."""

    flags: dict[str, tuple[Any, Any]]  # by name, the annotation and the default
    arguments: Callable[[dict[str, Any]], dict[str, Any]] = dict  # from their values, those of the library's function


def with_groups(*groups: Group) -> Callable[[Command], Command]:
    """Give a command these flags too. Its `**options` gets them in the library's form."""

    def decorate(command: Command) -> Command:
        def extended(**given: Any) -> None:
            for group in groups:
                given |= group.arguments({name: given.pop(name) for name in group.flags})
            command(**given)

        *parameters, _ = inspect.signature(command).parameters.values()
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for group in groups
            for name, (annotation, default) in group.flags.items()
        ]
        extended.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        extended.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        extended.__doc__ = command.__doc__
        return extended

    return decorate


def model_of(whose: str, prefixed: bool = False) -> Group:
    """The library takes prefixed flags as one dict, such as `judge_options`."""
    prefix, option = f"{whose}_" * prefixed, partial(Option, rich_help_panel=f"The {whose}'s model")
    annotations = {
        "temperature": Annotated[float | None, option(help="Sampling temperature.")],
        "max_tokens": Annotated[int | None, option(help="Token limit of a reply, reasoning included.")],
        "extra": Annotated[Any, option(parser=json_object, metavar="JSON", help="Further request fields.")],
    }

    def arguments(values: dict[str, Any]) -> dict[str, Any]:
        given = {name.removeprefix(prefix): value for name, value in values.items() if value is not None}
        return {f"{whose}_options": given} if prefixed else given

    return Group({prefix + name: (annotation, None) for name, annotation in annotations.items()}, arguments)


_game, _pace = partial(Option, rich_help_panel="The game"), partial(Option, rich_help_panel="Pace")
_SPLIT = "train, dev, test or all. By default test in eval and train in play, or all with --scenarios."
GAME = Group(
    {
        "split": (Annotated[str | None, _game(help=_SPLIT)], None),
        "scenarios": (Annotated[Path | None, _game(metavar="FILE", help="Your own scenario file or folder.")], None),
        "resample": (Annotated[bool, _game("--resample", help="Draw fresh conditions for each situation.")], False),
        "reveal": (Annotated[bool, _game("--reveal", help="Show both cards to both players.")], False),
        "max_turns": (Annotated[int, _game(help="Messages in a talk, at most.")], 20),
    }
)
PACE = Group(
    {
        "concurrency": (Annotated[int, _pace(help="Episodes at a time.")], CONCURRENCY),
        "timeout": (Annotated[float, _pace(help="Seconds for one whole request.")], TIMEOUT),
        "attempts": (Annotated[int, _pace(help="Tries of a request before its episode is unscored.")], ATTEMPTS),
    }
)
JUDGE = model_of("judge", prefixed=True)
