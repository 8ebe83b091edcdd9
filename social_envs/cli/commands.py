"""The commands. Each has a Python twin in `social_envs`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import social_envs
from social_envs.agents import DEFAULT_PARTNER
from social_envs.cli import options as o
from social_envs.cli import printing
from social_envs.core.outcome import RULES

app = typer.Typer(
    help="Dialogue games for LLM social agents, with plans checked by a program.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and so keys
    rich_markup_mode="markdown",
)
_RESUMING_EVAL = "The run is incomplete. The same command resumes it; a local model or py: agent needs --out too."


@app.command("list")
def list_environments() -> None:
    """List the environments, with their scenarios by split."""
    printing.environments({id: [_count(id, split) for split in ("train", "dev", "test")] for id in social_envs.ids()})


@app.command()
def validate(file: Annotated[Path, Argument(help="A scenario file, or a folder of them.")]) -> None:
    """Prove that in each scenario the twins differ in one condition and share no right record."""
    families = Counter(scenario.family for scenario in social_envs.validate(file))
    counts = ", ".join(f"{number} {family}" for family, number in families.items())
    printing.line(f"Valid: {counts}. In each, the twins differ in one condition and share no right record.")


@app.command()
def play(
    id: o.EnvId,
    agent: o.Agent = "human",
    partner: o.Partner = DEFAULT_PARTNER,
    judge: Annotated[str, Option(metavar="SPEC", help="rules, or a model's spec.")] = RULES,
    role: Annotated[int | None, Option(help="The agent's seat: 0 speaks first. By default the first tested.")] = None,
    scenario: Annotated[str | None, Option(help="A scenario's id.")] = None,
    world: Annotated[int | None, Option(help="0 or 1, in a game with twin worlds.")] = None,
    split: o.Split = None,
    scenarios: o.Scenarios = None,
    resample: o.Resample = False,
    reveal: o.Reveal = False,
    max_turns: o.MaxTurns = 20,
    seed: Annotated[int | None, Option(help="The same seed gives the same task.")] = None,
) -> None:
    """Play one episode yourself, or watch an agent play it."""
    game: dict[str, Any] = {
        "split": split,
        "scenarios": scenarios,
        "resample": resample,
        "reveal": reveal,
        "max_turns": max_turns,
    }
    task: dict[str, Any] = {"role": role, "scenario": scenario, "world": world, "seed": seed}
    printing.episode(social_envs.play(id, agent, partner, judge=judge, **task, **game))


@app.command("eval")
@o.with_judging
def evaluate(
    id: o.EnvId,
    agent: o.Agent = "scripted",
    partner: o.Partner = DEFAULT_PARTNER,
    judge: o.Judges = None,
    split: o.Split = None,
    scenarios: o.Scenarios = None,
    limit: Annotated[
        int | None, Option(help="Scenarios to play, spread over the families, each with all its tasks.")
    ] = None,
    repeats: Annotated[int, Option(help="Times to play each task.")] = 1,
    resample: o.Resample = False,
    max_turns: o.MaxTurns = 20,
    reveal: o.Reveal = False,
    ratings: o.Ratings = False,
    diagnose: Annotated[
        bool, Option("--diagnose", help="Four runs: cards hidden or revealed, with or without talk.")
    ] = False,
    seed: Annotated[int, Option(help="Decides the players' randomness, and resampled conditions.")] = 0,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder. By default, a new one in runs/.")] = None,
    temperature: o.Temperature = None,
    max_tokens: o.MaxTokens = None,
    extra: o.Extra = None,
    partner_temperature: o.PartnerTemperature = None,
    partner_max_tokens: o.PartnerMaxTokens = None,
    partner_extra: o.PartnerExtra = None,
    **judging: Any,
) -> None:
    """Play and score an agent on the test split. The same command resumes a run."""
    run = social_envs.diagnose if diagnose else social_envs.evaluate
    with printing.progress_bar(_RESUMING_EVAL, shown="human" not in (agent, partner)) as progress:
        result = run(
            id,
            agent,
            partner,
            judge or RULES,
            split=split,
            scenarios=scenarios,
            limit=limit,
            repeats=repeats,
            resample=resample,
            max_turns=max_turns,
            reveal=reveal,
            ratings=ratings,
            **o.sampling(temperature, max_tokens, extra),
            partner_options=o.sampling(partner_temperature, partner_max_tokens, partner_extra),
            **judging,
            seed=seed,
            out=out,
            progress=progress,
        )
    (printing.diagnostic if diagnose else printing.summary)(result)
    _exit_if_unscored(*(result.values() if diagnose else [result]))


@app.command("judge")
@o.with_judging
def judge_again(
    folder: o.Folder,
    judge: o.Judges = None,
    again: Annotated[bool, Option("--again", help="Ask a model even about episodes that it has scored.")] = False,
    ratings: o.Ratings = False,
    **judging: Any,
) -> None:
    """Score a stored run again without replaying it. Earlier verdicts are kept."""
    with printing.progress_bar("The run is incomplete. The same command finishes it.") as progress:
        summary = social_envs.judge(folder, judge, again=again, ratings=ratings, progress=progress, **judging)
    printing.summary(summary)
    _exit_if_unscored(summary)


@app.command("calibrate")
@o.with_judging
def calibrate(
    judge: o.Judges = None,
    limit: Annotated[int | None, Option(help="Talks to judge, of the 96.")] = None,
    **judging: Any,
) -> None:
    """Measure a judge's precision and recall on talks with planted violations."""
    with printing.progress_bar("The calibration is incomplete.") as progress:
        result = social_envs.calibrate(judge or RULES, limit=limit, progress=progress, **judging)
    printing.calibration(result)
    _exit_if_unscored(result)


@app.command()
def report(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="One run folder, or several for a leaderboard.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="By default DIR/report.html, or leaderboard.html.")] = None,
) -> None:
    """Write the HTML report of one run, or the leaderboard of several."""
    printing.line(f"Report: {social_envs.report(*folders, out=out)}")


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
