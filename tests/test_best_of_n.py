import asyncio
import threading

import pytest
from manual import unregistering
from run_helpers import lines

import social_envs
from social_envs import JudgeError, PolicyError, Reply, UsageError
from social_envs.agents.best_of_n import BestOfN
from social_envs.agents.fingerprints import fingerprint
from social_envs.core.game import Game
from social_envs.core.registry import make_game
from social_envs.core.view import observe

START = make_game("hico/bounded-quantity").start(0)
OPENING = observe(START, "player_0")


def saying(*replies):
    waiting = iter(replies)

    async def policy(_):
        return next(waiting)

    return policy


def length(_, utterance):
    return len(utterance)


def test_the_highest_score_wins_and_the_first_on_a_tie():
    scores = {"a": 0.2, "b": 0.7, "c": 0.7}
    assert BestOfN(saying(*scores), lambda _, said: scores[said], 3)(OPENING) == "b"


def test_one_candidate_is_the_plain_policy(tmp_path):
    players = {"plain": "random", "best": BestOfN(social_envs.agents.load("random"), length, 1)}
    for name, player in players.items():
        social_envs.evaluate("hico/all", player, limit=3, concurrency=1, out=tmp_path / name)
    plain, best = ([episode | {"run": None} for episode in lines(tmp_path / name)] for name in players)
    assert plain == best


def test_candidates_are_sampled_at_once_with_seeds_of_their_own():
    seeds, all_asked = [], asyncio.Barrier(4)

    async def policy(observation):
        seeds.append(observation["seed"])
        await asyncio.wait_for(all_asked.wait(), 30)
        return str(observation["seed"])

    best = BestOfN(policy, length, 4)
    assert best(OPENING) == best(OPENING)
    assert seeds[0] == OPENING["seed"] and len(set(seeds)) == 4


def test_a_cut_off_or_empty_candidate_never_wins_and_all_are_paid_for():
    usage = {"completion_tokens": 5}
    cut_off = Reply("A long one, which was cut", finish_reason="length", usage=usage)
    replies = cut_off, " ", "<think>Only thoughts.</think>", Reply("Hi.", usage=usage), "<think>Many words.</think>Yo"
    reply = BestOfN(saying(*replies), length, 5)(OPENING)
    assert reply == "Hi." and reply.usage == {"completion_tokens": 10}
    assert BestOfN(saying(cut_off, ""), length, 2)(OPENING) is cut_off


def test_sotopia_actions_are_scored_as_the_partner_would_hear_them():
    spoken, scored = '{"action_type": "speak", "argument": "Good evening."}', []
    replies = '{"action_type": "speak", "argu', "[none] I had better wait and see.", spoken, "Hi."
    best = BestOfN(saying(*replies), lambda _, said: scored.append(said) or len(said), 4)
    assert best(observe(make_game("sotopia/all").start(0), "player_0")) == spoken
    assert scored == ["Good evening.", "Hi."]


def test_a_game_of_ones_own_says_how_its_candidates_are_heard():
    class Shouting(Game):
        plain_form = staticmethod(lambda turn: turn._replace(text=turn.text.upper()))

    best = BestOfN(saying("quiet", "loud"), lambda _, said: said == "LOUD", 2)
    with unregistering():
        social_envs.register("shouting/all", Shouting)
        assert best(OPENING | {"facts": '{"game": "shouting"}'}) == "loud"


def test_a_callable_that_hangs_or_raises_is_a_failure_of_that_turn_alone():
    release = threading.Event()
    with pytest.raises(PolicyError, match="No reply within"):
        BestOfN(lambda _: release.wait(), length, 2, timeout=0.01)(OPENING)
    for scorer in (lambda *_: release.wait(), lambda *_: 1 / 0):
        with pytest.raises(JudgeError, match="reward model failed"):
            BestOfN(saying("a", "b"), scorer, 2, timeout=0.01)(OPENING)
    release.set()


def test_records_are_passed_through():
    assert BestOfN(saying("short", "much longer"), length, 2)(observe(START, "player_0", probe=True)) == "short"


def test_faults_leave_episodes_unscored(tmp_path):
    with pytest.raises(JudgeError, match="finite"):
        BestOfN(saying("a", "b"), lambda *_: float("nan"), 2)(OPENING)
    run = social_envs.evaluate("hico/all", BestOfN(lambda _: 1 / 0, length, 2), limit=1, out=tmp_path)
    assert run["unscored"] == 4 and "ZeroDivisionError" in run["first_error"]


def test_it_names_its_policy_and_another_reward_model_has_another_fingerprint():
    policy = social_envs.agents.load("random")
    assert BestOfN(policy, length, 2).spec == "best-of-2:callable:random"
    assert fingerprint(BestOfN(policy, length, 2)) != fingerprint(BestOfN(policy, lambda *_: 0, 2))


@pytest.mark.parametrize(
    ("spec", "way_out"),
    [
        ("best-of-8:random", "POLICY_SPEC"),
        ("best-of-0:x:random", "from 1"),
        ("best-of-999999999:x:random", "to 4,096"),
        ("best-of-2:x:random", "reward-model"),
    ],
)
def test_a_wrong_spec_names_the_way_out(spec, way_out):
    with pytest.raises(UsageError, match=way_out):
        social_envs.agents.load(spec)
