"""Sotopia, set up as its own benchmark command does, with its local storage and without its log of every reply."""

import asyncio
import logging
from typing import Any

from sotopia.agents import Agents, LLMAgent
from sotopia.database import AgentProfile, EnvironmentProfile, EpisodeLog, SotopiaDimensions
from sotopia.envs import ParallelSotopiaEnv
from sotopia.envs.evaluators import EpisodeLLMEvaluator, EvaluationForAgents, RuleBasedTerminatedEvaluator
from sotopia.messages import AgentAction
from sotopia.server import run_async_server

from timing.clock import Figures, Stopwatch, on_the_clock
from timing.messages import TURNS, fresh_talk

Task = list[dict[str, Any]]

logging.getLogger("sotopia.generation").setLevel(logging.WARNING)


def play(tasks: list[Task]) -> Figures:
    """Its `make` is given one task, and so loads no data. Its step renders only the last turn."""
    watch, nothing = Stopwatch(), AgentAction(action_type="none", argument="")
    for seed, task in enumerate(tasks):
        with watch.timing("make again" if seed else "make"):
            env, players = _set_up(task, "unused", [])
        with watch.timing("reset"):
            env.reset(agents=Agents({player.agent_name: player for player in players}))
        talk = [AgentAction(action_type="speak", argument=message) for message in fresh_talk(seed)[:-1]]
        with watch.timing("step", len(talk)):
            for turn, action in enumerate(talk):
                env.step({env.agents[turn % 2]: action, env.agents[1 - turn % 2]: nothing})
    return watch.per_unit()


def evaluate(tasks: list[Task], url: str, judge_url: str) -> float:
    def run() -> None:
        judge = EpisodeLLMEvaluator(f"custom/mock@{judge_url}", EvaluationForAgents[SotopiaDimensions])
        games = [_set_up(task, f"custom/mock@{url}", [judge]) for task in tasks]
        episodes = run_async_server(env_agent_combo_list=games, push_to_db=True, tag="speed")
        # asyncio.run can wait for ever at its end, when LiteLLM's logging task misses its cancellation.
        asyncio.new_event_loop().run_until_complete(episodes)

    seconds = on_the_clock(run)
    assert sum("believability" in log.reasoning for log in EpisodeLog.all()) == len(tasks)  # it hides its failures
    return seconds


def _set_up(task: Task, model: str, judges: list[Any]) -> tuple[ParallelSotopiaEnv, list[LLMAgent]]:
    profile = EnvironmentProfile(scenario=task[0]["context"], agent_goals=[facts["goal"] for facts in task])
    env = ParallelSotopiaEnv(
        env_profile=profile,
        model_name=model,
        action_order="round-robin",
        evaluators=[RuleBasedTerminatedEvaluator(max_turn_number=TURNS, max_stale_turn=2)],
        terminal_evaluators=judges,
    )
    players = []
    for name, facts in zip(task[0]["names"], task, strict=True):
        first, _, last = name.partition(" ")
        character = AgentProfile(first_name=first, last_name=last, public_info=str(facts["profile"]))
        players.append(LLMAgent(agent_profile=character, model_name=model))
    return env, players
