"""Play one task, and score one finished episode. A fault that is no model's own leaves the episode unscored."""

from collections import Counter
from typing import Any

from social_envs.core.errors import JudgeError, PolicyError
from social_envs.core.game import Game
from social_envs.core.outcome import Judge
from social_envs.core.policy import Policy, ask
from social_envs.core.seeds import derive_seed
from social_envs.core.speech import visible_text
from social_envs.core.state import AGENTS, State
from social_envs.core.view import View
from social_envs.core.waiting import awaited
from social_envs.evaluation.episode import Episode, TaskKey, unscored_episode, variants
from social_envs.evaluation.outcomes import check_outcome
from social_envs.evaluation.settings import Judging


def begin(game: Game[Any], key: TaskKey, seed: int) -> State[Any]:
    """The tasks of a scenario share their conditions. The two worlds share the players' randomness too."""
    task_seed = derive_seed(seed, key.scenario, key.repeat)
    task = game.task(game.index_of(key.scenario), key.world, key.repeat if variants(game) else task_seed)
    return game.begin(task, derive_seed(task_seed, key.role))


async def play(game: Game[Any], key: TaskKey, agent: Policy, partner: Policy, seed: int) -> tuple[Episode, State[Any]]:
    state = begin(game, key, seed)
    usage: dict[str, Counter[str]] = {"agent": Counter(), "partner": Counter()}
    views, failure = {seat: View(state, seat) for seat in AGENTS}, None
    while state.move and not failure:
        side, policy = ("agent", agent) if state.move.agent == AGENTS[key.role] else ("partner", partner)
        try:
            reply = await ask(policy, views[state.move.agent].observe(state))
        except PolicyError as error:
            failure = type(error)(f"The {side} failed: {error}")
        else:
            usage[side].update(getattr(reply, "usage", None))
            state = game.advance(state, reply)
    spent = {side: dict(tokens) for side, tokens in usage.items()}
    episode = unscored_episode(game, key, game.scenarios[game.index_of(key.scenario)].family, state, spent)
    return failed(episode, failure) if failure else episode, state


async def score(
    game: Game[Any], episode: Episode, state: State[Any], judge: Judge | None, judging: Judging, again: bool = False
) -> Episode:
    """The episode with this judge's verdict. Earlier ones are kept, and unless `again`, this judge's is used anew."""
    settings = judging.model_dump(mode="json")
    verdicts = episode.get("earlier") or []
    if episode["outcome"]:
        verdicts = [*verdicts, {"judging": episode["judging"] or {}, "outcome": episode["outcome"]}]
    asked_anew = again or episode.get("judging") == settings  # the latter when asking again has failed once
    own = [] if asked_anew else [verdict["outcome"] for verdict in verdicts if verdict["judging"] == settings]
    episode = {**episode, "status": "unscored", "outcome": None, "error": None, "judging": settings}
    episode.pop("error_reason", None)
    episode.pop("earlier", None)
    try:
        episode = {**episode, "outcome": own[-1]} if own else await _judged(game, episode, state, judge)
        check_outcome(game, episode["outcome"] or {})
        episode["status"] = "scored"
    except JudgeError as error:
        episode = failed(episode, error)
    if earlier := [verdict for verdict in verdicts if verdict != {"judging": settings, "outcome": episode["outcome"]}]:
        episode["earlier"] = earlier
    return episode


async def _judged(game: Game[Any], episode: Episode, state: State[Any], judge: Judge | None) -> Episode:
    if judge is None:
        return {**episode, "outcome": game.score(state)}
    verdict = await awaited(judge(game.case(state)._replace(tested=(AGENTS[episode["role"]],))))
    spent = Counter(episode["usage"].get("judge")) + Counter(verdict.usage)
    return {**episode, "outcome": game.score(state, verdict), "usage": {**episode["usage"], "judge": dict(spent)}}


def failed(episode: Episode, error: PolicyError) -> Episode:
    return {**episode, "status": "unscored", "error": visible_text(str(error))[:1000], "error_reason": error.reason}
