"""The programmed specs. Each game has its own player for a spec, and the observation says which game this is."""

import json
import pkgutil
from collections.abc import Callable, Mapping
from functools import lru_cache

from social_envs.agents.baselines import Blind, Parrot, RandomMoves
from social_envs.agents.scripted import Agreeable, Reference, Reticent
from social_envs.core.errors import UsageError, suggest
from social_envs.core.policy import InstantPolicy, Observation

Player = Callable[[Observation], str]

_HICO: dict[str, Player] = {
    "scripted": Reference(),
    "scripted:reticent": Reticent(),
    "scripted:agreeable": Agreeable(),
    "blind": Blind(),
    "parrot": Parrot(),
    "random": RandomMoves(),
}
PROGRAMMED = tuple(_HICO)

_ON_FIRST_USE = {game: f"social_envs.agents.{game}:PLAYERS" for game in ("casino", "multiwoz")}
_players: dict[str, dict[str, Player]] = {"hico": _HICO}


class Programmed(InstantPolicy):
    def __init__(self, spec: str) -> None:
        self.spec = spec

    def __call__(self, observation: Observation) -> str:
        if not isinstance(observation, dict) or "facts" not in observation:
            raise UsageError(
                "This agent reads English, not acts. Pass it, unwrapped, as a wrapper's partner or policy."
            )
        players = players_for(facts := observation["facts"])
        if self.spec not in players:
            raise UsageError(
                f"{_game_in(facts) or 'This game'} has no {self.spec!r} player. For the agent and the partner, choose "
                f"from: {', '.join([*players, 'silent', 'human'])}, a model or py:. "
                "A game of your own can bring its players with agents.register_players."
            )
        return players[self.spec](observation)


def register_players(game: str, players: Mapping[str, Player]) -> None:
    """Give programmed specs their players in the game whose `facts` hold `"game": game`. They must not block."""
    if game in _players or game in _ON_FIRST_USE:
        raise UsageError(f"{game} has its players already. Give your game another name in its facts.")
    for spec, player in players.items():
        if spec not in PROGRAMMED:
            raise UsageError(f"{spec!r} is no programmed spec. {suggest(str(spec), PROGRAMMED)}")
        if not callable(player) or isinstance(player, type):
            raise UsageError(f"The player for {spec!r} is {player!r}. Pass a callable from an observation to text.")
    _players[game] = dict(players)


def players_for(facts: str) -> Mapping[str, Player]:
    """By spec, the programmed players of the game that these facts are from."""
    game = _game_in(facts)
    if game not in _players and game in _ON_FIRST_USE:
        _players[game] = {spec: make() for spec, make in pkgutil.resolve_name(_ON_FIRST_USE[game]).items()}
    return _players.get(game, {})


@lru_cache(maxsize=4096)
def _game_in(facts: str) -> str:
    try:
        return str(json.loads(facts)["game"])
    except (ValueError, LookupError, TypeError):
        return ""
