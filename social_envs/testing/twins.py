"""What makes two worlds a pair, and what probes and paired credit rely on."""

from social_envs.core.state import AGENTS
from social_envs.testing.trial import Played, Trial, require
from social_envs.wrappers.probes import paired


def the_twin_is_the_other_world(trial: Trial, episode: Played) -> None:
    game, task, (scenario, world, seed) = paired(trial.game), episode.state.task, episode.start
    require(game.world_of(task) == world, f"world_of gives {game.world_of(task)!r}.")
    other = game.start(seed, scenario, 1 - world).task
    same = game.dump_task(game.twin(task)) == game.dump_task(other)
    require(same, "twin gives another task than the same scenario and seed do in the other world.")


def only_the_holder_can_tell_the_worlds_apart(trial: Trial, episode: Played) -> None:
    holder, twin = episode.outcome["holder"], trial.replay(episode, 1 - episode.start.world)
    require(holder in AGENTS, f"The holder is {holder!r}. Name one of {AGENTS}.")
    require(episode.state.briefs[holder] != twin.state.briefs[holder], f"The holder, {holder}, has one brief in both.")
    seeker = AGENTS[1 - AGENTS.index(holder)]
    same = trial.reveal or episode.seen[seeker] == twin.seen[seeker]
    require(same, f"After the same words, {seeker} sees something else in the other world.")


def no_record_is_right_in_both_worlds(trial: Trial, episode: Played) -> None:
    game, task = paired(trial.game), episode.state.task
    for text in (record.text for record in episode.state.records):
        if not game.record_failures(task, text):
            require(game.record_failures(game.twin(task), text), f"{text!r:.200} is right in both.")
            require(game.is_record(task, text), f"{text!r:.200} is right, yet is_record refuses it.")


def the_difference_takes_telling(trial: Trial, episode: Played) -> None:
    if set(episode.players.idle) == set(AGENTS) and not trial.reveal:
        require(not paired(trial.game).difference_told(episode.state), "difference_told holds, and nothing was told.")


def a_right_record_is_found(trial: Trial) -> None:
    """Without one, the check that no record is right in both worlds has proved nothing."""
    game, states = paired(trial.game), (trial.play(*planned).state for planned in trial.plan())
    require(
        any(not game.record_failures(state.task, record.text) for state in states for record in state.records),
        "No player wrote one. Give the game a `scripted` player that can, with agents.register_players.",
    )


CHECKS = (
    the_twin_is_the_other_world,
    only_the_holder_can_tell_the_worlds_apart,
    no_record_is_right_in_both_worlds,
    the_difference_takes_telling,
)
