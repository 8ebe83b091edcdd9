"""TextArena's SimpleNegotiation."""

import textarena

from timing.clock import Figures, Stopwatch
from timing.messages import TURNS, fresh_talk


def make(shows_talk: bool) -> textarena.Env:
    turns = TURNS - 1  # it plays one more than it is told
    if not shows_talk:  # its default: a player never sees what the other said
        return textarena.make("SimpleNegotiation-v0", max_turns=turns)
    return textarena.wrappers.LLMObservationWrapper(textarena.make("SimpleNegotiation-v0-raw", max_turns=turns))


def play(episodes: int, characters: int = 100, offers: bool = False, shows_talk: bool = False) -> Figures:
    """The env is made anew for each episode, off the clock: it keeps its history across resets, and slows down."""
    watch = Stopwatch()
    for seed in range(episodes):
        with watch.timing("make again" if seed else "make"):
            env = make(shows_talk)
        *talk, last = fresh_talk(seed, characters, offers)
        with watch.timing("reset"):
            env.reset(num_players=2, seed=seed)
        with watch.timing("step", len(talk)):
            for message in talk:
                env.get_observation()
                env.step(message)
        with watch.timing("end"):
            env.get_observation()
            done, _ = env.step(last)
            env.close()
        assert done
    return watch.per_unit()
