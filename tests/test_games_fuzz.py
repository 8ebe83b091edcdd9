"""Whatever a model writes in CaSiNo, MultiWOZ or SOTOPIA is a move, and a damaged log is refused. Nothing crashes."""

import json
from contextlib import suppress

import pytest
from games import finish
from hypothesis import given, settings
from hypothesis import strategies as st
from sotopia_helpers import TEXT_FORM, full_form
from stand_in_judge import indifferent_judge

import social_envs
from social_envs import UsageError
from social_envs.casino import talk as casino_talk
from social_envs.casino.records import write_record
from social_envs.core.speech import RECORD_LIMIT, SPEECH_LIMIT
from social_envs.core.state import AGENTS
from social_envs.multiwoz import talk as multiwoz_talk
from social_envs.sotopia.logs import read_episodes
from social_envs.sotopia.markup import GOAL_TAGS, shown_to

QUICK = settings(max_examples=30, derandomize=True, deadline=None, database=None)
CASINO, MULTIWOZ, SOTOPIA = "casino/negotiation", "multiwoz/recommendation", "sotopia/all"
MARKS = [*'.,:;!?\n(){}[]"=>/-*', "[done]", "\n\n", "é", "٣", "\ud800"]
PHRASES = {
    CASINO: "I take|you get|for me|I give you|3 food|1 water|no firewood|all the wood|the rest|2|each|and|not|yes|no"
    "|no deal|I need|water|most|then|least|worth 5|what do you need|how about|Sam|I take 3 food, 1 water and no wood",
    MULTIWOZ: "search|search:|north|cheap|4|stars|parking|wifi|hotel|guesthouse|thai|no|not|or|yes|but|I recommend"
    "|Avalon|Cotto|the|also|rather than|which area|what are you looking for|tell me|I don't need",
    SOTOPIA: "[action]|[none]|[leave]|[speak]|action_type|argument|```json|waves|<p viewer='agent_0'>|</p>",
}
VALID = {
    CASINO: json.loads(write_record((3, 1, 0))),
    MULTIWOZ: {"name": "Autumn House"},
    SOTOPIA: {"action_type": "speak", "argument": "Hello."},
}
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=4,
)


def sentences(id):
    return st.lists(st.sampled_from([*PHRASES[id].split("|"), *MARKS]), max_size=14).map(" ".join)


@st.composite
def damaged(draw, value):
    """The value with one part replaced, left out or, in a text, cut away."""
    if isinstance(value, dict | list) and value and draw(st.integers(0, 9)):
        copy, key = value.copy(), draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        if draw(st.integers(0, 5)) == 5:
            del copy[key]
        else:
            copy[key] = draw(damaged(value[key]))
        return copy
    if isinstance(value, str) and draw(st.booleans()):
        start, end = sorted(draw(st.integers(0, len(value))) for _ in range(2))
        return value[:start] + draw(st.sampled_from(["", *MARKS])) + value[end:]
    return draw(ANY_JSON)


def outcome_of(id, first, second, seed=0, max_turns=6):
    env = social_envs.make(id, max_turns=max_turns, judge=indifferent_judge if id == SOTOPIA else "rules")
    env.reset(seed=seed)
    return json.loads(json.dumps(finish(env, first, second), allow_nan=False))


@pytest.mark.parametrize("id", PHRASES)
@QUICK
@given(data=st.data(), seed=st.integers(0, 99))
def test_any_mix_of_a_games_words_and_damaged_json_is_scored(id, data, seed):
    def writer(observation):
        written = damaged(VALID[id]).map(json.dumps)
        return data.draw(written if observation["phase"] == "record" else sentences(id) | written)

    others = [writer] if id == SOTOPIA else [writer, "scripted", "scripted:reticent", "parrot"]
    players = data.draw(st.permutations([writer, data.draw(st.sampled_from(others))]))
    outcome = outcome_of(id, *players, seed)
    assert outcome["ratings"] if id == SOTOPIA else bool(outcome["failures"]) != outcome["success"]


@pytest.mark.parametrize("id", PHRASES)
@pytest.mark.parametrize("unit", ['{"kind":', '{"name":[', '{"action_type":[', "Avalon ", "3 food "])
def test_past_the_limits_a_models_output_is_cut_and_scored(id, unit):
    outcome = outcome_of(id, lambda _: unit * RECORD_LIMIT, lambda _: "Hello.", max_turns=2)
    reasons = [move["reason"] for move in outcome["invalid_moves"]]
    assert f"too_long: cut at {SPEECH_LIMIT:,} characters" in reasons or reasons[0].startswith("unreadable")
    assert not outcome.get("success")


@pytest.mark.parametrize(
    ("id", "fresh", "follow"),
    [
        (CASINO, casino_talk.Talk, casino_talk.follow),
        (MULTIWOZ, lambda: multiwoz_talk.Talk("hotel"), lambda turns: multiwoz_talk.follow("hotel", turns)),
    ],
)
@QUICK
@given(data=st.data())
def test_a_talk_that_is_followed_move_by_move_stands_as_if_read_afresh(id, fresh, follow, data):
    turns = [(AGENTS[n % 2], text) for n, text in enumerate(data.draw(st.lists(sentences(id), max_size=6)))]
    standings, afresh = [follow(turns[: n + 1]) for n in range(len(turns))], fresh()
    for turn, standing in zip(turns, standings, strict=True):
        afresh.add(*turn)
        assert standing == afresh


@QUICK
@given(before=sentences(SOTOPIA), inside=st.text(), closed=st.booleans(), tag=st.sampled_from(GOAL_TAGS))
def test_marked_text_stays_hidden_even_if_its_tag_is_never_closed(before, inside, closed, tag):
    before = before.replace("<p viewer='agent_0'>", "")
    for opening, closing in ('<p viewer="environment">', "</p>"), (f"<{tag}>", f"</{tag}>"):
        text = f"{before}{opening}SECRET{inside}{closing * closed}"
        assert "SECRET" not in shown_to("agent_0", text, [tag]) and "SECRET" in shown_to("environment", text)


@QUICK
@given(row=damaged(TEXT_FORM) | damaged(json.loads(json.dumps(full_form("")))))
def test_a_damaged_log_is_read_or_refused(tmp_path_factory, row):
    path = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    path.write_text(json.dumps(row))
    with suppress(UsageError):
        ((_, state, outcome),) = read_episodes(path)
        assert state.move is None and json.dumps(outcome, allow_nan=False)
