"""The game under check, and the episodes that are played in it."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from social_envs.agents.programmed import Player, players_for
from social_envs.core.env import DialogueEnv
from social_envs.core.errors import UsageError
from social_envs.core.game import Game
from social_envs.core.outcome import RULES, Outcome
from social_envs.core.state import AGENTS, State
from social_envs.evaluation.episode import tested_roles
from social_envs.factory import make
from social_envs.judges import require_judge
from social_envs.testing.players import Players, lineups


class Start(NamedTuple):
    scenario: str
    world: int
    seed: int


class Played(NamedTuple):
    start: Start
    players: Players
    actions: list[str]
    seen: dict[str, list[Any]]  # by agent: its observation, info and reward before each action, and its last view
    state: State[Any]
    outcome: Outcome


def require(holds: object, cause: str) -> None:
    """Unlike `assert`, this works under `python -O`."""
    if not holds:
        raise AssertionError(cause)


def through_json(value: Any) -> Any:
    return json.loads(json.dumps(value, allow_nan=False))


class Trial:
    def __init__(self, id: str, limit: int | None, options: Mapping[str, Any]) -> None:
        if limit is not None and not (isinstance(limit, int) and limit > 0):
            raise UsageError(f"limit is {limit!r}. Pass a number of scenarios that is 1 or more, or None for all.")
        if options.get("interface", "text") != "text":
            raise UsageError("check_game checks a game in text. Drop interface.")
        self.id, self.options, self.reveal = id, options, bool(options.get("reveal"))
        self.env = self.make()
        self.game = self.env.game
        require_judge(self.game, [options.get("judge", RULES)])
        self.scenarios = self.game.spread()[:limit]

    def make(self, **changes: Any) -> DialogueEnv:
        return make(self.id, **{**self.options, **changes})

    @cached_property
    def default_game(self) -> Game[Any]:
        """The game as `judge` makes it to score a stored run, which is without the run's split."""
        return self.make(split=None, resample=False).game

    @cached_property
    def programmed(self) -> Mapping[str, Player]:
        return players_for(self.game.start(0).briefs[AGENTS[0]].facts)

    def plan(self) -> Iterator[tuple[Start, Players]]:
        require(self.scenarios, f"{self.id} has no scenario.")
        everyone = list(lineups(self.programmed, [AGENTS[role] for role in tested_roles(self.game)]))
        for seed, scenario in enumerate(self.scenarios):
            for world in range(self.game.worlds):
                yield from ((Start(scenario.id, world, seed), players) for players in everyone)

    def play(self, start: Start, players: Players, env: DialogueEnv | None = None) -> Played:
        env = env or self.env
        env.reset(seed=start.seed, options={"scenario": start.scenario, "world": start.world})
        actions: list[str] = []
        seen: dict[str, list[Any]] = {agent: [] for agent in AGENTS}
        most_moves = 100 + 10 * self.game.max_turns  # a game may have moves that aren't turns, such as searches
        while not env.terminations[mover := env.agent_selection]:
            require(len(actions) < most_moves, f"It doesn't end within {most_moves} moves.")
            for agent in AGENTS:
                seen[agent].append([env.observe(agent), dict(env.infos[agent]), env.rewards[agent]])
            actions.append(players.seats[mover](env.observe(mover)))
            env.step(actions[-1])
        for agent in AGENTS:
            seen[agent].append([env.observe(agent)])
        return Played(start, players, actions, seen, env.episode, env.infos[AGENTS[0]]["outcome"])

    def replay(self, episode: Played, world: int) -> Played:
        """The same words again, in any world."""
        actions = iter(episode.actions)
        same = Players(episode.players.name, dict.fromkeys(AGENTS, lambda _: next(actions, "")))
        return self.play(episode.start._replace(world=world), same)
