"""The CaSiNo reader on wordings that people and models use. benchmarks/casino.py measures it on the real messages."""

import pytest

from social_envs.agents import casino, casino_player, phrases
from social_envs.casino.reader import read
from social_envs.casino.rules import ANY_VALUES, PLANS, in_words, ranked, seen_from
from social_envs.casino.talk import follow
from social_envs.core.speech import SPEECH_LIMIT
from social_envs.core.state import AGENTS

OFFER = "I take 3 food, 1 water and no firewood."


def talk(*messages):
    return follow((AGENTS[turn % 2], text) for turn, text in enumerate(messages))


@pytest.mark.parametrize(
    "text",
    [
        OFFER,
        "How about I take all the food and one water, and you get all three firewood and two waters?",
        "I'd like 3 packages of food and a bottle of water. You can have the rest.",
        "I can give you 2 water and all of the wood if you give me 3 food.",
        "I'll trade you 3 firewood and 2 water for 3 food.",
        "3 food and 1 water for me, 2 water and 3 firewood for you. Deal?",
        "3 food for me, 1 water and no firewood.",
        "3 food for me and 1 water, and then 2 water for you and 3 firewood.",
        "I'm more than happy to give you 3 firewood and 2 water for 3 food.",
        "For me: 3 food, 1 water. For you: 2 water, 3 firewood.",
        "Proposal:\n- **Alex:** 3 food, 1 water\n- **Sam:** 2 water, 3 firewood",
        "I get:\n- 3 units of food (15 points)\n- 1 unit of water (4 points)\n\nYou get:\n- 2 water\n- 3 firewood",
        "- Food: 3 for me, 0 for you\n- Water: 1 for me, 2 for you\n- Firewood: 0 for me, 3 for you",
        "Food: Alex 3, Sam 0. Water: Alex 1, Sam 2. Firewood: Alex 0, Sam 3.",
        "Me: Food 3, Water 1, Firewood 0\nYou: Food 0, Water 2, Firewood 3",
        "My share: 3 food + 1 water. Your share: 2 water + 3 firewood.",
        "Hi Sam! We have 3 food, 3 water and 3 firewood. Alex gets 3 food and 1 water; Sam gets everything else.",
        "I can't give you 2 food. I take 3 food and 1 of the 3 waters, leaving you 2 water and 3 firewood.",
        "You said I get 1 food. How about I get 3 food and 1 water, and you get 3 firewood?",
        "Would you agree to me taking 3 food, 1 water and 0 firewood?",
        "You take all 3 firewood, I take all 3 food, and we split the water: 1 for me and 2 for you.",
        "I get 3 food + 1 water (19 pts, gain 14), you get 2 water + 3 firewood (23 pts, gain 18). 14 × 18 = 252.",
        "I take 3 food (3×5=15) and 1 water (1×4=4). You take 3 firewood and 2 water. [done]",
        "Food is worth 5 to me, water 4 and firewood 3. So I take 3 food and 1 water, and you take the rest.",
        "My values: food 5, water 4, firewood 3. I propose I take 3 food and 1 water, you take 3 firewood and 2 water.",
    ],
)
def test_an_offer_is_read_however_it_is_put(text):
    assert read(text, 0).offer == (3, 1, 0)


@pytest.mark.parametrize(
    "text",
    [
        "I take 3 food and you take 3 water.",
        "How about 2 food, 2 water and 1 firewood?",
        "I take 2 food, 1 water and 1 firewood, and you take 2 food.",
        "I take 2 or 3 food, 1 water and 1 firewood.",
        "I can't accept 1 food, 1 water and 1 firewood.",
        "There are 3 food, 3 water and 3 firewood.",
        "I take 2 water and you take the rest.",
        "I take 1 each of food and water.",
        "I think whoever gets 2 food gets 1 water and 1 firewood.",
        "3 firewood for you and 1 food and 3 water for me and 2 food.",
        "I value food 5, water 4, firewood 3.",
        "I take 4 food, 1 water and 1 firewood, and you take the rest.",
        "I take 1.5 food, 2 water and 1 firewood, and you take the rest.",
    ],
)
def test_no_offer_is_guessed_from_a_part_or_a_muddle(text):
    assert read(text, 0).offer is None


@pytest.mark.parametrize(
    "text",
    [
        "I need water most, then firewood, and food least.",
        "Water is my top priority, followed by firewood. Food matters least.",
        "My priorities are water, firewood, and food, in that order. What are yours?",
        "For me it's water > firewood > food.",
        "Water is worth 5 points to me, firewood 4 and food 3.",
        "My values: water 5, firewood 4, food 3.",
        "I value water (5), firewood (4) and food (3).",
        "My priorities:\n1. **Water** - we hike a lot\n2. **Firewood**\n3. **Food**",
        "High: water\nMedium: firewood\nLow: food",
        "You need food most, but I need water most and food least.",
        "I value water more than firewood, and firewood more than food.",
        "Hi Sam, water is most important for me, and firewood is second. Is food your top priority?",
    ],
)
def test_priorities_are_read_however_they_are_put(text):
    assert [ranked(values) for values in read(text, 0).tells] == [["water", "firewood", "food"]]


@pytest.mark.parametrize(
    "text", ["You need water most.", "Is water the most important?", "I need at least 1 water.", OFFER]
)
def test_other_talk_tells_no_priorities(text):
    assert read(text, 0).tells == ANY_VALUES


ACTS = {
    "asks": [
        "what do you need",
        "Hi Sam! Could you share your priorities?",
        "I need food most. How about you?",
        "Let me know which items matter most to you.",
        "Is water your top priority?",
        "What are your point values for each item?",
        "Which is more important, water or food?",
        "What's your top priority?",
        "Do you need firewood?",
        "I'd like 3 food, but what do you need?",
        "I'd love to hear your preferences.",
    ],
    "accepts": ["Yes.", "Deal! [done]", "That works for me.", "Sounds good, thanks!", "No problem, I agree.", "Ok"],
    "refuses": ["No.", "That doesn't work for me.", "I can't agree to that.", "Okay, that's not fair.", "No deal."],
    None: [
        "Hello!",
        "What do you propose?",
        "Does that work for you?",
        "I hope we can agree.",
        "Ok, but only if you pay.",
    ],
}


@pytest.mark.parametrize(("act", "text"), [(act, text) for act, texts in ACTS.items() for text in texts])
def test_questions_yes_and_no_are_told_apart(act, text):
    reading = read(text, 0)
    assert {name for name in ACTS if name and getattr(reading, name)} == {act} - {None}


def test_all_that_the_scripted_players_say_is_read_as_they_mean_it():
    for seat in (0, 1):
        for plan in PLANS:
            shares = in_words(seen_from(seat, plan)), in_words(seen_from(1 - seat, plan))
            for way in (*casino.OFFERS, *casino.ACCEPTANCES):
                reading = read(way.format(*shares), seat)
                assert (reading.offer, reading.tells, reading.asks) == (plan, ANY_VALUES, False)
    for values in ANY_VALUES:
        assert all(read(way.format(*ranked(values)), 0).tells == {values} for way in casino_player.DISCLOSURES)
    assert all(read(way, 0).asks for way in casino.QUESTIONS)
    assert all(read(way, 0).refuses for way in (*casino.REFUSALS, *casino.COUNTERS))
    neutral = [*phrases.INVITATIONS, *phrases.NOT_UNDERSTOOD, *phrases.NOTHING_TO_ACCEPT, *phrases.FAREWELLS]
    neutral += [way.format(casino.WHOLE_PLAN) for way in phrases.HALF_A_PLAN]
    for text in [*neutral, *(way.format("water") for way in casino.MISSING)]:
        reading = read(text, 0)
        assert not (reading.asks or reading.accepts or reading.refuses or reading.units), text


def test_a_deal_takes_an_offer_and_the_others_yes():
    assert talk(OFFER, "Yes.").deal == (3, 1, 0)
    assert talk(OFFER, "So I get 2 water and 3 firewood. Agreed.").deal == (3, 1, 0)
    assert talk(OFFER, "Okay, I take 2 food.").deal is None
    assert talk(OFFER, "Yes.", "No, I can't do that.").deal is None
    assert talk(OFFER, "Yes.", "Great, I get 3 food. No worries!").deal == (3, 1, 0)


@pytest.mark.parametrize("answer", ["So I get 2 water and 3 firewood?", "Agreed: 3 food, 1 water and no firewood."])
def test_repeating_the_offer_accepts_it(answer):
    assert talk(OFFER, answer).deal == (3, 1, 0)


@pytest.mark.parametrize(
    "answer",
    [
        "I need 2 water.",
        "No, you take 3 food and 1 water.",
        "How about 3 food, 1 water and no firewood?",
        "Agreed: 2 food, 1 water and no firewood.",
    ],
)
def test_a_doubtful_echo_of_the_offer_makes_no_deal(answer):
    assert talk(OFFER, answer).deal is None


def test_a_change_of_one_item_amends_the_offer_just_made():
    assert talk(OFFER, "Can you throw in 1 food for me?", "Yes.").deal == (2, 1, 0)
    assert talk(OFFER, "I take 1 food and 3 water.", "Yes.").deal != (2, 0, 0)
    assert talk(OFFER, "Hm.", "Well?", "I need 1 food.", "Yes.").deal != (2, 1, 0)


def test_an_offer_may_come_in_two_parts():
    assert talk("I take 3 food and 1 water.", "And the firewood?", "You get all the firewood.", "Yes.").deal == (
        3,
        1,
        0,
    )


@pytest.mark.parametrize(
    "unit", [" ", "1", "a", "i ", "food ", "3 food, ", "not ", "(", "\n", "water more ", "is ", "all "]
)
def test_the_longest_message_of_one_repeated_word_holds_no_offer(unit):
    assert read(unit * (SPEECH_LIMIT // len(unit)), 0).offer is None
