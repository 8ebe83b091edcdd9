"""One line of episodes.jsonl, and the way between it and a game's state."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, NotRequired, TypeVar, cast

from pydantic import TypeAdapter
from typing_extensions import TypedDict  # which pydantic needs before Python 3.12

from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.state import AGENTS, GAME, State, Turn, recorders
from social_envs.evaluation.settings import Judging

FormT = TypeVar("FormT")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class TaskKey(NamedTuple):
    scenario: str
    world: int
    role: int  # the seat under test
    repeat: int


class TurnRow(TypedDict):
    """A `Turn`, without the fields that have their default."""

    agent: str
    text: str
    closes: NotRequired[bool]
    fault: NotRequired[str]
    audience: NotRequired[list[str]]


class EarlierVerdict(TypedDict):
    judging: dict[str, Any]
    outcome: dict[str, Any]


class _Played(TypedDict):
    env: str
    scenario: str
    world: int
    role: int
    repeat: int
    status: Literal["scored", "unscored"]
    turns: list[TurnRow]


class BareEpisode(_Played, total=False):
    """The least that a line must hold."""

    records: dict[str, str]
    outcome: dict[str, Any]


class Episode(_Played):
    family: str
    records: dict[str, str]
    outcome: dict[str, Any] | None
    usage: dict[str, dict[str, int]]  # tokens of the agent, the partner and the judge
    error: str | None
    error_reason: NotRequired[str | None]  # here and below, a data frame writes null for what a line lacked

    context: str
    names: Mapping[str, str]
    cards: Mapping[str, str]
    task: dict[str, Any]
    seed: int
    finished: bool  # the talk and the records are complete, so it can be judged without being played again
    record_faults: dict[str, str]
    judging: NotRequired[dict[str, Any] | None]  # the judge's settings behind `outcome`
    earlier: NotRequired[list[EarlierVerdict] | None]  # those that were replaced
    run: NotRequired[str]  # the id in run.json


def checked(form: type[FormT], line: object) -> FormT:
    """Raises ValueError unless the line has that form."""
    return cast(FormT, _adapter(form).validate_python(line, strict=True))


def tested_roles(game: Game[Any]) -> tuple[int, ...]:
    """The seats in which an agent is evaluated and trained: both, unless the game names fewer."""
    return tuple(getattr(game, "tested_roles", range(len(AGENTS))))


def variants(game: Game[Any]) -> int | None:
    """How often a run plays each task of a game whose seeds 0, 1, 2... number fixed variants of a scenario."""
    return getattr(game, "variants", None)


def key_of(episode: _Played) -> TaskKey:
    return TaskKey(episode["scenario"], episode["world"], episode["role"], episode["repeat"])


def is_scored(episode: Episode, judging: Judging) -> bool:
    """Whether it has this judge's verdict. Two judges' verdicts are never mixed in one mean."""
    return episode["status"] == "scored" and episode.get("judging") == judging.model_dump(mode="json")


def unscored_episode(
    game: Game[Any], key: TaskKey, family: str, state: State[Any], usage: dict[str, dict[str, int]]
) -> Episode:
    case = game.case(state)
    return {
        "env": game.id,
        "scenario": key.scenario,
        "world": key.world,
        "role": key.role,
        "repeat": key.repeat,
        "family": family,
        "status": "unscored",
        "turns": [turn_row(turn) for turn in state.turns],
        "records": dict(case.records),
        "outcome": None,
        "usage": usage,
        "error": None,
        "context": case.context,
        "names": case.names,
        "cards": case.cards,
        "task": game.dump_task(state.task),
        "seed": state.seed,
        "finished": state.move is None,
        "record_faults": {record.agent: record.fault for record in state.records if record.fault},
    }


def finished_state(game: Game[Any], episode: Episode) -> State[Any]:
    if not episode["task"]:
        raise _damaged(episode, "The task is missing, and a scenario of your own can't be looked up")
    faults = episode["record_faults"]
    turns = tuple(map(turn_of, episode["turns"]))
    records = tuple(Turn(agent, text, fault=faults.get(agent)) for agent, text in episode["records"].items())
    try:
        begun = game.begin(game.load_task(episode["task"]), episode["seed"])
        state = begun._replace(move=None, turns=turns, records=records)
        case = game.case(state)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise _damaged(episode, f"load_task can't read the task ({error!r:.200})") from error
    if (case.names, case.cards) != (episode["names"], episode["cards"]):
        raise _damaged(episode, "load_task gives other names or cards than were played with")
    if episode["records"].keys() != set(recorders(state.briefs)):
        raise _damaged(episode, "The records aren't those that the game asks for")
    if not {turn.agent for turn in turns} <= {*AGENTS, GAME}:
        raise _damaged(episode, "A turn's agent is no player")
    return state


def _damaged(episode: Episode, why: str) -> UsageError:
    task = ", ".join(f"{name} {value}" for name, value in key_of(episode)._asdict().items())
    return UsageError(
        f"{why}, in the stored episode of {task}. "
        "If its line of episodes.jsonl was edited, restore it, or delete it and run eval again."
    )


def turn_of(row: TurnRow) -> Turn:
    audience = tuple(row.get("audience", AGENTS))
    return Turn(row["agent"], row["text"], row.get("closes", False), row.get("fault"), audience)


def turn_row(turn: Turn) -> TurnRow:
    row = TurnRow(agent=turn.agent, text=turn.text)
    if turn.closes:
        row["closes"] = True
    if turn.fault:
        row["fault"] = turn.fault
    if turn.audience != AGENTS:
        row["audience"] = list(turn.audience)
    return row
