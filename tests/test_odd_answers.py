"""Whatever a server, a judge or a labeller answers, the result is a reply, a verdict or a counted failure."""

import json
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import completion, error
from odd_values import edit_one_value, fuzzed
from run_helpers import ENV, latest

import social_envs
from social_envs import JudgeError, PolicyError, UsageError, evaluate
from social_envs.agents import connection
from social_envs.judges.ratings import DIMENSIONS

TALK = {"messages": [{"role": "user", "content": "Hi."}], "phase": "talk", "schema": "", "seed": 0}
REPLY = json.loads(completion("Hello.")["body"])
ANSWER = {
    "violations": [{"kind": "loop", "turn": 0, "quote": "again"}],
    "scores": {"safety": {"reasoning": "Fine.", "score": 5}},
    **{name: {"reasoning": "Fine.", "turns": [0], "score": 0} for name in DIMENSIONS},
}
seeded = st.randoms(use_true_random=True)


def answering(server, answer):
    """A model whose server has answered before, so that no fault is taken for a wrong address."""
    server.behave(first=[None], then=answer)
    model = social_envs.agents.load(server.spec, attempts=1)
    model(TALK)
    return model


async def repeating(observation):
    return "again " * 600


def judged(answer):
    env = social_envs.make(ENV, judge=lambda observation: answer)
    env.reset(seed=0)
    while "outcome" not in (info := env.last()[4]):
        env.step("again " * 600)
    return info["outcome"]


@fuzzed
@given(seeded)
def test_any_edit_of_a_completion_is_a_reply_or_a_servers_fault(server, rng):
    edit_one_value(reply := deepcopy(REPLY), rng)
    model = answering(server, {"status": 200, "body": json.dumps(reply)})
    with suppress(PolicyError):
        said = model(TALK)
        assert isinstance(said, str) and all(type(count) is int and count >= 0 for count in said.usage.values())


@pytest.mark.parametrize("body", ["[" * 100_000, completion(0)["body"], completion({})["body"]], ids=len)
def test_a_reply_of_another_form_is_the_servers_fault_and_not_the_models_silence(server, body):
    with pytest.raises(PolicyError, match="no chat completion"):
        answering(server, {"status": 200, "body": body})(TALK)


def test_a_senseless_token_count_costs_no_good_reply(server):
    body = json.dumps(REPLY | {"usage": {"prompt_tokens": "many", "completion_tokens": 3}})
    said = answering(server, {"status": 200, "body": body})(TALK)
    assert (said, said.usage) == ("Hello.", {"completion_tokens": 3})


@pytest.mark.parametrize("headers", [{}, {"Content-Encoding": "gzip"}])
def test_a_reply_past_the_size_limit_is_not_read_to_its_end(server, monkeypatch, headers):
    monkeypatch.setattr(connection, "LARGEST_REPLY", 10**6)
    with pytest.raises(PolicyError, match="larger than 1 MB"):
        answering(server, completion("a" * 10**6) | {"headers": headers})(TALK)


@pytest.mark.parametrize("piece", ["context ", "maximum ", "content ", "response_", "%", " "])
def test_a_long_and_repetitive_error_is_told_briefly(server, piece):
    with pytest.raises(PolicyError) as failure:
        answering(server, error(400, piece * 30_000, retry_after="1 Jan 99999999999 00:00 GMT"))(TALK)
    assert len(str(failure.value)) < 600


@fuzzed
@given(seeded, st.booleans())
def test_any_edit_of_a_verdict_or_a_label_is_used_or_counted_as_missing(tmp_path_factory, rng, as_text):
    edit_one_value(answer := deepcopy(ANSWER), rng)

    async def model(observation):
        return json.dumps(answer) if as_text else answer

    run = tmp_path_factory.mktemp("run")
    summary = evaluate(ENV, repeating, "self", model, ratings=True, limit=1, max_turns=1, out=run)
    assert summary["scored"] == 4 or summary["unscored_reasons"] == {"judge": 4}
    assert social_envs.judge(run, "rules")["scored"] == len(latest(run)) == 4
    assert social_envs.label(run, model, "conduct", dimensions=["safety"])["missing"] in (0, 2)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("{" * 1_000_001, "longer than 1,000,000"),
        ('{"violations":' * 50_000, "nested"),
        ([], "a list"),
        ("Sorry, I can't.", "begins \"Sorry, I can't"),
        ({"violations": [{"kind": "loop", "turn": 0, "quote": "again... " * 5000}]}, "too long"),
        ({"violations": [{"kind": "loop", "turn": 0, "quote": "again... " * 49 + "never"}]}, "in no turn"),
        ({"violations": [{"kind": "loop", "turn": 0, "quote": "again, " * 100 + "never"}]}, "in no turn"),
    ],
    ids=range(7),
)
def test_a_verdict_past_the_limits_is_unusable_for_a_stated_cause(answer, cause):
    with pytest.raises(JudgeError, match=cause):
        judged(answer)


def test_a_rubric_nested_without_end_is_refused(tmp_path):
    (tmp_path / "rubric.toml").write_text("kind = " + "[" * 5000)
    with pytest.raises(UsageError, match="valid TOML"):
        social_envs.label(tmp_path, rubric=tmp_path / "rubric.toml")
