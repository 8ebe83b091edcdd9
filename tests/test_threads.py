"""What the players share between episodes survives being used from many threads."""

import sys
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import social_envs
from social_envs.hico.ledger import follow


def test_talks_are_followed_rightly_in_many_threads_at_once():
    settings = [scenario.setting for scenario in social_envs.scenarios("hico/bounded-quantity")]

    def offer_heard(number):
        talk = [("player_0", f"How about {number % 11 + 2}?")]
        return follow(copy(settings[number % len(settings)]), talk, (0, 0)).offer.plan.terms

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            heard = list(pool.map(offer_heard, range(10_000)))
    finally:
        sys.setswitchinterval(usual)
    assert heard == [number % 11 + 2 for number in range(10_000)]
