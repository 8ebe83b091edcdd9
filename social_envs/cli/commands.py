"""The commands. Each has a Python twin in `social_envs`."""

from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import social_envs
from social_envs.agents import DEFAULT_PARTNER
from social_envs.cli import options as o
from social_envs.cli import printing, terminal
from social_envs.core.outcome import RULES

app = typer.Typer(
    help="Dialogue games for LLM social agents, with plans checked by a program.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and so keys
    rich_markup_mode="markdown",
)
_RESUMING_EVAL = "The run is incomplete. The same command resumes it; a local model or py: agent needs --out too."


def _print_version(asked: bool) -> None:
    if asked:
        terminal.line(f"social-envs {version('social-envs')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[bool, Option("--version", callback=_print_version, help="Print the version and exit.")] = False,
) -> None:
    pass


@app.command("list")
def list_environments() -> None:
    """List the environments, with their scenarios by split."""
    printing.environments({id: [_count(id, split) for split in ("train", "dev", "test")] for id in social_envs.ids()})


@app.command()
def validate(file: Annotated[Path, Argument(help="A scenario file, or a folder of them.")]) -> None:
    """Prove that in each scenario the twins differ in one condition and share no right record."""
    families = Counter(scenario.family for scenario in social_envs.validate(file))
    counts = ", ".join(f"{number} {family}" for family, number in families.items())
    terminal.line(f"Valid: {counts}. In each, the twins differ in one condition and share no right record.")


@app.command("play")
@o.with_groups(o.GAME)
def play(
    id: o.EnvId,
    agent: o.Agent = "human",
    partner: o.Partner = DEFAULT_PARTNER,
    judge: Annotated[str, Option(metavar="SPEC", help="rules, or a model's spec.")] = RULES,
    role: Annotated[int | None, Option(help="The agent's seat: 0 speaks first. By default the first tested.")] = None,
    scenario: Annotated[str | None, Option(help="A scenario's id.")] = None,
    world: Annotated[int | None, Option(help="0 or 1, in a game with twin worlds.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same task.")] = None,
    **game: Any,
) -> None:
    """Play one episode yourself, or watch an agent play it."""
    task: dict[str, Any] = {"role": role, "scenario": scenario, "world": world, "seed": seed}
    printing.episode(social_envs.play(id, agent, partner, judge=judge, **task, **game))


@app.command("eval")
@o.with_groups(o.GAME, o.model_of("agent"), o.model_of("partner", prefixed=True), o.JUDGE, o.PACE)
def evaluate(
    id: o.EnvId,
    agent: o.Agent = "scripted",
    partner: o.Partner = DEFAULT_PARTNER,
    judge: o.Judges = None,
    limit: Annotated[
        int | None, Option(help="Scenarios to play, spread over the families, each with all its tasks.")
    ] = None,
    repeats: Annotated[int, Option(help="Times to play each task.")] = 1,
    ratings: o.Ratings = False,
    diagnose: Annotated[
        bool, Option("--diagnose", help="Four runs: cards hidden or revealed, with or without talk.")
    ] = False,
    seed: Annotated[int, Option(help="Decides the players' randomness, and resampled conditions.")] = 0,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder. By default, a new one in runs/.")] = None,
    **options: Any,
) -> None:
    """Play and score an agent on the test split. The same command resumes a run."""
    options |= {"limit": limit, "repeats": repeats, "ratings": ratings, "seed": seed, "out": out}
    run = social_envs.diagnose if diagnose else social_envs.evaluate
    with terminal.progress_bar(_RESUMING_EVAL, shown="human" not in (agent, partner)) as progress:
        result = run(id, agent, partner, judge or RULES, progress=progress, **options)
    (printing.diagnostic if diagnose else printing.summary)(result)
    _exit_if_unscored(*(result.values() if diagnose else [result]))


@app.command("judge")
@o.with_groups(o.JUDGE, o.PACE)
def judge_again(
    folder: o.Folder,
    judge: o.Judges = None,
    again: Annotated[bool, Option("--again", help="Ask a model even about episodes that it has scored.")] = False,
    ratings: o.Ratings = False,
    **options: Any,
) -> None:
    """Score a stored run again without replaying it. Earlier verdicts are kept."""
    with terminal.progress_bar("The run is incomplete. The same command finishes it.") as progress:
        summary = social_envs.judge(folder, judge, again=again, ratings=ratings, progress=progress, **options)
    printing.summary(summary)
    _exit_if_unscored(summary)


@app.command("calibrate")
@o.with_groups(o.JUDGE, o.PACE)
def calibrate(
    judge: o.Judges = None,
    limit: Annotated[int | None, Option(help="Talks to judge, of the 96.")] = None,
    **options: Any,
) -> None:
    """Measure a judge's precision and recall on talks with planted violations."""
    with terminal.progress_bar("The calibration is incomplete.") as progress:
        result = social_envs.calibrate(judge or RULES, limit=limit, progress=progress, **options)
    printing.calibration(result)
    _exit_if_unscored(result)


@app.command()
def report(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="One run folder, or several for a leaderboard.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="By default DIR/report.html, or leaderboard.html.")] = None,
) -> None:
    """Write the HTML report of one run, or the leaderboard of several."""
    terminal.line(f"Report: {social_envs.report(*folders, out=out)}")


@app.command()
def compare(first: o.Folder, second: o.Folder) -> None:
    """Compare two runs task by task: the second minus the first, with its interval and p-value."""
    printing.comparison(first, second, social_envs.compare(first, second))


def _count(id: str, split: str) -> int:
    try:
        return len(social_envs.scenarios(id, split))
    except social_envs.UsageError:  # the game has no such split
        return 0


def _exit_if_unscored(*results: dict[str, int]) -> None:
    if any(result["unscored"] for result in results):
        raise typer.Exit(1)
