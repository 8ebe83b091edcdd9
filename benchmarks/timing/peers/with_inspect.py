"""Inspect, set up for throughput as its docs advise: no display, no live log, and few writes of the log.

It is handed the partner's messages, and its scorer looks for a word. So it does none of a game's work.
"""

import json
from pathlib import Path
from typing import Any

from inspect_ai import Task, eval, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ResponseSchema
from inspect_ai.scorer import includes
from inspect_ai.solver import Generate, Solver, TaskState, solver

from timing.clock import on_the_clock
from timing.peers.inspect_settings import SETTINGS


@task
def talks(file: str) -> Task:
    """The file holds the requests of each episode."""
    episodes = json.loads(Path(file).read_bytes())
    samples = [
        Sample([ChatMessageSystem(content=requests[0]["messages"][0]["content"])], target="agree", id=number)
        for number, requests in enumerate(episodes, 1)
    ]
    return Task(samples, solver=_talk(lambda number: episodes[number - 1]), scorer=includes())


@solver
def _talk(requests_of: Any) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        for request in requests_of(state.sample_id):
            state.messages.append(ChatMessageUser(content=request["messages"][-1]["content"]))
            form = request.get("response_format")
            schema = form and ResponseSchema(name="record", json_schema=form["json_schema"]["schema"])
            state = await generate(state, seed=request["seed"], response_schema=schema)
        return state

    return solve


def evaluate(file: str, url: str, out: str) -> float:
    def run() -> None:
        (log,) = eval(talks(file), model_base_url=url, log_dir=out, **SETTINGS)
        assert log.status == "success", log.error

    return on_the_clock(run)
