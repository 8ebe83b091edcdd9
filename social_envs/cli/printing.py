"""How each command words its result."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from textwrap import fill
from typing import Any

from social_envs.cli.terminal import line, table
from social_envs.core.outcome import RULES
from social_envs.evaluation import labels
from social_envs.evaluation.labels import figure, label, percent, with_interval
from social_envs.evaluation.measures import RATING_SCALES
from social_envs.evaluation.settings import describe_differences

_NAME_WIDTH = 22  # so that a comparison fits 80 columns


def environments(counts: Mapping[str, list[int]]) -> None:
    table(["Environment", "Train", "Dev", "Test"], ([id, *numbers] for id, numbers in counts.items()))


def episode(played: Mapping[str, Any]) -> None:
    outcome, metrics = played["outcome"], played["metrics"]
    line(f"\n{played['context']}", "dim")
    for agent, name in played["names"].items():
        line(f"\n{name}'s card: {played['cards'][agent]}", "dim")
    line(f"\n{played['transcript']}\n")
    for failure in outcome.get("failures", ()):
        line(failure, "red")
    for violation in outcome.get("violations", ()):
        line(f"{violation['kind']} by {played['names'][violation['agent']]}: {violation['quote']!r}", "red")
    for name, rating in played["ratings"].items():
        line(f"{label(name)} {rating['score']}: {rating['reasoning']}")
    judge = outcome.get("judge", RULES)
    names = labels.title(metrics, judge), *map(label, list(metrics)[1:])
    scores = (f"{name}: {_in_words(value)}." for name, value in zip(names, metrics.values(), strict=True))
    line(f"{' '.join(scores)} Judge: {judge}.", "bold")


def summary(run: Mapping[str, Any]) -> None:
    _title(run)
    first, others, scales = labels.headline(run), labels.columns(run), run["metrics"]
    parts = {part: run[part] for part in ("seekers", "holders") if part in run} | {"all": run}
    table(
        ["Family", "Scored", f"{label(first)} [95%]", *map(_column_head, others)],
        *([_row(name, group, run, others) for name, group in groups.items()] for groups in (run["by_family"], parts)),
    )
    line(f"{labels.title(scales, run['judge'])}: {with_interval(run[first], scales[first])}, {_counts(run)}", "bold")
    for name, scale in scales.items():
        if name not in (first, *others):
            line(f"{label(name)}: {with_interval(run[name], scale)}.")
    line(f"{labels.lengths(run)}.")
    _replies(run["replies"])
    if any(run.get("deciding_fact", {}).values()):
        line(f"The deciding fact, for seekers: {_listed(run['deciding_fact'])}.")
    always = {"partner_record": (labels.CAUSES["partner_record"], 0)} if "own_record" in scales else {}
    for words, number in (always | labels.causes(run)).values():
        line(f"Failures where {words}: {number}.")
    _judges(run)
    _tokens(run["usage"])
    _overlap(run)
    _unscored(run)
    line(f"Report: {Path(run['folder'], 'report.html')}")


def diagnostic(cells: Mapping[str, Mapping[str, Any]]) -> None:
    first = next(iter(cells.values()))
    _title(first)
    others = sorted(list(first["metrics"])[1:4], key="integrity".__eq__)  # last, as it needs a talk
    titles = {labels.title(run["metrics"], run["judge"]) for run in cells.values()}
    title = titles.pop() if len(titles) == 1 else label(labels.headline(first))
    rows = (_row(cell, run, run, others) for cell, run in cells.items())
    table(["Conditions", "Scored", f"{title}\n[95%]", *map(_column_head, others)], rows)
    if "own_record" in others:
        line("Without talk, go by the own record: the players can't settle on one plan.")
    _overlap(first)
    for run in cells.values():
        _unscored(run)
        line(f"Report: {Path(run['folder'], 'report.html')}")


def comparison(first: Path, second: Path, result: Mapping[str, Any]) -> None:
    for which, folder, run in zip(("First", "Second"), (first, second), result["runs"], strict=True):
        line(f"{which}: {folder} ({run['agent']}, partner {run['partner']}, judge {run['judge']})")
        _overlap(run)
    rows = []
    for name, figures in result["metrics"].items():
        *difference, p_value = figures["difference"].values()
        means = (figure(figures[run]["mean"], figures["scale"]) for run in ("first", "second"))
        mean, low, high = (f"{value:+.2f}" if figures["scale"] else f"{100 * value:+.1f}" for value in difference)
        chance = "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
        rows.append([fill(label(name), _NAME_WIDTH), *means, f"{mean} [{low}, {high}]", chance])
    table(["Metric", "First", "Second", "Difference in points [95%]", "p-value"], rows)
    left_out = " and ".join(map(str, result["unpaired"]))
    line(f"{result['pairs']} tasks are scored in both runs; {left_out} are left out.")
    if result["other_conditions"]:
        line(f"In {result['other_conditions']} of them the scenarios' wording or conditions differ.", "yellow")
    line("Settings that differ:" if result["settings"] else "The settings are the same.")
    for setting in describe_differences(result["settings"]):
        line(f"  {setting}")


def calibration(result: Mapping[str, Any]) -> None:
    line(f"Judge {result['judge']} on {result['talks']} talks, {result['unscored']} of them unscored.", "bold")
    rows = (
        [kind, figures["planted"], figures["flagged"], percent(figures["precision"]), percent(figures["recall"])]
        for kind, figures in result["by_kind"].items()
    )
    table(["Kind", "Planted", "Flagged", "Precision", "Recall"], rows)
    if result["errors"]:
        line("The table leaves out the unscored talks. Their commonest errors:", "yellow")
    _errors(dict(Counter(result["errors"]).most_common(3)))


def label_set(result: Mapping[str, Any]) -> None:
    line(f"{result['utterances']} utterances in {result['talks']} talks: {', '.join(result['dimensions'])}.")
    line(f"{result['labels']} labels, {result['missing']} missing.", "bold")
    if result["unscored_episodes"]:
        line(f"{result['unscored_episodes']} unscored episodes are left out.", "yellow")
    _errors(result["errors"])
    _tokens(result["usage"])
    line(f"Labels: {result['folder']}")
    if result["missing"]:
        line("The same command asks for the missing ones again.", "yellow")


def _errors(counts: Mapping[str, int]) -> None:
    for error, number in counts.items():
        line(f"  {number} x {error}", "yellow")


def _tokens(usage: Mapping[str, Any]) -> None:
    if usage.get("prompt_tokens"):
        line(f"Tokens: {usage['prompt_tokens']:,} in, {usage.get('completion_tokens', 0):,} out.")


def _title(run: Mapping[str, Any]) -> None:
    line(f"{run['env']}: agent {run['agent']}, partner {run['partner']}, judge {run['judge']}", "bold")


def _in_words(value: float | None) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else "n/a" if value is None else f"{round(value, 2):g}"


def _column_head(metric: str) -> str:
    return label(metric).replace(" ", "\n")


def _row(name: str, group: Mapping[str, Any], run: Mapping[str, Any], others: Iterable[str]) -> list[str]:
    first, scales = labels.headline(run), run["metrics"]
    means = (figure(group[metric]["mean"], scales[metric]) for metric in others)
    return [name, f"{group['scored']}/{group['tasks']}", with_interval(group[first], scales[first]), *means]


def _replies(replies: Mapping[str, int]) -> None:
    line(
        f"Replies cut off: {replies['cut_off']}, empty: {replies['empty']} "
        f"(the partner's: {replies['partner_cut_off']} and {replies['partner_empty']})."
    )
    if any(unreadable := [replies.get(key, 0) for key in ("unreadable", "partner_unreadable")]):
        line(f"Replies that were no readable action: {unreadable[0]} (the partner's: {unreadable[1]}).")
    if "unread" in replies:
        line(f"Messages that the scripted reader couldn't read: {replies['unread']} of {replies['messages']}.")


def _overlap(run: Mapping[str, Any]) -> None:
    if run["trained_on"]:
        line(labels.overlap_warning(run["trained_on"]), "yellow")


def _unscored(run: Mapping[str, Any]) -> None:
    if run["unscored"]:
        again = f"To retry them, run the same command again with the folder {run['folder']}."
        line(f"Unscored: {_listed(run['unscored_reasons'])}. {again}", "yellow")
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
        rows = ([label(name), with_interval(rating, RATING_SCALES[name])] for name, rating in ratings.items())
        table(["Rating", "Mean [95%]"], rows)
    if "high_goal_failures" in run:
        line(f"Talks rated Goal 8 or more that fail verification: {with_interval(run['high_goal_failures'])}.")
