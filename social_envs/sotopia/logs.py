"""SOTOPIA's own episode logs, as finished episodes of our game."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from social_envs.core.errors import UsageError
from social_envs.core.outcome import Outcome, Verdict
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import printable
from social_envs.core.state import AGENTS, State, Turn
from social_envs.sotopia.actions import ACT, GESTURE, LEAVE, PASS, SPEAK, action_turn
from social_envs.sotopia.dimensions import SOTOPIA
from social_envs.sotopia.game import SotopiaGame
from social_envs.sotopia.scenarios import Character, Relationship, Scenario, Task, shipped_scenarios

IMPORTED = "imported"  # the family of a scenario that isn't shipped, and the name of a judge that the log doesn't give

_PASSED, _LEFT = "did nothing", "left the conversation"
_ACTION = rf'said: "|\[(?:{GESTURE}|{ACT})\]|{_LEFT}|{_PASSED}'
_BACKGROUND = re.compile(r"(.*?) ?Personality and values description: (.*) \S+'s secrets: (.*)", re.DOTALL)
_COMMENTS = re.compile(r"^Agent [12] comments:", re.MULTILINE)
_REASON = re.compile(rf"^({'|'.join(SOTOPIA)}): ", re.MULTILINE)


class Imported(NamedTuple):
    id: str
    state: State[Task]
    outcome: Outcome


class _Log(BaseModel):
    """One line. The mappings are by name, in the order of the seats."""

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
    raw_messages: list[list[tuple[str, str, str]]] = []  # for each turn, messages as sender, receiver and text


def read_episodes(path: str | os.PathLike[str]) -> list[Imported]:
    """The episodes of a JSON Lines file, with every turn as logged, also where our rules would have ended the talk."""
    try:
        lines = Path(path).expanduser().read_bytes().removeprefix("\ufeff".encode()).splitlines()
    except OSError as error:
        raise UsageError(f"Can't read {path} ({error.strerror}). Name a file of SOTOPIA episodes.") from None
    game, episodes = SotopiaGame("sotopia/all-v0"), []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                episodes.append(_episode(game, _Log.model_validate_json(line)))
        except ValueError as error:
            cause = _in_words(error)
            raise UsageError(f"Line {number} of {path} is no SOTOPIA episode ({cause}). Mend or remove it.") from None
    return episodes


def _in_words(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"]])


def _episode(game: SotopiaGame, log: _Log) -> Imported:
    names = list(log.agents_background)
    if len(names) != len(AGENTS) or log.social_goals.keys() != set(names):
        raise ValueError("agents_background and social_goals must name the same two players")
    characters = tuple(_character(name, background) for name, background in log.agents_background.items())
    actions = _raw_actions(log, names) if log.raw_messages else _written_actions(log.social_interactions, names)
    turns = tuple(_turn(AGENTS[seat], action) for seat, action in actions)
    task = Task(_scenario(log, characters), characters)
    state = game.begin(task, derive_seed(log.episode_id))._replace(move=None, turns=turns)
    ratings = {agent: _ratings(log, seat) for seat, agent in enumerate(AGENTS)}
    judge = next(iter(log.experiment_model_name_pairs), IMPORTED)
    return Imported(log.episode_id, state, game.score(state, Verdict(judge, details={"ratings": ratings})))


def _character(name: str, background: str) -> Character:
    if not (parts := _BACKGROUND.fullmatch(background)):  # then the secret can't be kept from the partner
        raise ValueError(f"the background of {name} doesn't mark the personality and the secrets")
    return Character(name, *map(str.strip, parts.groups()))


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


def _raw_actions(log: _Log, names: list[str]) -> Iterator[tuple[int, str]]:
    """The waiting player is logged as doing nothing, which is no turn of theirs."""
    for number, messages in enumerate(log.raw_messages):
        sent = [(names.index(sender), text) for sender, _, text in messages if sender in names]
        if sent:
            yield from [(seat, text) for seat, text in sent if text != _PASSED] or [(number % 2, _PASSED)]


def _written_actions(transcript: str, names: list[str]) -> list[tuple[int, str]]:
    """Blank lines part the turns, but also a speech's paragraphs. A pass is an empty paragraph, or is left out."""
    start = re.compile(rf"({'|'.join(map(re.escape, names))}):? (?={_ACTION})")
    actions: list[str] = []
    for paragraph in transcript.split("\n\n") if transcript else ():
        mid_speech = actions and actions[-1].startswith("said") and not actions[-1].endswith('"')
        if found := start.match(paragraph):
            if names.index(found[1]) != len(actions) % 2:
                actions.append(_PASSED)
            actions.append(paragraph[found.end() :])
        elif not paragraph and not mid_speech:
            actions.append(_PASSED)
        elif actions and actions[-1] not in (_PASSED, _LEFT):
            actions[-1] += f"\n\n{paragraph}"
        else:
            raise ValueError(f"{paragraph[:40]!r} is in no player's turn")
    return [(number % 2, action) for number, action in enumerate(actions)]


def _turn(agent: str, action: str) -> Turn:
    if action.strip() in (_PASSED, _LEFT):
        return action_turn(agent, PASS if action.strip() == _PASSED else LEAVE)
    if action.startswith('said: "'):
        return action_turn(agent, SPEAK, action.removeprefix('said: "').removesuffix('"'), len(action))
    if found := re.match(rf"\[({GESTURE}|{ACT})\]", action):
        return action_turn(agent, found[1], action[found.end() :], len(action))
    raise ValueError(f"{action[:40]!r} is no action")


def _ratings(log: _Log, seat: int) -> dict[str, dict[str, Any]]:
    comments = "".join(_COMMENTS.split(log.reasoning)[seat + 1 : seat + 2])
    pieces = _REASON.split(comments)
    reasons = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    ratings = {}
    for name, (low, high, _) in SOTOPIA.items():
        score = log.rewards[seat].get(name)
        if score is None or not low <= score <= high:
            raise ValueError(f"{name} is {score}, not a number from {low} to {high}")
        reasoning = printable(reasons.get(name, "")).strip()
        ratings[name] = {"reasoning": reasoning, "score": int(score) if score.is_integer() else score}
    return ratings
