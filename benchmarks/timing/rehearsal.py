"""An untimed run against the mock server. The server thinks up its replies, and we note the requests."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mock_server import MockServer

import social_envs
from timing.bench import Bench
from timing.plain_loops import Request
from timing.twins import episodes_of

ENV, DELAY = "hico/all", 0.05


class Rehearsal(NamedTuple):
    options: dict[str, Any]  # of `evaluate`
    run: Path
    file: Path  # holds the requests of each episode
    episodes: int
    requests: int


@cache
def rehearse(bench: Bench, partner: str = social_envs.agents.DEFAULT_PARTNER, repeats: int = 1) -> Rehearsal:
    server, run = bench.server, bench.folder()
    options = {"agent": server.spec, "partner": partner, "repeats": repeats, "limit": bench.size(60, 1)}
    server.behave()
    social_envs.evaluate(ENV, **options, out=run)
    sent = {_key(body): body for body in bodies(server)}
    env, both_seats = social_envs.make(ENV, split="test"), partner == server.spec
    episodes = [[sent[_key(seen)] for seen in _observations(env, episode, both_seats)] for episode in episodes_of(run)]
    return Rehearsal(options, run, saved(bench, episodes), len(episodes), sum(map(len, episodes)))


def bodies(server: MockServer) -> list[Request]:
    return [request["body"] for request in server.seen()["requests"]]


def saved(bench: Bench, episodes: list[list[Request]]) -> Path:
    (file := bench.folder() / "requests.json").write_text(json.dumps(episodes))
    return file


def served(
    server: MockServer, requests: int, measure: Callable[[], float] | None, answer: dict[str, Any] | None = None
) -> Callable[[], float] | None:
    """The same measurement, with a check that it made so many requests, and none that the server had to think about."""

    def checked() -> float:
        server.behave(delay=DELAY, keep=False, then=answer)
        seconds, seen = measure(), server.seen()
        assert (seen["count"], seen["new"]) == (requests, 0), f"It should make {requests} known requests: {seen}"
        return seconds

    return measure and checked


def _observations(env: Any, episode: dict[str, Any], both_seats: bool) -> Iterator[dict[str, Any]]:
    env.reset(seed=episode["seed"], options={"scenario": episode["scenario"], "world": episode["world"]})
    for text in [*(turn["text"] for turn in episode["turns"]), *episode["records"].values()]:
        if both_seats or env.agent_selection == env.possible_agents[episode["role"]]:
            yield env.last()[0]
        env.step(text)


def _key(request: dict[str, Any]) -> str:
    return json.dumps([request["seed"], request["messages"]])
