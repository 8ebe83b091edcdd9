"""One line of episodes.jsonl, and the way between it and a game's state."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from social_envs.core.game import Game
from social_envs.core.state import AGENTS, State, Turn


class TaskKey(NamedTuple):
    scenario: str
    world: int
    role: int  # the seat under test
    repeat: int


class Episode(TypedDict):
    env: str
    scenario: str
    world: int
    role: int
    repeat: int
    family: str
    status: Literal["scored", "unscored"]
    turns: list[dict[str, Any]]  # agent and text, and the other fields of a `Turn` where they aren't the default
    records: dict[str, str]
    outcome: dict[str, Any] | None
    usage: dict[str, dict[str, int]]  # tokens of the agent, the partner and the judge
    error: str | None
    error_reason: NotRequired[str]

    context: str
    names: Mapping[str, str]
    cards: Mapping[str, str]
    task: dict[str, Any]
    seed: int
    finished: bool  # the talk and the records are complete, so it can be judged without being played again
    record_faults: dict[str, str]
    judging: NotRequired[dict[str, Any]]  # the judge's settings behind `outcome`
    earlier: NotRequired[list[dict[str, Any]]]  # `judging` and `outcome` of each verdict that was replaced


def tested_roles(game: Game[Any]) -> tuple[int, ...]:
    """The seats in which an agent is evaluated and trained: both, unless the game names fewer."""
    return tuple(getattr(game, "tested_roles", range(len(AGENTS))))


def variants(game: Game[Any]) -> int | None:
    """How often a run plays each task of a game whose seeds 0, 1, 2... number fixed variants of a scenario."""
    return getattr(game, "variants", None)


def key_of(episode: Episode) -> TaskKey:
    return TaskKey(episode["scenario"], episode["world"], episode["role"], episode["repeat"])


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
        "turns": [_turn_row(turn) for turn in state.turns],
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
    turns = tuple(Turn(**row)._replace(audience=tuple(row.get("audience", AGENTS))) for row in episode["turns"])
    faults = episode["record_faults"]
    records = tuple(Turn(agent, text, fault=faults.get(agent)) for agent, text in episode["records"].items())
    return game.begin(game.load_task(episode["task"]), episode["seed"])._replace(
        move=None, turns=turns, records=records
    )


def _turn_row(turn: Turn) -> dict[str, Any]:
    defaults = Turn._field_defaults
    return {name: value for name, value in zip(Turn._fields, turn, strict=True) if defaults.get(name, ...) != value}
