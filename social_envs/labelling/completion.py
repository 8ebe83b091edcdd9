"""Bring a label set up to date, asking only for the labels that it lacks."""

from collections.abc import Iterable, Mapping
from itertools import count

from social_envs.agents.fingerprints import digest
from social_envs.core.errors import PolicyError
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import visible_text
from social_envs.core.view import before_turn
from social_envs.core.waiting import wait_for
from social_envs.evaluation.pool import work_through
from social_envs.evaluation.run import Progress
from social_envs.judges.consult import UnusableAnswerError
from social_envs.labelling.methods import Method
from social_envs.labelling.questions import Question
from social_envs.labelling.store import LabelInfo, LabelSet, Row, RowKey
from social_envs.labelling.talks import Talk

NOT_ASKED = "The labelling stopped before this was asked."


def complete(
    labels: LabelSet, info: LabelInfo, env: str, method: Method, concurrency: int, progress: Progress | None
) -> list[Row]:
    """The rows of the method's talks. Each answer is saved as it comes."""
    done = count(1)
    blank = {row.key: row for talks in method.groups for row in _unlabelled(env, talks, list(info.weights))}
    talked = {(talk.episode, talk.agent) for talks in method.groups for talk in talks}

    with labels.writing(info) as (rows, save):
        for key in [key for key in rows if key[:2] in talked and key not in blank]:
            del rows[key]  # the talk was played anew, and is shorter now
        # Saved before anything is asked, so that an interrupted set shows what it lacks.
        save([row for key, row in blank.items() if key not in rows or rows[key].digest != row.digest])

        async def work(talks: list[Talk]) -> None:
            retry = max((rows[t.episode, t.agent, turn].unusable for t in talks for turn in t.turns), default=0)
            for question in method.questions([_reseeded(talk, retry) for talk in talks]):
                if any(rows[key].labels.get(name) is None for key, name in question.cells):
                    await _answer(question, rows, retry)
                    save([rows[key] for key in dict(question.cells)])
            if progress:
                progress(next(done), len(method.groups))

        wait_for(work_through(method.groups, work, concurrency))
        return [rows[key] for key in sorted(blank)]


def _unlabelled(env: str, talks: list[Talk], dimensions: list[str]) -> Iterable[Row]:
    mark = digest([(talk.state.briefs, talk.state.turns, talk.state.records, talk.outcome) for talk in talks])
    for talk in talks:
        for turn in talk.turns:
            yield Row(
                env=env,
                scenario=talk.scenario,
                split=talk.split,
                episode=talk.episode,
                agent=talk.agent,
                turn=turn,
                observation=dict(before_turn(talk.state, turn)),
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
