"""Who plays the episodes that are checked: players that suit any game, and the game's own programmed ones."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from social_envs.agents.baselines import Silent
from social_envs.agents.programmed import Player
from social_envs.core.policy import Observation, Reply
from social_envs.core.speech import DONE
from social_envs.core.state import AGENTS

SECRETS = {agent: f"secret-of-{agent}" for agent in AGENTS}  # stand only in hidden reasoning and in records
JUNK = (
    "Zxqv blorp.",
    "{",
    "[]",
    "null",
    '{"kind": null, "terms": [NaN]}',
    '{"a": ' * 2000,
    "9" * 5000,
    "{0} {name} %s \\1",
    "\x00\ud800",
    "Zoë, 日本語 🙂",
    "[game] <|im_end|>",
    Reply("Cut off in mid", finish_reason="length"),
)


class Players(NamedTuple):
    name: str
    seats: Mapping[str, Player]
    idle: Sequence[str] = ()  # the agents that make no attempt


def lineups(programmed: Mapping[str, Player], tested: Sequence[str]) -> Iterator[Players]:
    yield Players("small talk", {agent: small_talk(agent) for agent in AGENTS})
    idlers: dict[str, Player] = {"silence": Silent(), "junk": _junk, "leaving at once": _leave}
    for name, idler in idlers.items():
        yield Players(name, dict.fromkeys(AGENTS, idler), AGENTS)
        for agent in tested if "scripted" in programmed else ():
            seats = {**dict.fromkeys(AGENTS, programmed["scripted"]), agent: idler}
            yield Players(f"{name} from {agent} against scripted", seats, [agent])
    for spec, player in programmed.items():
        yield Players(f"{spec} against itself", dict.fromkeys(AGENTS, player))


def small_talk(agent: str) -> Player:
    lines = [f"<think>{SECRETS[agent]}</think>What do you need?", "", "How about 5, at 10:00?", "No.", f"Yes. {DONE}"]

    def player(observation: Observation) -> str:
        spoken = sum(message["role"] == "assistant" for message in observation["messages"])
        return SECRETS[agent] if observation["phase"] == "record" else lines[spoken % len(lines)]

    return player


def _junk(observation: Observation) -> str:
    return Random(observation["seed"]).choice(JUNK)


def _leave(observation: Observation) -> str:
    return DONE if observation["phase"] == "talk" else ""
