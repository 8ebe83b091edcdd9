"""What the players share between episodes survives being used from many threads."""

import sys
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import social_envs
from social_envs.hico.ledger import follow


def test_talks_are_followed_rightly_in_many_threads_at_once():
    settings = [scenario.setting for scenario in social_envs.scenarios("hico/bounded-quantity")]
    moves = [(settings[number % 30], number % 19 + 2) for number in range(2000)]  # more talks than are remembered

    def offers_heard(_):
        return [
            follow(copy(setting), [("player_0", f"How about {n}?")], (0, 0)).offer.plan.terms for setting, n in moves
        ]

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            heard = list(pool.map(offers_heard, range(8)))
    finally:
        sys.setswitchinterval(usual)
    assert heard == [[n for _, n in moves]] * 8
