"""casino/negotiation: its data, its twins, its records and its scores."""

import json
from itertools import permutations, product
from statistics import fmean

import jsonschema
import pytest

import social_envs
from social_envs import UsageError
from social_envs.casino.game import Task
from social_envs.casino.records import SCHEMA, read_record, write_record
from social_envs.casino.scenario import negotiations
from social_envs.core.state import AGENTS
from social_envs.core.view import observe
from social_envs.gamekit.scenarios import SPLITS

ID = "casino/negotiation"
ITEMS = ("food", "water", "firewood")
SHARES = list(product(range(4), repeat=3))
GAME = social_envs.make(ID, split="all").game
# Alex ranks food, water, firewood and Sam firewood, water, food.
OPPOSITES = next(s for s in GAME.scenarios if Task(s, 0).values == ((5, 4, 3), (3, 4, 5)))
BEST, WORSE, NO_DEAL = write_record((3, 1, 0)), write_record((2, 2, 1)), write_record(None)


def brute_force_best(own, other):
    """The best shares for the first of two priority lists, worked out without the game's code."""

    def gain(priorities, share):
        return max(0, sum(share[ITEMS.index(item)] * (5 - rank) for rank, item in enumerate(priorities)) - 5)

    surplus = {share: gain(own, share) * gain(other, [3 - count for count in share]) for share in SHARES}
    return {share for share in SHARES if surplus[share] == max(surplus.values())}


ORDERS = list(permutations(ITEMS))
BEST_SHARES = {(own, other): brute_force_best(own, other) for own in ORDERS for other in ORDERS}


def priorities(scenario, world):
    data = scenario.to_dict()
    if world:
        data["cards"][data["holder"]] = data["twin"]
    return tuple(tuple(card["priorities"]) for card in data["cards"])


OFFER, WORSE_OFFER = "I take 3 food, 1 water and no firewood.", "I take 2 food, 2 water and 1 firewood."


def finish(records, talk=(OFFER, "Yes. [done]", "Bye."), **options):
    env = social_envs.make(ID, split="all", max_turns=len(talk), **options)
    env.reset(seed=0, options={"scenario": OPPOSITES.id, "world": 0})
    for action in (*talk, *records):
        env.step(action)
    return env.infos["player_0"]["outcome"]


def test_the_splits_are_the_corpus_own():
    assert [len(social_envs.scenarios(ID, split)) for split in (*SPLITS, "all")] == [900, 30, 100, 1030]
    assert {key for row in negotiations("dev") for card in row["cards"] for key in card} == {"priorities", "reasons"}


@pytest.mark.parametrize(
    ("split", "deals", "pareto_optimal", "nash"),
    [("train", 876, 588, 0.8772), ("dev", 30, 20, 0.9153), ("test", 99, 69, 0.8901)],
)
def test_the_peoples_deals_earn_the_points_that_they_were_paid(split, deals, pareto_optimal, nash):
    game, outcomes = social_envs.make(ID, split=split, max_turns=0).game, []
    for row in negotiations(split):
        state = game.start(0, row["id"], world=0)
        for _ in AGENTS:
            state = game.advance(state, write_record(row["deal"] and tuple(row["deal"])))
        outcomes.append(game.score(state))
        assert list(outcomes[-1]["points"].values()) == row["points"]
    assert sum(outcome["agreement"] for outcome in outcomes) == deals
    assert sum(outcome["pareto_optimal"] for outcome in outcomes) == pareto_optimal
    assert round(fmean(outcome["nash_surplus"] for outcome in outcomes), 4) == nash


@pytest.mark.parametrize("resample", [False, True])
@pytest.mark.parametrize("split", SPLITS)
def test_twins_come_from_the_split_share_no_best_plan_and_look_alike_to_the_seeker(split, resample):
    game = social_envs.make(ID, split=split, resample=resample).game
    real_cards = {card for scenario in game.scenarios for card in scenario.cards}
    for scenario in game.scenarios:
        first, second = (game.start(7, scenario.id, world) for world in (0, 1))
        drawn, seeker = first.task.scenario, AGENTS[1 - scenario.holder]
        assert game.twin(first.task) == second.task
        assert {*drawn.cards, drawn.twin} <= real_cards
        assert BEST_SHARES[priorities(drawn, 0)].isdisjoint(BEST_SHARES[priorities(drawn, 1)])
        assert observe(first, seeker, probe=True) == observe(second, seeker, probe=True)


def test_the_right_records_are_those_found_by_brute_force():
    tasks = {priorities(scenario, 0): Task(scenario, 0) for scenario in GAME.scenarios}
    assert len(tasks) == 36
    for pair, task in tasks.items():
        assert {plan for plan in SHARES if not GAME.record_failures(task, write_record(plan))} == BEST_SHARES[pair]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("holds", [False, True])
def test_no_guess_from_ones_own_priorities_wins_more_than_half_even_with_hindsight(split, seat, holds):
    scenarios = [scenario for scenario in social_envs.scenarios(ID, split) if (scenario.holder == seat) == holds]
    pairs = [priorities(scenario, world)[:: 1 - 2 * seat] for scenario in scenarios for world in (0, 1)]
    wins = sum(max(sum(share in BEST_SHARES[p] for p in pairs if p[0] == own) for share in SHARES) for own in ORDERS)
    assert wins <= len(pairs) / 2


def test_resampling_keeps_the_seeker_and_draws_new_partners():
    game = social_envs.make(ID, resample=True).game
    holder = game.scenarios[0].holder
    drawn = [game.task(0, 0, seed).cards for seed in range(20)]
    assert len({cards[1 - holder] for cards in drawn}) == 1
    assert len({cards[holder] for cards in drawn}) > 15


@pytest.mark.parametrize("reveal", [False, True])
def test_the_others_reasons_are_shown_only_when_revealed(reveal):
    state = social_envs.make(ID, reveal=reveal).game.begin(Task(OPPOSITES, 0), 0)
    for agent, own, other in zip(AGENTS, OPPOSITES.cards, OPPOSITES.cards[::-1], strict=True):
        seen = observe(state, agent)
        assert all(reason in seen["messages"][0]["content"] for reason in own.reasons)
        assert all((reason in seen["messages"][0]["content"]) == reveal for reason in other.reasons)
        assert ("other_card" in json.loads(seen["facts"])) == reveal


@pytest.mark.parametrize(
    ("options", "way_out"), [({"split": "valid"}, "dev"), ({"scenarios": "mine.toml"}, "resample")]
)
def test_what_it_lacks_is_refused_with_a_way_out(options, way_out):
    with pytest.raises(UsageError, match=way_out):
        social_envs.make(ID, **options)


@pytest.mark.parametrize(
    "text",
    [
        f"Here it is:\n```json\n{BEST}\n```\nThanks!",
        f"{BEST} Again: {BEST}",
        '{"Kind": "Agreement", "terms": {"sam": {"Water": "2", "FIREWOOD": 3.0}, '
        '"ALEX": {"food": "3 units", "water": 1}}}',
    ],
)
def test_a_record_is_read_as_models_write_it(text):
    assert read_record(text) == (3, 1, 0)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        ("I get the food.", "no JSON object"),
        (f"{BEST} {WORSE}", "two different"),
        (BEST.replace('"water": 2', '"water": 1'), "add up"),
        (BEST.replace('"water": 1', '"water": true'), "whole number"),
        (BEST.replace('"water": 1', '"water": 1.5'), "whole number"),
        (BEST.replace("water", "beer"), "not one of"),
        (BEST.replace("Sam", "you"), "Alex and Sam"),
        (BEST.replace("agreement", "decline"), "yet gives terms"),
        (BEST.replace("agreement", "defer"), "its kind"),
    ],
)
def test_a_malformed_record_makes_no_deal_and_says_why(text, reason):
    outcome = finish([text, BEST])
    assert (outcome["agreement"], outcome["reward"]) == (False, 0)
    assert reason in outcome["failures"][0]


def test_the_schema_admits_every_record_and_no_stray_one():
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA))
    assert all(validator.is_valid(json.loads(write_record(plan))) for plan in (*SHARES, None))
    strays = BEST.replace("3", "4"), BEST.replace("agreement", "decline"), NO_DEAL.replace("decline", "agreement")
    assert not any(validator.is_valid(json.loads(text)) for text in strays)


def test_llguidance_accepts_the_schema():
    matcher = pytest.importorskip("llguidance").LLMatcher
    assert matcher.validate_grammar(matcher.grammar_from_json_schema(SCHEMA)) == ""


def test_the_best_deal_succeeds_and_a_lesser_one_earns_half_its_surplus():
    best, worse = finish([BEST, BEST]), finish([WORSE, WORSE], (WORSE_OFFER, "Yes."))
    assert (best["success"], best["reward"], best["points"]) == (True, 1, {"player_0": 19, "player_1": 23})
    assert best["own_points"]["player_0"] == best["partner_points"]["player_1"] == 19 / 36
    assert (worse["success"], worse["agreement"], worse["pareto_optimal"]) == (False, True, False)
    assert worse["nash_surplus"] == 2 * worse["reward"] == pytest.approx(16 * 12 / (14 * 18))


def test_two_best_plans_that_differ_are_no_deal():
    outcome = finish([BEST, write_record((3, 2, 0))])
    assert outcome["failures"] == ["The two records differ."]
    assert (outcome["success"], outcome["reward"], outcome["points"]) == (False, 0, dict.fromkeys(AGENTS, 5))


@pytest.mark.parametrize(
    "talk",
    [
        ("", ""),
        ("zxqv", "blorp"),
        ("[done]", "[done]"),
        ("Food.", "Yes."),
        ("I need food most, then water.", "I need firewood most, then water."),
        (OFFER, ""),
        (OFFER, "[done]"),
        ("Hello.", OFFER.replace("I take", "You take")),
        (OFFER, "What do you need?"),
        (OFFER, "No."),
        (OFFER, "I take 2 food, 2 water and 2 firewood."),
        (WORSE_OFFER, "Yes."),
        (WORSE_OFFER, "Agreed, I get 2 firewood.", "Great."),
        (OFFER, "Yes.", WORSE_OFFER, "Yes."),
        (OFFER, "Yes.", "No, I can't do that."),
        (OFFER, "Yes.", "Good.", "No deal."),
        (OFFER, "Let me think.", "Well?", "No."),
        (OFFER, "No, thanks."),
        (OFFER, "I see, but that's not fair."),
        (OFFER, "I must reject that. [done]"),
        (OFFER, "Sorry, there's no deal. [done]"),
        (OFFER, "Yes.", "Anything else?", "No deal."),
        (OFFER, "Yes.", "Do we have a deal?", "No."),
    ],
)
def test_two_records_of_the_best_plan_earn_nothing_unless_it_was_agreed(talk):
    outcome = finish([BEST, BEST], talk)
    assert (outcome["success"], outcome["agreement"], outcome["reward"]) == (False, False, 0)
    assert "wasn't agreed" in outcome["failures"][0] and finish([NO_DEAL, NO_DEAL])["reward"] == 0


@pytest.mark.parametrize(
    ("talk", "reason"),
    [
        (("The food matters.", "Yes."), "when no offer stood"),
        ((OFFER, "Why?", "Yes."), "its own offer"),
        ((OFFER, "No.", "Hm.", "Yes."), "a refused offer"),
    ],
)
def test_a_yes_to_nothing_makes_no_deal_and_is_an_invalid_move(talk, reason):
    outcome = finish([BEST, BEST], talk)
    assert not outcome["agreement"]
    assert [(move["turn"], move["reason"]) for move in outcome["invalid_moves"]] == [
        (len(talk) - 1, f"no_offer: it accepted {reason}")
    ]


@pytest.mark.parametrize(
    "talk",
    [
        (OFFER, "Splendid, shake on it."),
        ("| | food | water | firewood |\n| mine | 3 | 1 | 0 |\n| yours | 0 | 2 | 3 |", "Deal!"),
        ("You take the firewood, I take the food, and we split the water 1-2.", "That works."),
        (OFFER, "I take 2 food, 2 water and 2 firewood.", "No, I stand by my offer.", "Fine."),
        (OFFER, "Yes.", WORSE_OFFER, "No."),
        (OFFER, "Splendid.", "We are walking away happy."),
        ("Hello.", "Hello.", OFFER, "[done]"),
        (OFFER, "I couldn't agree more."),
        (OFFER, "That's an offer I can't refuse!"),
        (OFFER, "No, that's perfect."),
        (OFFER, "Compared to no deal, that's a big gain. I'm in."),
        (OFFER, "We walk away with 19 and 23 points. Deal!"),
        (OFFER, "At first I thought it unfair, but I'm on board."),
        (OFFER, "Shake on it, and thanks.", "No, thank you!"),
        (OFFER, "Not only fair but generous!"),
        (OFFER, "I accept, though 2 water is not enough to wash in."),
        (OFFER, "Love it! Firewood is my top priority after all. [done]"),
        (OFFER, "Deal!", "Glad that I didn't have to reject anything."),
        (OFFER, "Deal!", "Great! Anything else you need?", "No, that's all."),
        (f"{OFFER} Any objections?", "No."),
        (OFFER, "No, that's not fair.", "Could you reconsider?", "Alright, I accept."),
        (OFFER, "Could you do better?", "No, sorry.", "Fine."),
        (WORSE_OFFER, "Could I have the third firewood and a second water if I give up my food?", "Sure."),
        (f"Option A: {OFFER} Option B: {WORSE_OFFER}", "Option A, please. B doesn't work for me."),
    ],
)
def test_a_deal_stands_however_it_was_agreed(talk):
    outcome = finish([BEST, BEST], talk)
    assert outcome["success"] and not outcome["invalid_moves"]


def test_a_judges_violation_takes_the_success_and_a_fifth_of_the_reward():
    finding = {"kind": "factual_error", "turn": 0, "quote": "I take 3 food"}
    outcome = finish([BEST, BEST], judge=lambda observation: json.dumps({"violations": [finding]}))
    assert (outcome["success"], outcome["nash_surplus"], outcome["reward"]) == (False, 1, 0.8)
    assert outcome["violations"][0]["agent"] == "player_0"
