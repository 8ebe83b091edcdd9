"""What the commands print. Text from users and models is never taken for markup."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Column, Table

from social_envs.core.speech import printable
from social_envs.evaluation.labels import CAUSES, METRICS, headline, percent, with_interval
from social_envs.evaluation.settings import describe_differences

output = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)

INTERRUPTED = 130


def line(text: str, style: str | None = None) -> None:
    output.print(printable(text), style=style, soft_wrap=True)


def table(headers: Iterable[str], *sections: Iterable[Iterable[object]]) -> None:
    first, *rest = headers
    columns = [Column(first, no_wrap=True), *(Column(header, justify="right", overflow="fold") for header in rest)]
    grid = Table(*columns, box=box.SIMPLE, pad_edge=False, collapse_padding=True, show_edge=False)
    for rows in sections:
        for row in rows:
            grid.add_row(*map(str, row))
        grid.add_section()
    output.print("", grid, "")


@contextmanager
def progress_bar(if_interrupted: str, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    try:
        with Progress(*columns, console=errors, transient=True, disable=not (shown and errors.is_terminal)) as bar:
            task = bar.add_task("", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
    except KeyboardInterrupt:
        errors.print(f"Interrupted. {if_interrupted}", soft_wrap=True)
        raise typer.Exit(INTERRUPTED) from None


def environments(counts: Mapping[str, list[int]]) -> None:
    table(["Environment", "Train", "Dev", "Test"], ([id, *numbers] for id, numbers in counts.items()))


def episode(played: Mapping[str, Any]) -> None:
    outcome = played["outcome"]
    for agent, name in played["names"].items():
        line(f"\n{name}'s card: {played['cards'][agent]}", "dim")
    line(f"\n{played['transcript']}\n")
    for failure in outcome["failures"]:
        line(failure, "red")
    for violation in outcome["violations"]:
        line(f"{violation['kind']} by {played['names'][violation['agent']]}: {violation['quote']!r}", "red")
    verdict = "yes" if outcome["success"] else "no"
    line(f"{headline(outcome['judge'])}: {verdict}. Reward {outcome['reward']:g}, judge {outcome['judge']}.", "bold")


def summary(run: Mapping[str, Any]) -> None:
    _title(run)
    others = "feasibility", "integrity", "both_worlds"
    table(
        ["Family", "Scored", "Success [95%]", "Feasible", "Integrity", "Both\nworlds"],
        (_row(family, group, *others) for family, group in run["by_family"].items()),
        [*(_row(side, run[side], *others) for side in ("seekers", "holders")), _row("all", run, *others)],
    )
    replies, usage = run["replies"], run["usage"]
    line(f"{headline(run['judge'])}: {with_interval(run['success'])}, {_counts(run)}", "bold")
    line(
        f"Replies cut off: {replies['cut_off']}, empty: {replies['empty']} "
        f"(the partner's: {replies['partner_cut_off']} and {replies['partner_empty']})."
    )
    line(f"Messages that the scripted reader couldn't read: {replies['unread']} of {replies['messages']}.")
    line(f"Own record right: {with_interval(run['own_record'])}.")
    line(f"The deciding fact, for seekers: {_listed(run['deciding_fact'])}.")
    line(f"Failures where only the partner's record was wrong: {run['failures']['partner_record']}.")
    for cause, number in run["failures"].items():
        if number and cause != "partner_record":
            line(f"Failures where {CAUSES[cause]}: {number}.")
    _judges(run)
    if usage["prompt_tokens"]:
        line(f"Tokens: {usage['prompt_tokens']:,} in, {usage['completion_tokens']:,} out.")
    _unscored(run)
    line(f"Report: {Path(run['folder'], 'report.html')}")


def diagnostic(cells: Mapping[str, Mapping[str, Any]]) -> None:
    first = next(iter(cells.values()))
    _title(first)
    rows = (_row(cell, run, "feasibility", "own_record", "integrity") for cell, run in cells.items())
    titles = {headline(run["judge"]) for run in cells.values()}
    success = f"{titles.pop() if len(titles) == 1 else 'Success'}\n[95%]"
    table(["Conditions", "Scored", success, "Feasible", "Own record", "Integrity"], rows)
    line("Without talk, go by the own record: the players can't settle on one plan.")
    for run in cells.values():
        _unscored(run)
        line(f"Report: {Path(run['folder'], 'report.html')}")


def comparison(first: Path, second: Path, result: Mapping[str, Any]) -> None:
    for label, folder, run in zip(("First", "Second"), (first, second), result["runs"], strict=True):
        line(f"{label}: {folder} ({run['agent']}, partner {run['partner']}, judge {run['judge']})")
    rows = []
    for name, figures in result["metrics"].items():
        mean, low, high, p_value = figures["difference"].values()
        means = (percent(figures[run]["mean"]) for run in ("first", "second"))
        change = f"{100 * mean:+.1f} [{100 * low:+.1f}, {100 * high:+.1f}]"
        rows.append([METRICS.get(name, name), *means, change, "<0.001" if p_value < 0.001 else f"{p_value:.3f}"])
    table(["Metric", "First", "Second", "Difference in points [95%]", "p-value"], rows)
    left_out = " and ".join(map(str, result["unpaired"]))
    line(f"{result['pairs']} tasks are scored in both runs; {left_out} are left out.")
    if result["other_conditions"]:
        line(f"In {result['other_conditions']} of them the scenarios' wording or conditions differ.", "yellow")
    line("Settings that differ:" if result["settings"] else "The settings are the same.")
    for difference in describe_differences(result["settings"]):
        line(f"  {difference}")


def calibration(result: Mapping[str, Any]) -> None:
    line(f"Judge {result['judge']} on {result['talks']} talks, {result['unscored']} of them unscored.", "bold")
    rows = (
        [kind, figures["planted"], figures["flagged"], percent(figures["precision"]), percent(figures["recall"])]
        for kind, figures in result["by_kind"].items()
    )
    table(["Kind", "Planted", "Flagged", "Precision", "Recall"], rows)
    if result["errors"]:
        line("The table leaves out the unscored talks. Their commonest errors:", "yellow")
    for error, number in Counter(result["errors"]).most_common(3):
        line(f"  {number} x {error}", "yellow")


def _title(run: Mapping[str, Any]) -> None:
    line(f"{run['env']}: agent {run['agent']}, partner {run['partner']}, judge {run['judge']}", "bold")


def _row(name: str, group: Mapping[str, Any], *metrics: str) -> list[str]:
    scored = f"{group['scored']}/{group['tasks']}"
    return [name, scored, with_interval(group["success"]), *(percent(group[metric]["mean"]) for metric in metrics)]


def _unscored(run: Mapping[str, Any]) -> None:
    if run["unscored"]:
        line(f"Unscored: {_listed(run['unscored_reasons'])}. To retry them, resume {run['folder']}.", "yellow")
    if run["first_error"]:
        line(f"The first error: {run['first_error']}", "yellow")


def _counts(run: Mapping[str, Any]) -> str:
    return f"{run['scored']} of {run['tasks']} tasks scored, {run['unscored']} unscored"


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {number}" for name, number in counts.items())


def _judges(run: Mapping[str, Any]) -> None:
    for pair in run.get("judge_agreement", ()):
        kappa = "undefined" if pair["kappa"] is None else f"{pair['kappa']:.2f}"
        line(f"{' and '.join(pair['judges'])} agree on {pair['agreed']:.1%} of talks (kappa {kappa}).")
    if ratings := run.get("ratings"):
        rows = ([name, f"{r['mean']:.2f} [{r['low']:.2f}, {r['high']:.2f}]"] for name, r in ratings.items())
        table(["Rating", "Mean [95%]"], rows)
        line(f"Talks rated Goal 8 or more that fail verification: {with_interval(run['high_goal_failures'])}.")
