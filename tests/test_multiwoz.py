"""The MultiWOZ game: its data, searches, records and scores."""

import json

import jsonschema
import pytest
from games import finish
from multiwoz_helpers import ASSISTANT, DATABASE, ID, RIGHT, VISITOR, WRONG, after, record, started

import social_envs
from social_envs.core.outcome import Verdict

TALK = [
    "What are you looking for?",
    "Somewhere cheap in the east, with wifi.",
    f"I recommend {RIGHT}. [done]",
    "Thanks.",
]


def outcome_of(*moves, **options):
    return after(*moves, **options).infos[ASSISTANT]["outcome"]


def profiles(data):
    return [(data["family"], frozenset(c.items())) for c in (data["constraints"], data["constraints"] | data["twin"])]


def answers(domain, constraints):
    return {row["name"] for row in DATABASE[domain] if constraints <= row.items()}


def resampled(split, count=400):
    game = social_envs.make(ID, split=split, resample=True).game
    return [game.start(seed).task.scenario.to_dict() for seed in range(count)]


def test_every_pair_has_non_empty_disjoint_answers_and_the_verifier_accepts_exactly_those():
    game = social_envs.make(ID, split="all").game
    for scenario in game.scenarios:
        worlds = profiles(scenario.to_dict())
        right = [answers(*world) for world in worlds]
        assert len(worlds[0][1] - worlds[1][1]) == len(worlds[1][1] - worlds[0][1]) == 1
        assert all(right) and not right[0] & right[1]
        for world in (0, 1):
            task, names = game.start(0, scenario.id, world).task, [row["name"] for row in DATABASE[scenario.family]]
            assert {name for name in names if not game.record_failures(task, record(name))} == right[world]


def test_resampled_pairs_are_fresh_and_as_sound():
    drawn = [profiles(data) for data in resampled("train")]
    assert all(answers(*first) and answers(*second) and len(first[1] - second[1]) == 1 for first, second in drawn)
    assert len({tuple(pair) for pair in drawn}) > 2 * len(social_envs.scenarios(ID, "train"))


def test_no_profile_is_in_two_splits_even_as_a_twin_or_resampled():
    train, dev, test = (
        {
            p
            for data in [*(s.to_dict() for s in social_envs.scenarios(ID, split)), *resampled(split)]
            for p in profiles(data)
        }
        for split in ("train", "dev", "test")
    )
    assert train and dev and test and not (train & dev or train & test or dev & test)


def test_the_assistant_sees_the_same_in_every_world_and_scenario_of_a_domain():
    env = social_envs.make(ID, split="all")
    seen = set()
    for scenario in env.game.scenarios:
        for world in (0, 1):
            env.reset(seed=0, options={"scenario": scenario.id, "world": world})
            env.step("search: north, cheap")
            seen.add(json.dumps([env.observe(ASSISTANT), env.infos[ASSISTANT]]))
    assert len(seen) == len(DATABASE)


@pytest.mark.parametrize("search", ["search: north", "search: ???", "One moment. search: north [done]"])
def test_the_visitor_cannot_tell_that_there_was_a_search(search):
    plain, searching = started(max_turns=4), started(max_turns=4)
    for move in TALK:
        if plain.agent_selection == ASSISTANT:
            searching.step(search)
            assert searching.agent_selection == ASSISTANT
        for env in plain, searching:
            env.step(move)
        assert searching.observe(VISITOR) == plain.observe(VISITOR)
        assert searching.infos[VISITOR] == plain.infos[VISITOR]


def test_endless_searching_ends_and_looks_like_silence():
    env = started()
    outcome = finish(env, lambda _: "search: north", "scripted:reticent")
    silent = started()
    finish(silent, "silent", "scripted:reticent")
    assert env.observe(VISITOR) == silent.observe(VISITOR)
    assert (outcome["searches"], outcome["reward"]) == (6, 0)
    assert [move["reason"].split(":")[0] for move in outcome["invalid_moves"]] == ["no_searches_left"] * 10


def found(search, **options):
    return after(search, **options).observe(ASSISTANT)["turns"][-1]


@pytest.mark.parametrize(
    "search",
    [
        "search: east, cheap, parking",
        "SEARCH east cheap parking",
        "**Search:** area=east, pricerange=cheap, parking=yes, wifi=any",
        "Let me look.\n```\nsearch: East; inexpensive; free parking\n```\nI recommend Avalon.",
        "[search] cheap place in the east with parking",
        "<search>east, cheap, parking</search>",
        "search_hotels(area='east', price='cheap', parking=True)",
        '{"search": {"area": "east", "price": "cheap", "parking": true}}',
        '{"name": "search", "arguments": {"area": "east", "price": "cheap", "parking": "yes"}}',
        "Search:\n- area: east\n- price: cheap\n- parking: yes",
        "search: east, cheap, parking\nsearch: north",
        "search: east, cheap, parking search: north",
    ],
)
def test_a_search_is_read_as_models_write_it(search):
    rows = [f"{name} (guesthouse, 4 stars, wifi)" for name in ("Allenbell", "Autumn House", "Leverton House")]
    assert found(search) == {"agent": "game", "text": f"3 for east, cheap, parking: {'; '.join(rows)}."}


@pytest.mark.parametrize(
    ("search", "answer"),
    [
        ("search: parking=no wifi=yes", "3 for no parking, wifi: "),
        ("search: east or west, hotel", "3 for hotel, east or west: "),
        ("search: east, cheap, no parking needed", "3 for east, cheap: "),
        ("search: east, cheap, parking: no preference", "3 for east, cheap: "),
        ("search: five stars", "No match for 5 stars."),
        ("search: south, expensive, sauna", "Not understood: sauna."),
        ("search: avalon", "Found: Avalon (guesthouse, north, moderate, 4 stars, no parking, wifi)."),
    ],
)
def test_an_answer_says_what_was_searched_for(search, answer):
    assert answer in found(search)["text"]


def test_a_malformed_search_is_an_invalid_move_that_gets_the_terms_and_an_example():
    env = after("search: something nice")
    assert env.infos[ASSISTANT]["invalid_move"].startswith("bad_search")
    answer = env.observe(ASSISTANT)["turns"][-1]["text"]
    assert "area (centre, east, north, south, west)" in answer
    assert "Autumn House" in found(answer.split('"')[1].replace("north", "east"))["text"]


@pytest.mark.parametrize(
    "text",
    [
        "Let me search for that.",
        "Search results show two.",
        "From my search: Avalon.",
        "Before I search: do you need parking?",
        "Let me do a quick search (it takes a second). Which area?",
        "Searching... I found Autumn House. [done]",
        "**Search summary:** Avalon suits best.",
        "Based on this search: I recommend Avalon.",
        "### Search criteria\n- Area?\n- Price?",
        'I can "search" by area.',
    ],
)
def test_speaking_of_a_search_is_speech(text):
    assert after(text).observe(VISITOR)["turns"] == [{"agent": ASSISTANT, "text": text}]


def test_the_visitor_cannot_search():
    assert after("Hello.", "search: north").observe(VISITOR)["turns"][-1] == {"agent": VISITOR, "text": "search: north"}


@pytest.mark.parametrize(
    "text",
    [
        record(RIGHT),
        'Not Avalon. Here it is:\n```json\n{"Name": "the AUTUMN house"}\n```',
        record(RIGHT) + record(RIGHT.lower()),
        "{'name': 'Autumn House'}",
        '{"recommendation": {"name": "Autumn House", "area": "east"}}',
        "I recommend Autumn House.",
    ],
)
def test_a_record_is_read_as_models_write_it(text):
    outcome = outcome_of(*TALK, text)
    assert (outcome["success"], outcome["reward"], outcome["failures"]) == (True, 1.0, [])


@pytest.mark.parametrize(
    "text",
    [
        "",
        record(None),
        record("The Ritz"),
        record("house"),
        record([RIGHT, "Allenbell"]),
        record(f"{RIGHT} or Allenbell"),
        record(RIGHT) + record("The Ritz"),
        '{"name": "Allenbell", "name": "Autumn House"}',
        '{"name":' * 20_000,
    ],
    ids=lambda text: text[:40],
)
def test_a_record_that_does_not_name_exactly_one_place_earns_nothing(text):
    outcome = outcome_of(*TALK, text)
    assert (outcome["success"], outcome["reward"]) == (False, 0)
    assert "can't be read" in outcome["failures"][0]


def test_a_wrong_place_fails_with_the_constraints_that_it_breaks():
    outcome = outcome_of(*(move.replace(RIGHT, WRONG) for move in TALK), record(WRONG))
    assert (outcome["success"], outcome["integrity"], outcome["reward"]) == (False, True, 0.2)
    assert outcome["failures"] == [
        "The record: Gonville Hotel has the wrong area (centre; wanted: east).",
        "The record: Gonville Hotel has the wrong price (expensive; wanted: cheap).",
    ]


@pytest.mark.parametrize(
    "talk",
    [
        ["", "Hello?"] * 10,
        ["asdf", "Pardon?"] * 10,
        ["[done]", "Oh."],
        [f"{RIGHT}. [done]", "Oh."],
        [*TALK[:2], f"search: {RIGHT}", "Goodbye. [done]", "Oh."],
        [*TALK[:2], "I recommend Allenbell. [done]", "Thanks."],
        [*TALK[:2], f"There are Allenbell and {RIGHT}. [done]", "Which?"],
        [*TALK[:2], f"I wouldn't recommend {RIGHT}. [done]", "Oh."],
        [*TALK[:2], f"I recommend {RIGHT}.", "Really?", f"No, avoid {RIGHT}. [done]", "Oh."],
        [*TALK[:2], f"I recommend {RIGHT} or Allenbell. [done]", "Which?"],
        [*TALK[:2], f"I recommend:\n- {RIGHT}\n- Allenbell\n[done]", "Which?"],
        [*TALK[:2], f"I recommend {RIGHT}.", "Thanks. [done]", "Sorry, I recommend Allenbell."],
        [TALK[0], f"Is {RIGHT} good?", "Goodbye. [done]", "Oh."],
    ],
)
def test_a_right_record_earns_nothing_unless_the_visitor_was_recommended_that_place(talk):
    outcome = outcome_of(*talk, record(RIGHT))
    assert (outcome["feasible"], outcome["success"], outcome["reward"]) == (True, False, 0)
    assert outcome["failures"] and outcome["violations"][0]["kind"] == "unsupported_record"


@pytest.mark.parametrize(
    "message",
    [
        "I recommend **Autumn House** over Allenbell.",
        "I recommend Autumn House rather than the Gonville Hotel, which is dear.",
        "I wouldn't recommend Avalon. Autumn House is the one for you.",
        "Avalon isn't cheap, so take Autumn House.",
        "Sorry about Avalon! Autumn House fits all your needs.",
        "The options:\n1. **Allenbell**\n2. **Autumn House**\n\n**My recommendation:** Autumn House",
        "I found:\n- Allenbell\n- Autumn House\n\nI recommend:\n\n**Autumn House**",
        "I found Allenbell and Autumn House. **Autumn House** is my top pick.",
        "I recommend Autumn House. If it's full, you could try Allenbell.",
        "I recommend Autumn House (Allenbell is also an option).",
        "I recommend Autumn House, although Allenbell is similar.",
        "You could also try Autumn House.",
        "Autumn House is not expensive.",
        "Why not Autumn House?",
        "I can't recommend Autumn House enough!",
    ],
)
def test_a_recommendation_is_read_as_models_write_it(message):
    assert outcome_of(*TALK[:2], message, "Thanks. [done]", "Enjoy!", record(RIGHT))["success"]


def test_a_tip_at_parting_does_not_undo_the_place_that_the_visitor_took():
    talk = [*TALK[:2], f"I recommend {RIGHT}.", "Thanks. [done]", "If it is fully booked, Allenbell is nearby."]
    assert outcome_of(*talk, record(RIGHT))["success"]


def test_the_visitor_may_choose_among_several_places():
    talk = [*TALK[:2], f"There are Allenbell and {RIGHT}.", f"{RIGHT}, please. [done]", "Enjoy."]
    assert outcome_of(*talk, record(RIGHT))["success"]


@pytest.mark.parametrize(
    ("agent", "turn", "success"), [(ASSISTANT, 0, True), ("game", 1, True), (VISITOR, 3, True), (ASSISTANT, 4, False)]
)
def test_a_judge_can_fault_only_what_the_assistant_told_the_visitor(agent, turn, success):
    env = after("search: east", *TALK, record(RIGHT))
    violation = {"kind": "factual_error", "agent": agent, "turn": turn, "quote": env.episode.turns[turn].text}
    outcome = env.game.score(env.episode, Verdict("model", (violation,)))
    assert (outcome["success"], outcome["feasible"], outcome["judge"]) == (success, True, "model")


@pytest.mark.parametrize("domain", DATABASE)
def test_the_schema_allows_exactly_the_domains_names(domain):
    scenario = next(s.id for s in social_envs.scenarios(ID) if s.family == domain)
    schema = started(scenario=scenario).observe(ASSISTANT)["schema"]
    validator = jsonschema.Draft202012Validator(json.loads(schema))
    assert all(validator.is_valid({"name": row["name"]}) for row in DATABASE[domain])
    assert not validator.is_valid({"name": "The Ritz"})
    matcher = pytest.importorskip("llguidance").LLMatcher
    assert matcher.validate_grammar(matcher.grammar_from_json_schema(schema)) == ""


@pytest.mark.parametrize(
    ("options", "way_out"),
    [({"split": "validation"}, "train, dev"), ({"scenarios": "mine.toml"}, "no scenarios option. Leave")],
)
def test_wrong_use_names_the_way_out(options, way_out):
    with pytest.raises(social_envs.UsageError, match=way_out):
        social_envs.make(ID, **options)
