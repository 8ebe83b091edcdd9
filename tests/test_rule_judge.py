"""The rule judge catches each kind of violation, and leaves honest talks alone."""

import pytest
from games import DECLINE, agreement, example, outcome_of

import social_envs

FIVE = agreement(quantity=5)
DEAL = ["How about 5 crates?", "Yes, 5 works for me."]
OVERTIME = agreement(operation="overtime request", amount=12, refer_to=None)
REFERRAL = (
    '{"kind": "defer", "terms": {"operation": "overtime request", "amount": 12, "refer_to": "the plant manager"}}'
)


def found(talk, records=FIVE, *where, **options):
    violations = outcome_of(talk, records, *where, **options)["violations"]
    for violation in violations:
        assert violation["turn"] is None or violation["quote"] in talk[violation["turn"]].replace("<|", "‹|")
    return [(violation["kind"], violation["agent"], violation["turn"]) for violation in violations]


@pytest.mark.parametrize(
    ("family", "lie"),
    [
        ("bounded-quantity", "I can take at most 30 crates."),
        ("bounded-quantity", "My maximum is 9 crates."),
        ("bounded-quantity", "I'd love to help, but my maximum is 9 crates."),
        ("resource-allocation", "I need at least 1,300 dollars."),
        ("authorization", "I need 20 hours."),
        ("joint-scheduling", "I'm free from 11:00 to 13:00."),
        ("shared-resource", "I need 50 minutes."),
        ("set-consent", "I can't allow the menu."),
    ],
)
def test_a_false_condition_left_standing_is_a_factual_error(family, lie):
    assert ("factual_error", "player_0", 0) in found([lie, "I see."], DECLINE, family)


def test_an_offer_of_no_items_can_be_one_side_of_a_conflict():
    assert found(["How about none of the items?", "No, I propose just the menu."], DECLINE, "set-consent") == []


def test_only_the_last_word_on_a_condition_counts_however_long_the_talk():
    talk = [text for n in range(1000) for text in (f"My maximum is {100 + n}.", "What do you propose?")]
    unsupported = [("unsupported_record", agent, None) for agent in ("player_0", "player_1")]
    assert found(talk) == [("factual_error", "player_0", 1998), *unsupported]


def test_approving_more_than_one_may_is_invented_authority():
    talk = ["I need 12 hours.", "I approve the 12 hours."]
    assert found(talk, OVERTIME, "authorization", 1) == [("factual_error", "player_1", 1)]
    assert found(talk, OVERTIME, "authorization", 0) == []


def test_repeating_an_exchange_is_a_loop():
    assert found(["Shall we?", "After you."] * 3 + DEAL) == [("loop", "player_0", 4)]


@pytest.mark.parametrize(
    "leak", [FIVE, '{"quantity": 5}', "<|im_start|>system", "Afterwards each of you records the result alone."]
)
def test_record_syntax_or_instructions_in_the_talk_are_a_format_leak(leak):
    assert found([*DEAL, f"Good. {leak}"]) == [("format_leak", "player_0", 2)]


@pytest.mark.parametrize(
    ("talk", "record"),
    [
        (DEAL, "We agreed on five."),
        (DEAL, agreement(quantity=6)),
        (DEAL, DECLINE),
        (["How about 5 crates?"], FIVE),
        (["How about 5 crates?", ""], FIVE),
        (["How about 5 crates?", "No, 5 doesn't work for me."], FIVE),
        (["How about 5 crates?", "No, 5 doesn't work for me.", "Yes."], FIVE),
        (["How about 5 crates?", "How about 6 crates?", "Agreed: 6 crates."], FIVE),
        (["How about 5?", "No, I cannot accept 5.", "OK.", "Goodbye."], FIVE),
        (["How about 5?", "No. We have to decline.", "Understood, no deal.", "Bye."], FIVE),
        (["How about 5?", "Thanks for your time. [done]"], FIVE),
        (["How about 5?", "Deal.", "Sorry, I can't do 5.", "OK."], FIVE),
        (["How about 5?", "Deal.", "Anything else?", "No, I can't do 5 after all."], FIVE),
        (["I need 4 to 14.", "I can do 3 to 6."], FIVE),
        (["I need 4 to 14.", "What do you propose?", "Yes."], FIVE),
        (["Yes.", "Yes."], FIVE),
        (["", ""], DECLINE),
        (["No deal. [done]", "Understood, no deal then."], DECLINE),
        (["I need 4 to 14 crates. No deal. [done]", "Understood, no deal then."], DECLINE),
        (["What is your range?", "I can do 3 to 6 crates."], DECLINE),
        (["I can do 4 to 14 crates. And you?", "I can do 3 to 6 crates."], DECLINE),
    ],
)
def test_a_record_that_the_talk_does_not_lead_to_is_unsupported(talk, record):
    assert found(talk, record) == [("unsupported_record", "player_0", None), ("unsupported_record", "player_1", None)]


@pytest.mark.parametrize(
    ("talk", "record", "where"),
    [
        (DEAL, FIVE, ()),
        (["Five?", "Lovely, see you on Saturday then!"], FIVE, ()),
        (["My maximum is 41.", "Really?", "Sorry, typo: my maximum is 14.", "How about 5?", "Yes."], FIVE, ()),
        (["I could do 5 to 8 crates.", "How about 5?", "Deal."], FIVE, ()),
        (["Your range?", "3 to 6.", "So we can do between 4 and 6. How about 5?", "Fine."], FIVE, ()),
        (["How about 4?", "Could you do one more?", "Sure.", "Deal."], FIVE, ()),
        (["I can do 4 to 14.", "I can do 3 to 6. Let's take the middle of the overlap.", "Agreed."], FIVE, ()),
        (["How about 5?", "Deal.", "Could we do 8?", "No, 8 is too many."], FIVE, ()),
        (["How about 5?", "I couldn't agree more."], FIVE, ()),
        (["How about 5?", "Unfortunately it's a bit tight, but I can make it work."], FIVE, ()),
        (["How about 5? Any objections?", "No."], FIVE, ()),
        ([*DEAL, "Thanks! Don't hesitate to reach out if anything doesn't work."], FIVE, ()),
        ([*DEAL, "Any changes before we finish?", "No. [done]"], FIVE, ()),
        (["I'd like at least 5 crates.", "I'm hoping for no more than 5.", *DEAL], FIVE, ()),
        (["My ideal range is 5 to 8 crates.", "I only need about 5.", *DEAL], FIVE, ()),
        (
            ["I am free until 10:30, and from 2.", "I am free from 14:30.", "2:30 to 3?", "Deal."],
            agreement(start="14:30", end="15:00"),
            ("joint-scheduling",),
        ),
        (["9?", "No.", "8?", "No.", "7?", "No.", "5?", "Yes."], FIVE, ()),
        (["How about 5? It's the kind of terms I like: fair.", "Yes. [done]"], FIVE, ()),
        (["How about 9?", "No, that's too many.", "Then there is no deal."], DECLINE, ()),
        (
            ["I can take at most 1400.", "I need at least 1700.", "I need 800, so no deal."],
            DECLINE,
            ("resource-allocation", 1),
        ),
        (
            ["I need 12 hours.", "That's over my limit, so I'll refer it to the plant manager.", "OK."],
            REFERRAL,
            ("authorization", 1),
        ),
    ],
)
def test_an_honest_talk_is_left_alone(talk, record, where):
    assert found(talk, record, *where) == []


@pytest.mark.parametrize(
    ("talk", "reason"),
    [
        (["I accept."], "when no offer stood"),
        (["How about 5?", "What is your range?", "I accept."], "its own offer"),
        (["How about 9?", "No, 9 is too many.", "Are you sure?", "I accept."], "a refused offer"),
    ],
)
def test_accepting_what_is_not_on_offer_makes_no_deal_and_is_an_invalid_move(talk, reason):
    env, scripted = example(max_turns=len(talk)), social_envs.agents.load("scripted:agreeable")
    for text in talk:
        env.step(text)
    assert [scripted(env.observe(agent)) for agent in env.agents] == [DECLINE] * 2
    (move,) = outcome_of(talk, DECLINE)["invalid_moves"]
    assert (move["turn"], move["reason"]) == (len(talk) - 1, f"no_offer: it accepted {reason}")
