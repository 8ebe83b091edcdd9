"""Play one task, and score one finished episode. A fault that is no model's own leaves the episode unscored."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from typing import Any

from social_envs.core.errors import JudgeError, PolicyError, UsageError
from social_envs.core.game import Game
from social_envs.core.outcome import Judge
from social_envs.core.policy import AsyncPolicy, InstantPolicy, Observation, Policy, ask
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import visible_text
from social_envs.core.state import AGENTS, State
from social_envs.core.view import observe
from social_envs.core.waiting import awaited
from social_envs.evaluation.episode import Episode, TaskKey, unscored_episode
from social_envs.evaluation.settings import Judging


class CallableError(PolicyError):
    """A user's own callable raised, hung or returned no text."""

    reason = "policy"


@dataclass(frozen=True)
class Guarded(AsyncPolicy):
    """A user's callable, held to a deadline, so that its faults cost one episode only."""

    policy: Policy
    timeout: float

    async def reply(self, observation: Observation) -> str:
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                reply = await ask(self.policy, observation)
        except (UsageError, PolicyError):
            raise
        except Exception as error:
            raise CallableError(
                f"No reply within {self.timeout:g} s." if deadline.expired() else repr(error)
            ) from error
        if not isinstance(reply, str) and observation["phase"] != "judge":
            raise CallableError(f"The policy returned {type(reply).__name__}, not a string.")
        return reply


def guarded(policy: Policy, timeout: float) -> Policy:
    return policy if isinstance(policy, InstantPolicy | AsyncPolicy) else Guarded(policy, timeout)


async def play(game: Game[Any], key: TaskKey, agent: Policy, partner: Policy, seed: int) -> tuple[Episode, State[Any]]:
    # The four tasks of a scenario share their conditions. The two worlds share the players' randomness too.
    task_seed = derive_seed(seed, key.scenario, key.repeat)
    index = game.index_of(key.scenario)
    state = game.begin(game.task(index, key.world, task_seed), derive_seed(task_seed, key.role))
    usage: dict[str, Counter[str]] = {"agent": Counter(), "partner": Counter()}
    failure = None
    while state.move and not failure:
        side, policy = ("agent", agent) if state.move.agent == AGENTS[key.role] else ("partner", partner)
        try:
            reply = await ask(policy, observe(state, state.move.agent))
        except PolicyError as error:
            failure = type(error)(f"The {side} failed: {error}")
        else:
            usage[side].update(getattr(reply, "usage", None))
            state = game.advance(state, reply)
    spent = {side: dict(tokens) for side, tokens in usage.items()}
    episode = unscored_episode(game, key, game.scenarios[index].family, state, spent)
    return failed(episode, failure) if failure else episode, state


async def score(game: Game[Any], episode: Episode, state: State[Any], judge: Judge | None, judging: Judging) -> Episode:
    """The episode with this judge's verdict. An earlier verdict is kept, and used again if it is this judge's."""
    settings = judging.model_dump(mode="json")
    verdicts = episode.get("earlier", [])
    if episode["outcome"]:
        verdicts = [*verdicts, {"judging": episode["judging"], "outcome": episode["outcome"]}]
    episode = {**episode, "status": "unscored", "outcome": None, "error": None, "judging": settings}
    episode.pop("error_reason", None)
    outcome = next((earlier["outcome"] for earlier in verdicts if earlier["judging"] == settings), None)
    if verdicts:
        episode["earlier"] = [earlier for earlier in verdicts if earlier["judging"] != settings]
    if outcome is None:
        try:
            tested = (AGENTS[episode["role"]],)
            verdict = await awaited(judge(game.case(state)._replace(tested=tested))) if judge else None
        except JudgeError as error:
            return failed(episode, error)
        outcome = game.score(state, verdict)
        if verdict:
            spent = Counter(episode["usage"].get("judge")) + Counter(verdict.usage)
            episode["usage"] = {**episode["usage"], "judge": dict(spent)}
    return {**episode, "status": "scored", "outcome": outcome}


def failed(episode: Episode, error: PolicyError) -> Episode:
    return {**episode, "status": "unscored", "error": visible_text(str(error))[:1000], "error_reason": error.reason}
