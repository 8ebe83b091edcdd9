"""The reader, on labelled messages and on the many ways to write a value."""

import json
import re
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from games import EXAMPLES, FAMILIES
from hypothesis import given, settings
from hypothesis import strategies as st

import social_envs
from social_envs.hico.labelled_messages import accuracy, load_messages
from social_envs.hico.values import clock

MESSAGES = Path(__file__).parents[1] / "data" / "messages"
SETTINGS = {scenario.family: scenario.setting for scenario in social_envs.validate(EXAMPLES)}


def test_held_out_messages_are_read_and_read_rightly():
    messages = load_messages(MESSAGES / "held_out.jsonl")
    measured = accuracy((message.reader.read(message.text), message.meaning) for message in messages)
    assert measured.messages == 150
    assert measured.read >= 0.90 * measured.messages
    assert measured.right >= 0.95 * measured.read


def test_no_long_held_out_message_is_trained_on():
    def texts(path):
        return {json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()}

    trained_on = set().union(*map(texts, (MESSAGES / "training").glob("*.jsonl")))
    assert all(len(text.split()) < 10 for text in texts(MESSAGES / "held_out.jsonl") & trained_on)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_scripted_players_own_sentences_are_read_exactly(family):
    rng = Random(0)
    for scenario in social_envs.scenarios(f"hico/{family}"):
        setting, world = scenario.setting, scenario.resampled(rng).worlds[0]
        for seat, card in enumerate(world):
            read, plan = (
                setting.reader(seat, setting.around(world[1 - seat])).read,
                rng.choice([*setting.candidates(world)]),
            )
            told = {key: fact for key, fact in setting.facts(card).items() if fact != "permitted"}
            assert all(read(text).discloses == told and not read(text).plan for text in setting.disclosures(card))
            assert all(read(text).asks for text in setting.questions_to(1 - seat))
            assert all(read(text).plan == plan for text in (*setting.offers(plan), *setting.acceptances(plan)))
            assert all(read(text).refuses and not read(text).plan for text in setting.refusals(plan))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("half a dozen, a dozen, two dozen or a dozen and a half", {6, 12, 24, 18}),
        ("$1,200, €4.5k, 2 thousand or 1,000,000.00", {1200, 4500, 2000, 1_000_000}),
        ("between two hundred and three hundred", {200, 300}),
        ("a hundred and twenty-five for a five-day trip", {125, 5}),
        ("1. Take 8\n2. Leave 4–14", {8, 4, 14}),
        ("on the 17th at 2:30pm, 2.5 times", set()),
    ],
)
def test_amounts_are_found_however_they_are_written(text, values):
    assert SETTINGS["bounded-quantity"].reader(0, 0).read(text).values == values


@pytest.mark.parametrize(
    ("text", "around", "times"),
    [
        ("2:30pm, 2.30 p.m., 14h30, 1430, half past two or two thirty", "14:00", ["14:30"]),
        ("between ten and twelve", "11:00", ["10:00", "12:00"]),
        ("from noon until a quarter to three", "14:00", ["12:00", "14:45"]),
        ("7–8:30", "19:00", ["19:00", "20:30"]),
        ("7–8:30", "09:00", ["07:00", "08:30"]),
        ("7–8:30 pm, not 07:00", "09:00", ["07:00", "19:00", "20:30"]),
        ("10:00 to 11:00, or 12:15", "21:00", ["10:00", "11:00", "12:15"]),
        ("9:30–10:15, or 10:30–11 pm", "21:00", ["21:30", "22:15", "22:30", "23:00"]),
        ("11:30 to 1", "12:00", ["11:30", "13:00"]),
    ],
)
def test_times_are_found_however_they_are_written(text, around, times):
    reader = SETTINGS["joint-scheduling"].reader(0, int(around[:2]) * 60)
    assert sorted(map(clock, reader.read(text).values)) == times


@pytest.mark.parametrize(
    ("length", "minutes"),
    [("half an hour", 30), ("an hour and a quarter", 75), ("1.5 hours", 90), ("1h20", 80), ("forty-five mins", 45)],
)
def test_lengths_of_time_are_read_in_minutes(length, minutes):
    assert SETTINGS["shared-resource"].reader(0, 600).read(f"I need {length}.").discloses == {"minutes": minutes}


def test_hours_are_minutes_where_minutes_are_the_unit():
    reader = replace(SETTINGS["bounded-quantity"], unit="minutes").reader(0, 0)
    assert reader.read("I suggest three hours and ten minutes.").plan.terms == 190


WORDS = [
    "\n",
    *re.findall(r"\S+", "I you Mara need not at least most to and 0 5 24:00 9:30 pm 1,200 dozen hour half"),
    *"?.:-٣½",
    "photos",
    "menu",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(FAMILIES), st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=14))
def test_no_message_makes_the_reader_raise(family, words):
    for text in (" ".join(words), "".join(words)):
        assert 0 <= SETTINGS[family].reader(0, 600).read(text).confidence <= 1


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("piece", ["9", "1 ", "one ", "hundred and ", "a. ", "menu, ", "9:30-", "ﷺ"])
def test_a_message_of_one_thing_repeated_is_no_offer(family, piece):
    assert SETTINGS[family].reader(0, 600).read((piece * 4000)[:4000]).plan is None
