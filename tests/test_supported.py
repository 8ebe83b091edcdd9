from itertools import product

import social_envs
from social_envs.core.game import PairedGame
from social_envs.core.view import observe


def test_hicos_quick_check_of_a_record_agrees_with_scoring_the_talk():
    game, found = social_envs.make("hico/all").game, set()
    players = [social_envs.agents.load(spec) for spec in ("scripted", "random")]
    for seed, speaker in product(range(20), players):
        state = game.start(seed)
        while state.move.phase == "talk":
            for record in ["nonsense", *(player(observe(state, "player_0", probe=True)) for player in players)]:
                found.add(supported := game.is_supported(state, record))
                assert supported == PairedGame.is_supported(game, state, record)
            state = game.advance(state, speaker(observe(state, state.move.agent)))
    assert found == {True, False}
