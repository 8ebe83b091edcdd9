"""Bring a label set up to date, asking only for the labels that it lacks."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count

from pydantic_core import to_json

from social_envs.agents.fingerprints import digest
from social_envs.core.errors import PolicyError
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import visible_text
from social_envs.core.waiting import wait_for
from social_envs.evaluation.pool import Progress, work_through
from social_envs.judges.consult import UnusableAnswerError
from social_envs.labelling.methods import Method
from social_envs.labelling.questions import Question
from social_envs.labelling.store import LabelInfo, LabelSet, Row, RowKey, Rows, Save, Talks
from social_envs.labelling.stored_talk import stored_talk
from social_envs.labelling.talks import Talk

NOT_ASKED = "The labelling stopped before this was asked."


@dataclass
class Counts:
    """Of the talks that are to be labelled. A label set may hold others too."""

    groups: int = 0
    talks: int = 0
    episodes: int = 0
    utterances: int = 0
    missing: Counter[str] = field(default_factory=Counter)  # labels, by the reason


def complete(
    labels: LabelSet, info: LabelInfo, env: str, method: Method, concurrency: int, progress: Progress | None
) -> Counts:
    """Each answer is saved as it comes, and only the talks in flight are in memory."""
    dimensions, done = list(info.weights), count(1)
    with labels.writing(info) as (stored, save):
        counts = _save_blanks(labels.talks(), stored, save, env, method.groups(), dimensions)

        async def work(talks: list[Talk]) -> None:
            rows = {key: stored[key] for talk in talks for key in talk.keys}
            retry = max((row.unusable for row in rows.values()), default=0)
            for question in method.questions([_reseeded(talk, retry) for talk in talks]):
                if any(rows[key].labels.get(name) is None for key, name in question.cells):
                    await _answer(question, rows, retry)
                    save(rows[key] for key in dict(question.cells))
            for row in rows.values():
                counts.missing.update(row.errors[name] for name in dimensions if row.labels[name] is None)
            if progress:
                progress(next(done), counts.groups)

        wait_for(work_through(method.groups(), work, min(concurrency, counts.groups)))
    return counts


def _save_blanks(
    kept: Talks, stored: Rows, save: Save, env: str, groups: Iterable[list[Talk]], dimensions: list[str]
) -> Counts:
    """Before anything is asked, so that an interrupted set shows what it lacks."""
    counts, turns = Counts(), {}
    for talks in groups:
        mark = digest([(talk.state.briefs, talk.state.turns, talk.state.records, talk.outcome) for talk in talks])
        counts.groups += 1
        for talk in talks:
            turns[talk.episode, talk.agent] = talk.turns
            line = stored_talk(talk.episode, talk.agent, talk.state, mark)
            if kept.get((talk.episode, talk.agent)) != line:
                kept.append((talk.episode, talk.agent), to_json(line))
            new = [key for key in talk.keys if key not in stored or stored[key].digest != mark]
            save(_blank(env, talk, turn, dimensions, mark) for _, _, turn in new)
    if gone := [key for key in stored if key[:2] in turns and key[2] not in turns[key[:2]]]:
        stored.tidy(without=gone)  # the talk was played anew, and is shorter now
    counts.talks, counts.episodes = len(turns), len({episode for episode, _ in turns})
    counts.utterances = sum(map(len, turns.values()))
    return counts


def _blank(env: str, talk: Talk, turn: int, dimensions: list[str], mark: str) -> Row:
    return Row(
        env=env,
        scenario=talk.scenario,
        split=talk.split,
        episode=talk.episode,
        agent=talk.agent,
        turn=turn,
        utterance=talk.state.turns[turn].text,
        labels=dict.fromkeys(dimensions),
        errors=dict.fromkeys(dimensions, NOT_ASKED),
        digest=mark,
    )


def _reseeded(talk: Talk, retry: int) -> Talk:
    """With the seeds of last time, a model would give the same unusable answers again."""
    return talk._replace(state=talk.state._replace(seed=derive_seed(talk.state.seed, retry))) if retry else talk


async def _answer(question: Question, rows: Mapping[RowKey, Row], retry: int) -> None:
    try:
        answers = await question.ask()
    except PolicyError as error:
        for key, name in question.cells:
            if rows[key].labels.get(name) is None:
                rows[key].labels[name], rows[key].errors[name] = None, visible_text(str(error))[:1000]
            if isinstance(error, UnusableAnswerError):
                rows[key].unusable = retry + 1
        return
    for (key, name), (value, score, reasoning) in zip(question.cells, answers, strict=True):
        row = rows[key]
        row.labels[name] = value
        row.errors.pop(name, None)
        if score is not None:
            row.scores[name], row.reasoning[name] = score, reasoning
