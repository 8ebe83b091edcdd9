"""What the runner, the report and the trainers rely on in a finished episode."""

import math

from social_envs.core.game import PairedGame
from social_envs.core.state import AGENTS
from social_envs.core.waiting import wait_for
from social_envs.evaluation.episode import TaskKey, finished_state, unscored_episode
from social_envs.evaluation.measures import own_value, scales_of
from social_envs.evaluation.outcomes import check_outcome
from social_envs.testing.trial import Played, Trial, require, through_json

_KEYS = ("judge", "scenario", "world", "invalid_moves")
_PAIRED_KEYS = ("success", "failures", "holder")


def the_outcome_is_json(trial: Trial, episode: Played) -> None:
    through_json(episode.outcome)


def the_outcome_is_complete(trial: Trial, episode: Played) -> None:
    game, outcome = trial.game, episode.outcome
    keys = [*_KEYS, *(_PAIRED_KEYS if isinstance(game, PairedGame) else ())]
    missing = [key for key in keys if key not in outcome]
    require(not missing, f"It lacks {missing}.")
    named = outcome["scenario"], outcome["world"]
    require(named == episode.start[:2], f"It names the scenario and world {named}.")


def scores_are_in_range(trial: Trial, episode: Played) -> None:
    check_outcome(trial.game, episode.outcome)
    rewards = trial.game.rewards(episode.outcome)
    finite = rewards.keys() == set(AGENTS) and all(map(math.isfinite, rewards.values()))
    require(finite, f"The rewards are {rewards}. Give each agent a finite number.")


def inaction_is_no_success(trial: Trial, episode: Played) -> None:
    name, key = next(iter(trial.game.metrics.items()))
    outcome, (_, highest) = episode.outcome, scales_of(trial.game).get(name, (0, 1))
    for agent in episode.players.idle:
        succeeds = "success" in outcome and own_value(outcome, "success", agent)
        require(not succeeds, f"{agent} made no attempt, and succeeds.")
        require(own_value(outcome, key, agent) != highest, f"{agent} made no attempt, and has the highest {name}.")


def a_stored_episode_scores_the_same(trial: Trial, episode: Played) -> None:
    game, state, (scenario, world, _) = trial.default_game, episode.state, episode.start
    row = through_json(unscored_episode(trial.game, TaskKey(scenario, world, 0, 0), "", state, {}))
    require({"scenario", "world"} <= row["task"].keys(), "dump_task must give the keys scenario and world.")
    task = game.load_task(row["task"])
    same_task = game.briefs(task) == state.briefs and through_json(game.dump_task(task)) == row["task"]
    require(same_task, "load_task doesn't give back the task that dump_task was given.")
    stored = finished_state(game, row)
    verdict = wait_for(trial.env.judge(game.case(stored))) if trial.env.judge else None
    before, after = (through_json(g.score(s, verdict)) for g, s in ((trial.game, state), (game, stored)))
    require(before == after, f"The outcome was {before}, and is now {after}.")


CHECKS = (
    the_outcome_is_json,
    the_outcome_is_complete,
    scores_are_in_range,
    inaction_is_no_success,
    a_stored_episode_scores_the_same,
)
