"""Loops that only make requests, and do nothing with the replies. Each episode's requests go one after another."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import aiohttp
import openai

from timing.clock import on_the_clock

Request = dict[str, Any]

CONCURRENCY = 256


def with_openai(file: str, url: str) -> float:
    async def run() -> None:
        async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:

            async def send(body: Request) -> None:
                assert (await client.chat.completions.create(**body)).choices[0].message.content

            await _send_all(episodes, send)

    episodes = json.loads(Path(file).read_bytes())
    return on_the_clock(lambda: asyncio.run(run()))


def with_aiohttp(file: str, url: str) -> float:
    async def run() -> None:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

            async def send(body: Request) -> None:
                async with session.post(f"{url}/chat/completions", json=body) as response:
                    assert (await response.json())["choices"][0]["message"]["content"]

            await _send_all(episodes, send)

    episodes = json.loads(Path(file).read_bytes())
    return on_the_clock(lambda: asyncio.run(run()))


async def _send_all(episodes: list[list[Request]], send: Callable[[Request], Awaitable[None]]) -> None:
    waiting = iter(episodes)

    async def worker() -> None:
        for requests in waiting:
            for body in requests:
                await send(body)

    await asyncio.gather(*(worker() for _ in range(CONCURRENCY)))
