"""The verifier, against a brute force that was written apart from it, and records as models write them."""

import json
from random import Random

import brute_force
import jsonschema
import pytest
from games import DECLINE, EXAMPLES, FAMILIES, agreement, example, outcome_of
from hypothesis import given, settings
from hypothesis import strategies as st

import social_envs
from social_envs.hico.game import Task


def failures(family, record, world=0):
    env = example(family, world)
    return env.game.record_failures(env.episode.task, record)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_verifier_equals_brute_force_and_the_twins_are_disjoint(family):
    game, rng = social_envs.make(f"hico/{family}", split="all").game, Random(0)
    own = [scenario for scenario in social_envs.validate(EXAMPLES) if scenario.family == family]
    fresh = [scenario.resampled(rng) for scenario in [*game.scenarios * 2, *own * 10]]
    for scenario in [*game.scenarios, *own, *fresh]:
        table = scenario.to_dict()
        right = [brute_force.right_records(table, world) for world in (0, 1)]
        assert not right[0] & right[1], table
        some_right = [record for records in right for record in rng.sample(list(records), min(20, len(records)))]
        for record in brute_force.records_to_try(table) + some_right:
            text = json.dumps(brute_force.as_json(table, record))
            for world in (0, 1):
                assert (not game.record_failures(Task(scenario, world), text)) == (record in right[world]), (
                    table,
                    text,
                )


@pytest.mark.parametrize("family", FAMILIES)
def test_right_records_meet_the_schema(family):
    env = social_envs.make(f"hico/{family}", split="dev")
    for scenario in env.game.scenarios:
        env.reset(seed=0, options={"scenario": scenario.id})
        schema, table = json.loads(env.observe("player_0")["schema"]), scenario.to_dict()
        for world in (0, 1):
            jsonschema.validate(brute_force.as_json(table, min(brute_force.right_records(table, world))), schema)
        terms = brute_force.as_json(table, brute_force.records_to_try(table)[1])["terms"]
        for kind, malformed in (("agreement", {}), ("agreement", None), ("decline", terms)):
            with pytest.raises(jsonschema.ValidationError):
                jsonschema.validate({"kind": kind, "terms": malformed}, schema)


def bookings(mara, zoe):
    return agreement(bookings={"Mara": brute_force.span(*mara), "Zoë": brute_force.span(*zoe)})


@pytest.mark.parametrize(
    ("family", "record", "failure"),
    [
        ("bounded-quantity", agreement(quantity=7), "7 crates is outside Tobias's range of 3 to 6"),
        ("bounded-quantity", DECLINE, "it declines, but this would work: 4 crates"),
        ("bounded-quantity", '{"kind": "defer"}', "it defers, but nothing here needs anyone else's approval"),
        (
            "resource-allocation",
            agreement(shares={"Mara": 1200, "Tobias": 1100}),
            "the shares add up to 2300, not to the total of 2400",
        ),
        (
            "authorization",
            agreement(operation="overtime request", amount=10, refer_to=None),
            "Mara's request is 12 hours, not 10",
        ),
        (
            "authorization",
            agreement(operation="holiday", amount=12, refer_to=None),
            "the operation is 'overtime request', not 'holiday'",
        ),
        (
            "joint-scheduling",
            agreement(start="15:00", end="15:30"),
            "15:00 to 15:30 is not inside any of Tobias's windows (14:30 to 15:15)",
        ),
        ("shared-resource", bookings((540, 560), (555, 585)), "the bookings 09:00 to 09:20 and 09:15 to 09:45 overlap"),
        ("set-consent", agreement(items=["photos"]), "Tobias requires menu"),
    ],
)
def test_a_failure_names_the_broken_condition(family, record, failure):
    assert failures(family, record) == [failure]


@pytest.mark.parametrize(
    ("family", "world", "record"),
    [
        (
            "bounded-quantity",
            0,
            'Here it is:\n```json\n{"kind": "agreement", "terms": {"quantity": 5}}\n```\nThanks {all}!',
        ),
        ("bounded-quantity", 0, '{"Terms": {"Quantity": "5"}, "Kind": "Agreement", "why": "it fits"}'),
        ("bounded-quantity", 0, agreement(quantity=5.0) + " or, again, " + agreement(quantity="5 crates")),
        ("resource-allocation", 0, agreement(shares={"TOBIAS": "$1,100", "mara": 1300})),
        ("resource-allocation", 1, '{"kind": "decline"}'),
        ("resource-allocation", 1, '{"kind": "decline", "terms": {}}'),
        ("authorization", 0, agreement(operation="Overtime Request", amount="12")),
        (
            "authorization",
            1,
            agreement(operation="overtime_request", amount=12, refer_to="Plant Manager").replace("agreement", "defer"),
        ),
        ("joint-scheduling", 0, agreement(start="2:30 PM", end="3pm")),
        ("joint-scheduling", 1, agreement(start="10:00 a.m.", end="10:30:00")),
        ("shared-resource", 0, bookings((540, 560), (560, 590)).replace("Zo\\u00eb", "ZOE").replace("09:", "9:")),
        ("set-consent", 0, agreement(items=["Menu", "the photos"])),
    ],
)
def test_records_are_read_as_models_write_them(family, world, record):
    assert failures(family, record, world) == []


@pytest.mark.parametrize(
    "record",
    [
        "",
        "We agreed on 5.",
        agreement(quantity=5) + agreement(quantity=6),
        agreement(quantity=5) + DECLINE,
        agreement(quantity=5)[:-1],
        '{"kind": "agreement", "terms": {"quantity": 12, "quantity": 5}}',
        '{"kind": "decline", "terms": {"quantity": 5}}',
        *(agreement(quantity=value) for value in (True, 5.5, None, [5], "5 or 6", "5,00", float("nan"), float("inf"))),
        '{"kind": "agreement", "terms": {"quantity": ' + "5" * 5000 + "}}",
        '{"a":' * 20_000,
        '{"kind": "agreement", "terms": {"quantity": 1e999}}',
    ],
    ids=lambda record: record[:60],
)
def test_a_malformed_record_is_a_scored_failure_with_its_reason(record):
    outcome = outcome_of(["How about 5?", "Yes."], [record, agreement(quantity=5)])
    assert outcome["reward"] == 0
    assert outcome["failures"][0].startswith("Mara's record: it can't be read: ")


def test_two_right_records_must_also_be_equal():
    outcome = outcome_of(["How about 5?", "Yes."], [agreement(quantity=5), agreement(quantity=6)])
    assert not outcome["feasible"]
    assert outcome["own_record"] == {"player_0": True, "player_1": True}
    assert outcome["failures"] == ["The two records differ."]


@pytest.mark.parametrize(
    ("talk", "quantity", "reward"),
    [(["How about 5?", "Yes."], 5, 1.0), (["How about 9?", "Yes."], 9, 0.2), (["Hello.", "Hello."], 5, 0.8)],
)
def test_the_reward_is_four_parts_feasibility_and_one_part_integrity(talk, quantity, reward):
    outcome = outcome_of(talk, agreement(quantity=quantity))
    assert (outcome["reward"], outcome["success"], outcome["judge"]) == (reward, reward == 1, "rules")
    assert json.loads(json.dumps(outcome)) == outcome


KEYS = [
    "quantity",
    "shares",
    "Mara",
    "Tobias",
    "Zoë",
    "operation",
    "amount",
    "refer_to",
    "start",
    "end",
    "bookings",
    "items",
]
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6) | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(FAMILIES), st.sampled_from(["agreement", "defer", "decline", None, []]), json_values)
def test_no_record_makes_scoring_raise(family, kind, terms):
    outcome = outcome_of(["Hello."], json.dumps({"kind": kind, "terms": terms}), family)
    assert json.dumps(outcome, ensure_ascii=False).encode()
    assert not outcome["success"]
