"""SOTOPIA's own episode logs, as finished episodes of our game."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError, model_validator

from social_envs.core.errors import UsageError
from social_envs.core.outcome import Outcome, Verdict
from social_envs.core.paths import user_path
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import printable
from social_envs.core.state import AGENTS, State
from social_envs.sotopia.dimensions import SOTOPIA
from social_envs.sotopia.game import SotopiaGame
from social_envs.sotopia.scenarios import Character, Relationship, Scenario, Task, shipped_scenarios
from social_envs.sotopia.transcripts import RawMessages, raw_turns, written_turns

IMPORTED = "imported"  # the family of a scenario that isn't shipped, and the name of a judge that the log doesn't give

_PERSONALITY = "Personality and values description: "
_SECRETS = re.compile(r" \S+'s secrets: ")
_COMMENTS = re.compile(r"^Agent [12] comments:", re.MULTILINE)
_REASON = re.compile(rf"^({'|'.join(SOTOPIA)}): ", re.MULTILINE)


class Imported(NamedTuple):
    id: str
    state: State[Task]
    outcome: Outcome


class _Log(BaseModel):
    """One line. The mappings are by name, and the rewards by seat."""

    episode_id: str
    scenario: str
    codename: str = ""
    agents_background: dict[str, str]
    social_goals: dict[str, str]
    social_interactions: str
    reasoning: str = ""
    rewards: tuple[dict[str, float], dict[str, float]]

    # Only in the full form
    environment_id: str | None = None
    experiment_model_name_pairs: list[str] = []  # the judge, then the players
    raw_messages: RawMessages = []

    @model_validator(mode="before")
    @classmethod
    def _null_is_missing(cls, row: Any) -> Any:
        """A table that holds both forms writes null for the fields that a row lacks."""
        return {name: value for name, value in row.items() if value is not None} if isinstance(row, dict) else row

    def comments(self, seat: int) -> str:
        return "".join(_COMMENTS.split(self.reasoning)[seat + 1 : seat + 2])


def read_episodes(path: str | os.PathLike[str]) -> list[Imported]:
    """The episodes of a JSON Lines file, with every turn as logged, also where our rules would have ended the talk."""
    game, episodes = SotopiaGame("sotopia/all-v0"), []
    for number, line in _lines(path):
        if not line.lstrip().startswith("{"):
            raise UsageError(f"Line {number} of {path} is no JSON object. Give JSON Lines, with one episode a line.")
        try:
            episodes.append(_episode(game, _Log.model_validate_json(line)))
        except ValueError as error:
            cause = _in_words(error)
            raise UsageError(f"Line {number} of {path} is no SOTOPIA episode ({cause}). Mend or remove it.") from None
    if not episodes:
        raise UsageError(f"{path} is empty. Name a file of SOTOPIA episodes.")
    return episodes


def _lines(path: str | os.PathLike[str]) -> Iterator[tuple[int, str]]:
    try:
        with user_path(path).open(encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, start=1) if line.strip())
    except OSError as error:
        raise UsageError(f"Can't read {path} ({error.strerror}). Name a file of SOTOPIA episodes.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} isn't UTF-8 text. Save it as UTF-8.") from None


def _in_words(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"]])


def _episode(game: SotopiaGame, log: _Log) -> Imported:
    names = _by_seat(log)
    characters = tuple(_character(name, log.agents_background[name]) for name in names)
    turns = raw_turns(log.raw_messages, names) if log.raw_messages else written_turns(log.social_interactions, names)
    task = Task(_scenario(log, characters), characters)
    state = game.begin(task, derive_seed(log.episode_id))._replace(move=None, turns=tuple(turns))
    ratings = {agent: _ratings(log, seat) for seat, agent in enumerate(AGENTS)}
    judge = next(iter(log.experiment_model_name_pairs), IMPORTED)
    return Imported(log.episode_id, state, game.score(state, Verdict(judge, details={"ratings": ratings})))


def _by_seat(log: _Log) -> list[str]:
    """The players' names. Their order as keys can't be relied on alone, since many tools sort keys."""
    names = list(log.agents_background)
    if len(names) != len(AGENTS) or log.social_goals.keys() != set(names):
        raise ValueError("agents_background and social_goals must name the same two players")
    briefed = [receiver for turn in log.raw_messages[:1] for _, receiver, _ in turn if receiver in names]
    if briefed:
        return sorted(names, key=lambda name: name != briefed[0])
    # The judge's comments are by seat. Who speaks first tells less, as a log leaves out an opening pass.
    commented = [_first_named(log.comments(seat), names) for seat in (0, 1)]
    if commented == names[::-1]:
        return names[::-1]
    if commented != names and log.social_interactions.startswith(names[1]):
        raise ValueError(f"{names[1]} is listed second but speaks first, so it isn't clear whose scores are whose")
    return names


def _first_named(text: str, names: list[str]) -> str | None:
    places = {name: text.find(name if name in text else name.partition(" ")[0]) for name in names}
    return min((name for name in names if places[name] >= 0), key=places.__getitem__, default=None)


def _character(name: str, background: str) -> Character:
    introduction, _, rest = background.partition(_PERSONALITY)
    personality, *secret = _SECRETS.split(rest, maxsplit=1)
    if not secret:  # then it can't be kept from the partner
        raise ValueError(f"the background of {name} doesn't mark the personality and the secrets")
    return Character(name, introduction.strip(), personality.strip(), secret[0].strip())


def _scenario(log: _Log, characters: tuple[Character, ...]) -> Scenario:
    goals = tuple(log.social_goals[character.name] for character in characters)
    for known in shipped_scenarios():
        if known.id == log.environment_id or (known.context, known.goals) == (log.scenario, goals):
            return known._replace(context=log.scenario, goals=goals)
    id = log.environment_id or f"{log.codename or IMPORTED}-{derive_seed(log.scenario, *goals):08x}"
    return Scenario(id, IMPORTED, log.codename, log.scenario, goals, _relationship(log, characters))


def _relationship(log: _Log, characters: tuple[Character, ...]) -> int:
    """No log names it, but the full form shows what the first player was told of the second."""
    first, second = characters
    told = "".join(text for turn in log.raw_messages[:1] for _, receiver, text in turn if receiver == first.name)
    if second.introduction not in told:
        return Relationship.STRANGER.value
    return (Relationship.FRIEND if second.personality in told else Relationship.ACQUAINTANCE).value


def _ratings(log: _Log, seat: int) -> dict[str, dict[str, Any]]:
    pieces = _REASON.split(log.comments(seat))
    reasons = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    ratings = {}
    for name, (low, high, _) in SOTOPIA.items():
        score = log.rewards[seat].get(name)
        if score is None or not low <= score <= high:
            raise ValueError(f"{name} is {score}, not a number from {low} to {high}")
        reasoning = printable(reasons.get(name, "")).strip()
        ratings[name] = {"reasoning": reasoning, "score": int(score) if score.is_integer() else score}
    return ratings
