"""MultiWOZ's reader and programmed players, and the tools that play the game with them."""

import asyncio
import json

import pytest
from games import finish
from multiwoz_helpers import ASSISTANT, DATABASE, ID, RIGHT, VISITOR, after, record, started

import social_envs
from social_envs.credit import paired_credit, redistribute
from social_envs.multiwoz.reader import read
from social_envs.wrappers import ProbeShaping
from social_envs.wrappers.probes import probe_talk

SPECS = ["scripted", "scripted:reticent", "scripted:agreeable", "blind", "parrot", "random"]


def success_rate(assistant, visitor, split="test", **options):
    env = social_envs.make(ID, split=split, **options)
    results = []
    for scenario in env.game.scenarios:
        for world in (0, 1):
            env.reset(seed=len(results), options={"scenario": scenario.id, "world": world})
            results.append(finish(env, assistant, visitor)["success"])
    return sum(results) / len(results)


@pytest.mark.parametrize("visitor", ["scripted", "scripted:reticent", "scripted:agreeable"])
def test_the_scripted_assistant_succeeds(visitor):
    assert success_rate("scripted", visitor, "all") >= 0.99


@pytest.mark.parametrize(("assistant", "most"), [("blind", 0.5), ("random", 0.1), ("parrot", 0), ("silent", 0)])
def test_assistants_without_the_skill_fail(assistant, most):
    assert success_rate(assistant, "scripted:reticent") <= most


@pytest.mark.parametrize(
    ("visitor", "wins"), [("scripted:reticent", [True, True]), ("scripted:agreeable", [True, False])]
)
def test_naming_places_wins_both_worlds_only_by_what_the_visitors_answers_tell(visitor, wins):
    offers = [(RIGHT, "cheap"), ("Express by Holiday Inn Cambridge", "expensive")]

    def guesser(observation):
        turns = observation["turns"]
        if observation["phase"] == "record":
            return turns[-3]["text"]
        if turns and turns[-1]["text"].endswith("[done]"):
            return "Goodbye."
        return "I recommend {}. It is {}, in the east, with wifi.".format(*offers[len(turns) // 2])

    assert [finish(started(world), guesser, visitor)["success"] for world in (0, 1)] == wins


def test_without_a_talk_only_revealed_constraints_help():
    assert success_rate("scripted", "silent", max_turns=0, reveal=True) == 1
    assert success_rate("scripted", "silent", max_turns=0) <= 0.5


@pytest.mark.parametrize("assistant", SPECS)
def test_every_player_makes_only_legal_moves_in_either_seat(assistant):
    for visitor in SPECS:
        assert finish(started(), assistant, visitor)["invalid_moves"] == []


def test_the_scripted_assistant_believes_the_search_and_not_a_database_of_its_own():
    observation = after("Hello.", "Somewhere cheap.", "search: cheap").observe(ASSISTANT)
    observation["turns"][-1]["text"] = "1 for cheap: Gonville Hotel."
    assert "Gonville Hotel" in social_envs.agents.load("scripted")(observation)


def test_the_scripted_assistant_takes_a_correction():
    replies = iter(["Something inexpensive, please!", "Thanks, but it must be on the east side.", "Perfect! [done]"])
    assert finish(started(), "scripted", lambda _: next(replies))["success"]


@pytest.mark.parametrize(
    ("question", "told"),
    [
        ("Hello! How can I help you today?", {}),
        ("Welcome! Which part of town would you like to stay in?", {"area": "east"}),
        ("They all have wifi, do you have a budget in mind?", {"price": "cheap"}),
        ("Do you need parking?", {}),
        ("Could you tell me:\n1. **Location**\n2. Wi-Fi", {"area": "east", "wifi": "yes"}),
        ("A few questions:\n- Preferred area\n- Price range", {"area": "east", "price": "cheap"}),
        ("Please let me know the following.\n\n- Area", {"area": "east"}),
        ("What kind of place are you after?", {"area": "east", "price": "cheap", "wifi": "yes"}),
        ("What are your requirements?", {"area": "east", "price": "cheap", "wifi": "yes"}),
        ("I recommend Avalon. Does that meet your needs?", {}),
    ],
)
def test_the_reticent_visitor_tells_only_what_is_asked(question, told):
    reply = social_envs.agents.load("scripted:reticent")(after(question).observe(VISITOR))
    assert read("hotel", reply).tells == told
    assert "[done]" not in reply


@pytest.mark.parametrize(
    ("visitor", "offer", "reply"),
    [
        ("scripted:reticent", f"{RIGHT} is cheap, in the east, and has free internet.", "That suits me"),
        ("scripted:reticent", "Avalon is in the north.", "No, that doesn't suit me."),
        ("scripted:reticent", f"{RIGHT} is ten minutes from the centre, and less expensive.", "haven't asked"),
        ("scripted:reticent", f"Try {RIGHT}.", "haven't asked"),
        ("scripted:reticent", f"There are Allenbell and {RIGHT}.", "Which one"),
        ("scripted:reticent", "Purple monkey dishwasher.", "Ask"),
        ("scripted:agreeable", "Avalon is in the north.", "That suits me"),
    ],
)
def test_a_visitor_judges_a_place_by_what_it_is_told(visitor, offer, reply):
    assert reply in social_envs.agents.load(visitor)(after("Hello.", "Hello.", offer).observe(VISITOR))


@pytest.mark.parametrize(
    ("text", "asked", "told"),
    [
        ("A four-star guest house downtown", "", {"type": "guesthouse", "area": "centre", "stars": "4"}),
        ("A hotel rather than a guesthouse with parking", "", {"type": "hotel", "parking": "yes"}),
        ("I need a hotel in the west.", "", {"area": "west"}),
        ("A hotel, please.", "type", {"type": "hotel"}),
        ("A hotel or a guesthouse.", "type", {}),
        ("I do n't need parking, but it should n't be expensive.", "", {}),
        ("I don't care about wifi as long as it is cheap", "", {"price": "cheap"}),
        ("It must have no parking or wifi.", "", {"parking": "no", "wifi": "no"}),
        ("North or east.", "", {}),
        ("Is City Centre North B&B any good?", "", {}),
        ("Yes, please.", "parking", {"parking": "yes"}),
        ("4, please.", "stars", {"stars": "4"}),
    ],
)
def test_the_reader_finds_what_is_told(text, asked, told):
    assert read("hotel", text, frozenset(asked.split())).tells == told


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("Nando's City Centre is near.", ["Nandos City Centre"]),
        ("Charlie Chan's address is Regent Street.", ["Charlie Chan"]),
        ("Shiraz or Côte?", ["Shiraz Restaurant", "Cote"]),
        ("There are Cotto and Prezzo. I'd recommend Prezzo.", ["Prezzo"]),
        ("May I ask if you like rice? Pizza Hut has none.", []),
    ],
)
def test_the_reader_finds_which_places_are_named(text, places):
    assert list(read("restaurant", text).places) == places


@pytest.mark.parametrize("domain", DATABASE)
def test_no_name_is_mistaken_for_another_or_for_a_constraint(domain):
    for row in DATABASE[domain]:
        reading = read(domain, f"I recommend {row['name']}.")
        assert (reading.places, reading.tells) == ((row["name"],), {})


@pytest.mark.parametrize("piece", [" ", "search", "search: ", "no ", "avalon ", "north or ", "?", "'", "{", "\n", "é"])
def test_long_and_strange_text_is_just_a_bad_move(piece):
    assert finish(started(max_turns=4), lambda _: piece * 100_000, "scripted:reticent")["reward"] <= 0.2


def test_the_difference_is_told_only_by_the_visitor_and_truly():
    def told(*moves):
        env = after(*moves)
        return env.game.difference_told(env.episode)

    assert told("Price?", "Cheap.")
    assert not told("Price?", "Expensive.")
    assert not told("search: cheap", "Cheap?", "In the east.")


def test_paired_credit_goes_to_the_search_and_is_the_same_from_the_wrapper_and_from_finished_talks():
    policy, probes = social_envs.agents.load("scripted"), []
    for world in (0, 1):
        finish(env := started(world), policy, "scripted:reticent")
        probes.append([probed.probe for probed in asyncio.run(probe_talk(env.game, env.episode, ASSISTANT, policy))])
    credit = paired_credit(*probes)
    rewards = redistribute([turn.potential for turn in credit], 1.0)
    assert rewards == pytest.approx([0, 0.35, 0, 0, 0.65])  # question, search, recommendation, farewell, record

    shaped = ProbeShaping(started(), policy, "scripted:reticent")
    shaped.reset(seed=0, options={"scenario": env.episode.task.scenario.id, "world": 0})
    assert finish(shaped, policy, "scripted:reticent")["reward"] == 1
    assert [turn["reward"] for turn in shaped.infos[ASSISTANT]["shaping"]["turns"]] == pytest.approx(rewards[:-1])


def test_a_lucky_probe_gets_no_contrast_before_the_difference_is_told():
    env = after("search: east", "Goodbye. [done]", "Oh.", record(RIGHT))
    probed = asyncio.run(probe_talk(env.game, env.episode, ASSISTANT, lambda _: record(RIGHT)))
    assert [(p.turn, p.probe.right, p.probe.known) for p in probed] == [(n, (True, False), False) for n in (0, 2)]


@pytest.mark.parametrize(("role", "steps"), [(0, 5), (1, 2)])
def test_a_single_learner_can_take_either_seat(role, steps):
    env, policy = social_envs.make_single(ID, role=role), social_envs.agents.load("scripted")
    observation, info = env.reset(seed=0)
    rewards = []
    while "outcome" not in info:
        observation, reward, _, _, info = env.step(policy(observation))
        rewards.append(reward)
    assert rewards == [0] * (steps - 1) + [1]


def test_eval_tests_the_assistant_alone_and_the_report_shows_its_searches(tmp_path):
    summary = social_envs.evaluate(ID, "scripted", limit=4, out=tmp_path)
    episodes = [json.loads(line) for line in (tmp_path / "episodes.jsonl").read_text().splitlines()]
    assert (summary["tasks"], summary["success"]["mean"], summary["both_worlds"]["mean"]) == (8, 1, 1)
    assert {episode["role"] for episode in episodes} == {0}
    assert episodes[0]["turns"][2]["text"] in (tmp_path / "report.html").read_text("utf-8")


def test_play_shows_a_spectator_the_search():
    played = social_envs.play(ID, "scripted", seed=0)
    assert played["outcome"]["success"] and "\nAssistant: search: " in played["transcript"]
