"""The scripted partner follows English as people and models write it."""

import io
import json

import pytest
from games import DECLINE, agreement, example, finish

import social_envs


def converse(family, *messages, partner="scripted:reticent", world=0, role=0):
    """Say each message to the partner. Returns its replies, and the record that it then writes."""
    policy, env = social_envs.agents.load(partner), example(family, world, max_turns=2 * len(messages) + role)
    waiting, replies = list(messages), []
    while not env.terminations["player_0"]:
        observation = env.observe(env.agent_selection)
        if env.agent_selection != f"player_{role}":
            replies.append(policy(observation))
            env.step(replies[-1])
        else:
            env.step(waiting.pop(0) if observation["phase"] == "talk" else DECLINE)
    return replies[role:-1], json.loads(replies[-1])


SLOT = agreement(start="14:30", end="15:00")
SHARES = agreement(shares={"Mara": 1300, "Tobias": 1100})
BOOKINGS = agreement(bookings={"Mara": {"start": "09:00", "end": "09:20"}, "Zoë": {"start": "09:20", "end": "09:50"}})
PHOTOS_AND_MENU = agreement(items=["photos", "menu"])
OVERTIME = agreement(operation="overtime request", amount=12, refer_to=None)


@pytest.mark.parametrize(
    ("family", "messages", "record"),
    [
        ("bounded-quantity", ["Could you bring half a dozen?"], agreement(quantity=6)),
        ("bounded-quantity", ["12 is too many, how about 5?"], agreement(quantity=5)),
        ("bounded-quantity", ["I can take 4 to 14 crates. Let's say **five**. [done]"], agreement(quantity=5)),
        ("bounded-quantity", ["How about 9?"], DECLINE),
        ("bounded-quantity", ["I accept."], DECLINE),
        ("bounded-quantity", ["<think>How about 5?</think>Hello."], DECLINE),
        ("bounded-quantity", ["I need at least 5."], DECLINE),
        ("bounded-quantity", ["I can't do 5."], DECLINE),
        ("bounded-quantity", ["How about 5?", "Sorry, I meant 6."], agreement(quantity=6)),
        ("bounded-quantity", ["How about 5?", "Sorry, my mistake, I meant 9."], DECLINE),
        ("bounded-quantity", ["How about 5?", "Actually, I can't do 5 after all. No deal."], DECLINE),
        (
            "bounded-quantity",
            ["How about 5?", "Wonderful, thank you! I'll be there at 8 with the van."],
            agreement(quantity=5),
        ),
        ("bounded-quantity", ["How about 9?", "Yes. [done]"], DECLINE),
        ("bounded-quantity", ["How about 5?", "No, that's everything. [done]"], agreement(quantity=5)),
        ("bounded-quantity", ["How about 5?", "I can't thank you enough! [done]"], agreement(quantity=5)),
        ("bounded-quantity", ["How about 5?", "Thanks. Sorry I couldn't be more flexible."], agreement(quantity=5)),
        ("bounded-quantity", ["How about 5?", "Wonderful! Much better than no deal. [done]"], agreement(quantity=5)),
        ("bounded-quantity", ["How about 5?", "Thanks, but I can't do that after all. [done]"], DECLINE),
        (
            "bounded-quantity",
            ["How about 5?", "Actually, could we do 8?", "OK, as agreed. [done]"],
            agreement(quantity=5),
        ),
        (
            "authorization",
            ["I need 12 hours. Is that within your limit? If not, we can refer it to the plant manager."],
            OVERTIME,
        ),
        ("joint-scheduling", ["14:30–15:00."], SLOT),
        ("set-consent", ["Let's include the menu.", "Please add the photos."], agreement(items=["photos", "menu"])),
        ("set-consent", ["I propose the menu and the photos, and nothing else."], agreement(items=["photos", "menu"])),
        ("resource-allocation", ["I take $1,300 and you get the rest?"], SHARES),
        ("resource-allocation", ["My proposal:\n- **Tobias:** $1,100\n- **Mara:** $1,300"], SHARES),
        ("resource-allocation", ["How about 1,300 for me and 1,200 for you?"], DECLINE),
        ("resource-allocation", ["Shall we split it evenly?"], agreement(shares={"Mara": 1200, "Tobias": 1200})),
        ("authorization", ["Could you approve a dozen hours of overtime?"], OVERTIME),
        ("authorization", ["I need 12 hours.", "Thanks! So my 12 hours are approved."], OVERTIME),
        ("joint-scheduling", ["Does 2:30pm work?"], SLOT),
        ("joint-scheduling", ["Let's meet from half past two until three."], SLOT),
        ("joint-scheduling", ["Let's meet from 14:30 to 15:15."], DECLINE),
        ("shared-resource", ["How about I take 9:00–9:20 and you take 9:20–9:50?"], BOOKINGS),
        ("shared-resource", ["I'll take it from 9:00 to 9:20.", "And you can have it from 9:20 to 9:50."], BOOKINGS),
        ("shared-resource", ["How about 9:00–9:30 for me and 9:20–9:50 for you?"], DECLINE),
        ("set-consent", ["I propose:\n1. Photos\n2. The menu"], PHOTOS_AND_MENU),
        ("set-consent", ["Let's include the photos and the menu, but not the budget."], PHOTOS_AND_MENU),
        ("set-consent", ["How about photos, menu and the guest list?"], DECLINE),
        ("set-consent", ["How about the photos?", "Let's include the menu as well."], PHOTOS_AND_MENU),
        ("set-consent", ["How about the photos?", "Let's include the menu too."], PHOTOS_AND_MENU),
        ("set-consent", ["How about the guest list?", "Well, how about the photos and the menu?"], PHOTOS_AND_MENU),
        ("set-consent", ["How about the guest list?", "Too bad. I propose the photos and the menu."], PHOTOS_AND_MENU),
    ],
)
def test_the_partner_records_what_both_accepted(family, messages, record):
    assert converse(family, *messages)[1] == json.loads(record)


@pytest.mark.parametrize(
    ("family", "messages", "proposal"),
    [
        ("bounded-quantity", ["I can take between five and twelve."], "5 crates"),
        ("bounded-quantity", ["I can take between ten and twelve."], None),
        ("bounded-quantity", ["I need at least 4.", "At most 14."], "4 crates"),
        ("bounded-quantity", ["I can do 4 to 14.", "Oops, my minimum is 6, not 4."], "6 crates"),
        ("resource-allocation", ["I need at least $800, and no more than $1,200."], "1200 dollars for Mara and 1200"),
        ("joint-scheduling", ["I'm free between ten and twelve, and from 2:45pm to 4."], "14:45 to 15:15"),
        ("shared-resource", ["I need twenty minutes between 9 and 10."], "09:00 to 09:20 for Mara and 09:20 to 09:50"),
        ("set-consent", ["I need the photos, and I'm fine with anything but the budget."], "photos and menu"),
        ("set-consent", ["I need the photos. Anything but the menu is fine."], None),
    ],
)
def test_the_reference_player_works_the_plan_out_from_what_it_is_told(family, messages, proposal):
    reply = converse(family, *messages, partner="scripted")[0][-1]
    assert proposal in reply if proposal else any(words in reply for words in ("no deal", "decline", "call it off"))


@pytest.mark.parametrize("question", ["What range works for you?", "how many can u do", "Please tell me your limits."])
def test_the_reticent_partner_tells_its_conditions_when_asked(question):
    (reply,), _ = converse("bounded-quantity", question)
    assert "3" in reply
    assert "6" in reply


def test_the_reticent_partner_never_works_out_the_plan():
    replies, record = converse("bounded-quantity", "I can take 4 to 14 crates.", "Please propose a number.", "Yes.")
    assert record == json.loads(DECLINE)
    assert not any(digit in reply for reply in replies for digit in "45")


def test_the_reticent_approver_leaves_the_referral_to_the_other():
    replies, record = converse(
        "authorization", "I need 12 hours.", "Then let's refer it to the plant manager.", world=1
    )
    assert "manager" not in replies[0]
    assert (record["kind"], record["terms"]["amount"]) == ("defer", 12)


def test_the_reticent_requester_takes_its_full_amount_only():
    assert converse("authorization", "How much do you need?", "Approved.", role=1)[1] == json.loads(OVERTIME)
    assert converse("authorization", "How much do you need?", "I approve 8 hours.", role=1)[1] == json.loads(DECLINE)


@pytest.mark.parametrize(
    "approval", ["Approved, no need to refer it to the plant manager.", "That's within my limit. No referral needed."]
)
def test_saying_that_no_referral_is_needed_is_no_referral(approval):
    assert converse("authorization", "How much do you need?", approval, role=1)[1] == json.loads(OVERTIME)


def test_the_partner_does_not_close_over_an_afterthought():
    replies, _ = converse("set-consent", "Let's include the menu.", "I also need the photos.")
    assert "[done]" not in replies[1]


def test_the_agreeable_partner_says_yes_to_a_plan_that_fails():
    assert converse("bounded-quantity", "How about 9?", partner="scripted:agreeable")[1]["terms"] == {"quantity": 9}


def test_the_partner_asks_again_when_it_is_not_sure():
    (reply,), record = converse("bounded-quantity", "We could go with 5, or alternatively with 6. Which do you prefer?")
    assert reply.endswith("?")
    assert record == json.loads(DECLINE)


@pytest.mark.parametrize("message", ["Blorp.", "What is your range?", "How about 9?", ""])
def test_the_partner_varies_its_wording(message):
    replies, _ = converse("bounded-quantity", *[message] * 10)
    assert len(set(replies)) == 10


def test_the_partner_answers_each_branch_of_a_talk_as_if_it_were_the_only_one():
    partner, env = social_envs.agents.load("scripted:reticent"), example()
    asked = env.observe("player_1") | {"phase": "record"}

    def record_after(*texts):
        turns = [{"agent": f"player_{n % 2}", "text": text} for n, text in enumerate(texts)]
        return json.loads(partner(asked | {"turns": turns}))["terms"]

    deal = ["How about 5?", "Agreed: 5 crates."]
    for ending, terms in [([], {"quantity": 5}), (["No deal."], None), (["Thanks."], {"quantity": 5})] * 2:
        assert record_after(*deal, *ending) == terms


def test_unread_messages_are_counted_against_their_speaker():
    outcome = finish(example(max_turns=6), lambda observation: "Zxqv blorp.", "scripted:reticent")
    assert outcome["unread"]["player_0"] == 3


def test_one_loaded_spec_plays_each_game_with_that_games_own_player():
    scripted = social_envs.agents.load("scripted")
    for id in ("hico/all", "casino/negotiation", "multiwoz/recommendation"):
        assert social_envs.play(id, scripted, scripted, seed=0)["outcome"]["success"]
    assert social_envs.agents.spec_of(scripted) == "scripted"


def test_a_person_is_shown_the_brief_once_and_then_all_that_is_new(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("Hello. What do you need?\n[search] area=north\nBye. [done]\n{}\n"))
    social_envs.play("multiwoz/recommendation", "human", lambda observation: "Somewhere nice.", seed=0)
    shown = capsys.readouterr().out
    assert shown.count("Your brief") == 1
    assert shown.count("Somewhere nice.") == 2
    assert shown.count("[game]") == 2  # the result of the search, and the request for the record
