"""Episodes a second of `eval`, beside two loops that only make the same requests.

    python benchmarks/eval_speed.py

A first run, untimed, lets the mock server think up its replies. Each contender then has a fresh process, so no cache
is warm. Imports are outside the clock; loading the scenarios, scoring, the summary and the report are inside.
A last run, with the reader's cache full, shows how much of the time goes to reading.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import aiohttp
import openai

import social_envs
from social_envs.agents.openai_chat import response_format
from social_envs.core.registry import make_game
from social_envs.core.state import AGENTS
from social_envs.core.view import observe
from social_envs.evaluation.pool import work_through
from social_envs.evaluation.runner import evaluate
from social_envs.evaluation.store import RunFolder

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from mock_server import MockServer

ENV, CONCURRENCY, DELAY = "hico/all", 256, 0.05


def ours(agent, partner, repeats, out):
    summary = evaluate(ENV, agent, partner, repeats=repeats, concurrency=CONCURRENCY, out=out)
    assert not summary["unscored"], summary["first_error"]


async def openai_loop(url, episodes):
    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:

        async def replay(requests):
            for body in requests:
                assert (await client.chat.completions.create(**body)).choices[0].message.content

        await work_through(episodes, replay, CONCURRENCY)


async def aiohttp_loop(url, episodes):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def replay(requests):
            for body in requests:
                async with session.post(f"{url}/chat/completions", json=body) as response:
                    assert (await response.json())["choices"][0]["message"]["content"]

        await work_through(episodes, replay, CONCURRENCY)


def timed(contender, *arguments):
    """Seconds on the clock, and of CPU."""
    start, cpu = time.perf_counter(), time.process_time()
    if asyncio.iscoroutine(work := contender(*arguments)):
        asyncio.run(work)
    return time.perf_counter() - start, time.process_time() - cpu


def in_fresh_process(*call):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(timed, *call).result()


def requests_of(game, episode, both_seats):
    """What was sent to the server in the course of a stored episode."""
    state = game.begin(game.load_task(episode["task"]), episode["seed"])
    for text in [*(turn["text"] for turn in episode["turns"]), *episode["records"].values()]:
        if both_seats or state.move.agent == AGENTS[episode["role"]]:
            seen = observe(state, state.move.agent)
            body = {"model": "mock", "messages": seen["messages"], "seed": seen["seed"]}
            if seen["phase"] == "record":
                body["response_format"] = response_format(seen["schema"])
            yield body
        state = game.advance(state, text)


def measure(server, partner, repeats, scratch):
    both_seats = partner == server.spec
    server.behave(keep=False)
    summary = evaluate(ENV, server.spec, partner, repeats=repeats, out=scratch / "first")
    game, stored = make_game(ENV), list(RunFolder(scratch / "first").episodes())
    episodes = [list(requests_of(game, episode, both_seats)) for episode in stored]
    requests = sum(map(len, episodes))
    said = [t["text"] for e in stored for t in e["turns"] if both_seats or t["agent"] == AGENTS[e["role"]]]
    print(
        f"\nPartner {'mock' if both_seats else partner}: {len(episodes):,} episodes, {requests:,} requests, "
        f"success {summary['success']['mean']:.0%}.\nThe mock's messages: {len(set(said)) / len(said):.0%} distinct, "
        f"{len(' '.join(said).split()) / len(said):.0f} words on average."
    )

    def rate(name, run, *call):
        server.behave(delay=DELAY, keep=False)
        seconds, cpu = run(*call)
        seen = server.seen()
        assert (seen["count"], seen["new"]) == (requests, 0), f"{name} made other requests: {seen}"
        print(
            f"  {name:28}{len(stored) / seconds:6.0f} episodes/s {1000 * cpu / len(stored):6.2f} ms of CPU an episode"
        )
        return len(stored) / seconds

    cold = rate("eval", in_fresh_process, ours, server.spec, partner, repeats, scratch / "cold")
    plain = rate("default AsyncOpenAI loop", in_fresh_process, openai_loop, server.url, episodes)
    bare = rate("bare aiohttp loop", in_fresh_process, aiohttp_loop, server.url, episodes)
    warm = rate("eval, messages already read", timed, ours, server.spec, partner, repeats, scratch / "warm")
    print(f"  eval: {cold / plain:.2f}x the AsyncOpenAI loop, {cold / bare:.0%} of the aiohttp loop.")
    print(f"  Without the cost of reading English it would be {warm / plain:.2f}x and {warm / bare:.0%}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=4, help="of the 240 test tasks")
    repeats = parser.parse_args().repeats
    print(f"Concurrency {CONCURRENCY}, {1000 * DELAY:.0f} ms a reply.")
    with MockServer() as server:
        for partner in (social_envs.agents.DEFAULT_PARTNER, server.spec):
            with tempfile.TemporaryDirectory() as scratch:
                measure(server, partner, repeats, Path(scratch))


if __name__ == "__main__":
    main()
