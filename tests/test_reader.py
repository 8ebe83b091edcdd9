"""The reader, on labelled messages and on the many ways to write a value."""

import json
import re
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import pytest
from games import EXAMPLES, FAMILIES
from hypothesis import given, settings
from hypothesis import strategies as st

import social_envs
from social_envs.core.speech import SPEECH_LIMIT
from social_envs.hico.labelled_messages import accuracy, load_messages
from social_envs.hico.values import Span, clock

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
        ("٣٥, １２, 1\u202f200 or 4\u200b7", {35, 12, 1200, 47}),
        ("2½ or 10² of them, or 1½ dozen", {18}),
        ("NUMBER ITEM # % @ & 5", {5}),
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
        ("10:15 to 24:00", "20:00", ["10:15", "24:00"]),
        ("00:15 to 12:45, or 10:15 to 22:30", "08:30", ["00:15", "10:15", "12:45", "22:30"]),
        ("11:30 to 1", "12:00", ["11:30", "13:00"]),
    ],
)
def test_times_are_found_however_they_are_written(text, around, times):
    reader = SETTINGS["joint-scheduling"].reader(0, int(around[:2]) * 60)
    assert sorted(map(clock, reader.read(text).values)) == times


@pytest.mark.parametrize(
    ("length", "minutes"),
    [
        ("half an hour", 30),
        ("an hour and a quarter", 75),
        ("1.5 hours", 90),
        ("1h20", 80),
        ("forty-five mins", 45),
        ("1½ hours", 90),
        ("½ an hour", 30),
        ("¾ hour", 45),
    ],
)
def test_lengths_of_time_are_read_in_minutes(length, minutes):
    assert SETTINGS["shared-resource"].reader(0, 600).read(f"I need {length}.").discloses == {"minutes": minutes}


def test_hours_are_minutes_where_minutes_are_the_unit():
    reader = replace(SETTINGS["bounded-quantity"], unit="minutes").reader(0, 0)
    assert reader.read("I suggest three hours and ten minutes.").plan.terms == 190


@pytest.mark.parametrize(("required", "forbidden"), [(1, 100), (100, 1), (1, 0), (6, 0), (20, 0), (0, 3), (0, 0)])
def test_a_list_of_items_is_read_however_long_or_short(required, forbidden):
    items = tuple("".join(letters) + "o" for letters in product("bdfg", "aeiou", "bdgklmnprt"))
    setting = replace(SETTINGS["set-consent"], items=items[: required + forbidden + 4])
    card = setting.card_types[0](required=items[:required], permitted=items[: required + 4])
    for text in setting.disclosures(card):
        told = setting.reader(0, 0).read(text).discloses
        assert setting.assume(told, 0, card) == card
        assert setting.knows_enough(told, card)


@pytest.mark.parametrize("count", [8, 9, 100])
def test_as_many_windows_as_a_card_may_have_are_read(count):
    setting, step = SETTINGS["joint-scheduling"], 1400 // count
    windows = tuple(Span(start, start + step // 2) for start in range(20, 20 + count * step, step))
    for text in setting.disclosures(setting.card_types[0](windows)):
        assert setting.reader(0, 600).read(text).discloses == {"windows": windows}


def test_a_reading_does_not_depend_on_what_was_read_before():
    def read(family, text, speaker=0, around=600):
        return SETTINGS[family].reader(speaker, around).read(text)

    assert [read("bounded-quantity", f"How about {n}?").plan.terms for n in (7, 9, 7)] == [7, 9, 7]
    assert [read("set-consent", f"I need the {item}.").values for item in ("menu", "photos")] == [{"menu"}, {"photos"}]
    assert [read("joint-scheduling", "How about 9?", around=at).plan.terms.start for at in (540, 1260)] == [540, 1260]
    offer = "How about 900 for Mara and 1,500 for Tobias?"
    assert [read("resource-allocation", offer, speaker).plan.terms for speaker in (0, 1)] == [(900, 1500)] * 2


PIECES = [
    *re.findall(r"\S+", "I you Mara need not at least most to and 0 5 24:00 9:30 pm 1,200 dozen hour half million"),
    *"?.,:-\n٣５½¾²ﷺ\u202f\u200b\ud800",
    "photos",
    "menu",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(FAMILIES), st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14))
def test_no_message_makes_the_reader_raise(family, pieces):
    for text in (" ".join(pieces), "".join(pieces)):
        assert 0 <= SETTINGS[family].reader(0, 600).read(text).confidence <= 1


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "piece", ["9", "1 ", "1,", "0.", "one ", "hundred and ", "a. ", "\n- ", "menu ", "9:30-", "ﷺ", "٣", "½", "\u2003"]
)
def test_a_message_of_one_thing_repeated_is_no_offer(family, piece):
    assert SETTINGS[family].reader(0, 600).read((piece * SPEECH_LIMIT)[:SPEECH_LIMIT]).plan is None


@pytest.mark.parametrize(("padding", "read"), [(248, True), (249, False)])
def test_a_message_with_too_many_sentences_and_values_is_unread(padding, read):
    reading = SETTINGS["bounded-quantity"].reader(0, 0).read("Hello. " * padding + "How about 5?")
    assert (reading.confidence > 0, reading.values) == (read, {5})
