"""The rules of a dialogue game, as pure functions over `State`. A new game subclasses `Game`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any, ClassVar, Generic, Protocol

from social_envs.core.errors import UsageError, suggest
from social_envs.core.outcome import Case, Outcome, Verdict
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import RECORD_LIMIT, SPEECH_LIMIT, make_turn
from social_envs.core.state import AGENTS, GAME, Brief, Move, State, TaskT, Turn, build, recorders

_TO_TALK: dict[str | None, Move] = {agent: Move(agent, "talk") for agent in AGENTS}


class Scenario(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def family(self) -> str: ...

    def to_dict(self) -> dict[str, Any]: ...


class Game(ABC, Generic[TaskT]):
    """By default two players alternate until one closes or the turns run out, and then write any records asked for."""

    worlds: ClassVar[int] = 1
    # What a run averages, by name: the key of an outcome's value in 0...1, or of one such value for each agent.
    metrics: ClassVar[Mapping[str, str]] = {"reward": "reward"}

    def __init__(self, id: str, scenarios: Sequence[Scenario], max_turns: int) -> None:
        if not isinstance(max_turns, int) or max_turns < 0:
            raise UsageError(f"max_turns is {max_turns!r}. Pass a whole number, or 0 for records without a talk.")
        self.id, self.scenarios, self.max_turns = id, scenarios, max_turns

    # What each game says for itself

    @abstractmethod
    def task(self, index: int, world: int, seed: int) -> TaskT:
        """What is played in one episode: `scenarios[index]` in one of its worlds."""

    @abstractmethod
    def briefs(self, task: TaskT) -> dict[str, Brief]: ...

    @abstractmethod
    def case(self, state: State[TaskT]) -> Case:
        """What a judge may see of a finished episode."""

    @abstractmethod
    def score(self, state: State[TaskT], verdict: Verdict | None = None) -> Outcome:
        """The outcome of a finished episode. Without a verdict, the game's own rules judge it."""

    @abstractmethod
    def dump_task(self, task: TaskT) -> dict[str, Any]:
        """The task as JSON-ready data, with `scenario` and `world` among the keys."""

    @abstractmethod
    def load_task(self, data: Mapping[str, Any]) -> TaskT:
        """The reverse of `dump_task`, so that a stored episode can be scored again."""

    # What a game may change

    def rewards(self, outcome: Outcome) -> dict[str, float]:
        return dict.fromkeys(AGENTS, float(outcome["reward"]))

    @staticmethod
    def plain_form(turn: Turn) -> Turn:
        """A message as others get it, where one move can be spelt in several ways. Best-of-N scores this form."""
        return turn

    def effects(self, state: State[TaskT], turn: Turn) -> tuple[Turn, ...]:
        """What a message adds to the talk. A game may narrow its audience, or answer it with turns of its own."""
        return (self.plain_form(turn),)

    def next_speaker(self, turns: tuple[Turn, ...]) -> str | None:
        taken = len(turns)
        return None if taken >= self.max_turns or (taken > 1 and turns[-2].closes) else AGENTS[taken % 2]

    # The same in every game

    def start(self, seed: int, scenario: str | None = None, world: int | None = None) -> State[TaskT]:
        """A new episode. The seed alone decides what the other arguments leave open."""
        index, drawn_world = divmod(derive_seed(seed, "task") % (len(self.scenarios) * self.worlds), self.worlds)
        if scenario is not None:
            index = self.index_of(scenario)
        if world is not None and world not in range(self.worlds):
            raise UsageError(f"No world {world!r} in {self.id}. Pass one of {list(range(self.worlds))}.")
        return self.begin(self.task(index, drawn_world if world is None else int(world), seed), seed)

    def index_of(self, scenario: str) -> int:
        if str(scenario) not in self._indices:
            way_out = suggest(str(scenario), self._indices)
            raise UsageError(f"No scenario {scenario!r} in this split of {self.id}; split='all' has all. {way_out}")
        return self._indices[scenario]

    def spread(self) -> list[Scenario]:
        """The scenarios with the families taking turns, so that any first few cover them evenly."""
        families: dict[str, list[Scenario]] = {}
        for scenario in self.scenarios:
            families.setdefault(scenario.family, []).append(scenario)
        return [scenario for row in zip_longest(*families.values()) for scenario in row if scenario]

    def begin(self, task: TaskT, seed: int) -> State[TaskT]:
        briefs = self.briefs(task)
        return State(task, seed, briefs, _TO_TALK.get(self.next_speaker(())) or _to_record(briefs, ()))

    def advance(self, state: State[TaskT], action: str) -> State[TaskT]:
        """The state after the player to move has answered with `action`."""
        task, seed, briefs, move, turns, records = state
        if move is None:
            raise UsageError("The episode is over. Start a new one.")
        if not isinstance(action, str):
            raise UsageError(f"An action is a string, but {move.agent} gave {type(action).__name__}.")
        if move.phase == "talk":
            turns += self.effects(state, make_turn(move.agent, action, SPEECH_LIMIT))
        else:
            records += (make_turn(move.agent, action, RECORD_LIMIT),)
        move = _TO_TALK.get(self.next_speaker(turns)) or _to_record(briefs, records)
        return build(State, (task, seed, briefs, move, turns, records))

    def transcript(self, state: State[TaskT]) -> str:
        """The talk so far, for a spectator. Records appear only once all are written."""
        names = {GAME: GAME} | {agent: brief.name for agent, brief in state.briefs.items()}
        lines = [f"{names[turn.agent]}: {turn.text}" for turn in state.turns]
        if state.move is None:
            lines += [f"{names[record.agent]} records: {record.text}" for record in state.records]
        return "\n".join(line.replace("\n", "\n    ") for line in lines)  # indented, so no text poses as a turn

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {scenario.id: index for index, scenario in enumerate(self.scenarios)}


def _to_record(briefs: dict[str, Brief], records: tuple[Turn, ...]) -> Move | None:
    waiting = recorders(briefs)[len(records) :]
    return Move(waiting[0], "record") if waiting else None


class PairedGame(Game[TaskT]):
    """A game whose scenarios have two worlds that share no right record. These are the hooks that probes need."""

    worlds = 2

    @abstractmethod
    def world_of(self, task: TaskT) -> int: ...

    @abstractmethod
    def twin(self, task: TaskT) -> TaskT:
        """The same scenario in its other world."""

    @abstractmethod
    def is_record(self, task: TaskT, text: str) -> bool:
        """Whether the text is well formed, be it right or wrong."""

    @abstractmethod
    def record_failures(self, task: TaskT, text: str) -> list[str]:
        """Why a record is wrong in this task's world. Empty when it is right."""

    @abstractmethod
    def difference_told(self, state: State[TaskT]) -> bool:
        """Whether the talk so far holds the condition in which the worlds differ."""

    def is_supported(self, state: State[TaskT], text: str) -> bool:
        """Whether the talk so far leads to this record. It is asked at every turn, so a game may know a quicker way."""
        records = tuple(Turn(agent, text) for agent in recorders(state.briefs))
        violations = self.score(state._replace(records=records)).get("violations", ())
        return all(violation["kind"] != "unsupported_record" for violation in violations)
