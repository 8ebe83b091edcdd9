import asyncio
import json
import socket
from email.utils import formatdate
from time import time
from urllib.parse import quote

import pytest
from mock_server import BROKEN_JSON, completion, error
from run_helpers import ENV, KEY, figures, latest, lines, saved_text

import social_envs
from social_envs import PolicyError, UsageError, evaluate
from social_envs.agents.endpoint import OPENAI_URL, parse_endpoint
from social_envs.agents.server_faults import from_status

TALK = {"messages": [{"role": "user", "content": "Hello"}], "phase": "talk", "schema": "{}", "seed": 7}
RECORD = TALK | {"phase": "record"}
FIRST_SCENARIO = next(iter(social_envs.scenarios(ENV, "test"))).to_dict()


def model(server, **options):
    return social_envs.agents.load(server.spec, **options)


def bodies(server):
    return [request["body"] for request in server.seen()["requests"]]


def test_a_fifth_of_replies_faulty_gives_the_scores_of_a_clean_run(server, tmp_path):
    options = {"partner": server.spec, "judge": server.spec, "limit": 12, "concurrency": 48}
    clean = evaluate(ENV, server.spec, out="clean", **options)
    server.behave(faulty=0.2, keep=False)
    flaky = evaluate(ENV, server.spec, out="flaky", timeout=1, **options)
    seen = server.seen()
    print(f"{seen['faulty']} of {seen['count']} replies faulty; {flaky['scored']} scored; success {flaky['success']}")
    assert seen["faulty"] > 0.15 * seen["count"]
    assert clean["unscored"] == 0 and clean["success"]["mean"] > 0.5
    assert figures(flaky) == figures(clean)
    assert latest(tmp_path / "flaky") == latest(tmp_path / "clean")


@pytest.mark.parametrize(
    "fault",
    [
        *(error(status) for status in (408, 409, 429, 500, 503)),
        error(504, "The upstream took too long."),
        "drop",
        BROKEN_JSON,
        *({"status": 200, "body": body} for body in ("", "null", '{"choices": []}', '{"error": {}}', "<html>")),
        completion("Half a sen", "error"),
        completion(17),
    ],
)
def test_a_passing_fault_is_retried(server, fault):
    server.behave(first=[fault], then=completion("Hello there."))
    assert model(server)(TALK) == "Hello there."
    assert server.seen()["count"] == 2


@pytest.mark.parametrize("stall", ["hang", "trickle"])
def test_a_deadline_ends_a_request_that_stalls(server, stall):
    server.behave(then=stall)
    with pytest.raises(PolicyError, match=r"no whole reply within 0\.1 s"):
        model(server, timeout=0.1, attempts=1)(TALK)


def test_a_request_gets_eight_attempts_and_fewer_once_the_server_is_down(server):
    agent = model(server)
    for attempts in (8, 3):
        server.behave(then=error(500))
        with pytest.raises(PolicyError, match=f"gave up after {attempts} attempts"):
            agent(TALK)
        assert server.seen()["count"] == attempts
    server.behave(first=[None, *[error(500)] * 7])
    assert agent(TALK) == agent(TALK) == "OK."


def test_the_wait_that_the_server_asks_for_is_kept_and_shown(server, caplog):
    server.behave(first=[error(429, "Slow down.", retry_after=0.3)])
    model(server)(TALK)
    first, second = (request["time"] for request in server.seen()["requests"])
    assert second - first >= 0.3
    assert "Retrying in 0.3 s" in caplog.text and "Slow down." in caplog.text


def test_retry_after_may_be_a_date_or_nonsense():
    assert 50 < from_status(429, "", {"retry-after": formatdate(time() + 100, usegmt=True)}).wait <= 100
    assert [from_status(429, "", {"retry-after": text}).wait for text in ("soon", "-5", "nan", "")] == [0] * 4


def test_a_wait_of_hours_is_not_sat_out(server):
    server.behave(then=error(429, retry_after=7200))
    with pytest.raises(PolicyError, match="7200 s"):
        model(server)(TALK)


def test_an_outage_is_unscored_and_never_a_zero(server):
    server.behave(then=error(503))
    summary = evaluate(ENV, server.spec, limit=1)
    assert (summary["tasks"], summary["scored"], summary["unscored_reasons"]) == (4, 0, {"server": 4})
    assert summary["success"] == {"mean": None, "low": None, "high": None}


@pytest.mark.parametrize(
    "answer",
    [
        error(401, "Incorrect API key."),
        error(403, "Forbidden"),
        error(404, "The model does not exist."),
        error(400, "Server is pinned to another model."),
        error(400, "temperature must be at most 2"),
        error(422, "Conversation roles: system is not supported"),
        error(429, "insufficient_quota"),
        error(307, location="/elsewhere"),
        {"status": 200, "body": "<html>Welcome</html>"},
        "no http",
    ],
)
def test_a_wrong_key_model_or_setting_stops_the_run_with_one_message(server, answer, tmp_path, caplog):
    server.behave(then=answer)
    with pytest.raises(UsageError, match="Check the"):
        evaluate(ENV, server.spec, concurrency=4, out="run")
    assert server.seen()["count"] <= 12 and not caplog.text
    assert evaluate(ENV, limit=1, out="run")["scored"] == 4  # the folder is free for the corrected command


def test_a_url_where_nothing_listens_stops_the_run(server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match="URL"):
            evaluate(ENV, f"openai:mock@http://127.0.0.1:{unused.getsockname()[1]}/v1")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (error(400, "Your prompt was flagged."), "refused"),
        (error(400, "Bad request."), "refused"),
        (error(403, "Blocked."), "refused"),
        (completion(None, "content_filter"), "refused"),
        (error(400, "This model's maximum context length is 8192 tokens."), "context_length"),
        (error(500, "The request exceeds the available context size."), "context_length"),
    ],
)
def test_refusing_the_very_first_episodes_costs_only_those(server, answer, reason):
    server.behave(then=answer, when=FIRST_SCENARIO["role"][0]["name"])
    summary = evaluate(ENV, server.spec, limit=2, concurrency=1)
    assert (summary["scored"], summary["unscored_reasons"]) == (4, {reason: 4})
    assert sum(FIRST_SCENARIO["role"][0]["name"] in json.dumps(body) for body in bodies(server)) == 4  # no retries


def test_a_talk_that_outgrows_the_context_is_kept(server, tmp_path):
    server.behave(first=[None, error(400, "context_length_exceeded")])
    evaluate(ENV, server.spec, limit=1, concurrency=1, out="run")
    episode = lines(tmp_path / "run")[0]
    assert (episode["status"], episode["error_reason"], len(episode["turns"])) == ("unscored", "context_length", 2)


@pytest.mark.parametrize(
    ("answer", "counted"),
    [
        (completion(None), "empty"),
        (completion(" \n"), "empty"),
        (completion("<think>My secret floor is", "length"), "cut_off"),
        (completion(None, "length", reasoning_content="My secret floor is"), "cut_off"),
    ],
)
@pytest.mark.parametrize("side", ["agent", "partner"])
def test_empty_and_cut_off_replies_are_the_players_own_failure(server, answer, counted, side, tmp_path):
    server.behave(then=answer)
    summary = evaluate(ENV, **{side: server.spec}, limit=1, max_turns=2, out="run")
    assert (summary["scored"], summary["success"]["mean"]) == (4, 0)
    assert summary["replies"][counted if side == "agent" else f"partner_{counted}"] == 8
    assert "secret floor" not in saved_text(tmp_path / "run")


def test_content_in_parts_and_a_models_own_refusal_are_its_text(server):
    parts = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Hello."}]
    server.behave(first=[completion(parts), completion(None, refusal="I won't.")])
    assert [model(server)(TALK) for _ in range(2)] == ["Hello.", "I won't."]


def test_agent_partner_and_judge_each_have_their_own_options_and_usage(server):
    agent, partner, judge = (f"openai:{name}@{server.url}" for name in ("agent", "partner", "judge"))
    options = {"temperature": 0.7, "partner_options": {"max_tokens": 99}, "judge_options": {"extra": {"top_p": 0.5}}}
    summary = evaluate(ENV, agent, partner, judge, limit=1, **options)
    expected = {"agent": {"temperature": 0.7}, "partner": {"max_tokens": 99}, "judge": {"top_p": 0.5}}
    sent = bodies(server)
    for body in sent:
        chosen = {name: body[name] for name in body.keys() - {"model", "messages", "seed", "response_format"}}
        assert chosen == expected[body["model"]]
        assert [message["role"] for message in body["messages"][1:]] == (["user", "assistant"] * 20)[
            : len(body["messages"]) - 1
        ]
        assert body["messages"][-1]["role"] == "user"
    for side in expected:
        assert summary["usage"][side]["prompt_tokens"] == 100 * sum(body["model"] == side for body in sent) > 0
    assert summary["usage"]["completion_tokens"] == 10 * len(sent)


@pytest.mark.parametrize("field", ["response_format", "seed"])
def test_a_field_that_the_server_objects_to_is_left_out_from_then_on(server, field):
    server.behave(then=error(400, f"Unknown parameter: {field}"), when=f'"{field}"')
    agent = model(server)
    assert agent(RECORD) == agent(RECORD) == "OK."
    assert [field in body for body in bodies(server)] == [True, False, False]


def test_an_error_that_merely_mentions_a_field_does_not_drop_it(server):
    server.behave(first=[None, *[error(400, "Can't process: 40 seed packets")] * 2])
    agent = model(server)
    agent(TALK)
    with pytest.raises(PolicyError):
        agent(TALK)
    agent(TALK)
    assert bodies(server)[-1]["seed"] == 7


def test_a_compressed_reply_is_read(server):
    server.behave(then=completion("Voilà.") | {"headers": {"Content-Encoding": "gzip"}})
    assert model(server)(TALK) == "Voilà."


def test_the_environments_proxy_is_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert social_envs.agents.load(f"openai:mock@http://127.0.0.1:{unused.getsockname()[1]}/v1")(TALK) == "OK."


def test_extra_fields_cannot_turn_on_streaming(server):
    with pytest.raises(UsageError, match="stream"):
        model(server, extra={"stream": True})


def test_a_model_serves_plain_and_async_callers_on_any_loop(server):
    agent = model(server)
    assert agent(TALK) == asyncio.run(agent.reply(TALK)) == asyncio.run(agent.reply(TALK)) == "OK."


def test_openais_key_goes_only_to_the_base_url_and_a_named_key_to_its_server(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OTHER", "another-key")
    model(server)(TALK)
    social_envs.agents.load(f"{server.spec}#OTHER")(TALK)
    assert "org-private" not in json.dumps(server.seen())
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    social_envs.agents.load("openai:mock")(TALK)
    sent = [request["headers"]["Authorization"] for request in server.seen()["requests"]]
    assert sent == ["Bearer none", "Bearer another-key", f"Bearer {KEY}"]


@pytest.mark.parametrize("name", ["gpt-x", "ft:gpt-x:org:1", "claude@20240229", "@cf/meta/llama", "org/model@main"])
def test_a_bare_model_name_means_openai(server, monkeypatch, name):
    with pytest.raises(UsageError, match="OPENAI_API_KEY isn't set"):
        parse_endpoint(name)
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    endpoint = parse_endpoint(name)
    assert (endpoint.model, endpoint.url, endpoint.key) == (name, OPENAI_URL, KEY)
    assert KEY not in repr(endpoint)


@pytest.mark.parametrize(
    "target",
    [
        "m@localhost:8000/v1",
        "m@gpu-box:8000/v1",
        "m@example.test/v1",
        "@http://localhost/v1",
        "http://localhost/v1",
        "m@ftp://localhost",
        f"m@http://me:{quote(KEY, safe='')}@localhost/v1",
        f"m@http://localhost/v1?key={KEY}",
        f"m@http://localhost/v1#{KEY}",
    ],
)
def test_a_mistyped_address_is_refused_and_not_taken_for_an_openai_model(server, monkeypatch, target):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(UsageError) as refusal:
        parse_endpoint(target)
    assert "0123456789" not in str(refusal.value)


@pytest.mark.parametrize(
    "echo",
    [
        error(500, "Bad key $KEY"),
        error(400, "Flagged, for $KEY"),
        error(401, "Bad key $KEY"),
        error(500, "x" * 355 + "$KEY"),
        error(500, f"Bad key {quote(KEY, safe='')}"),
        {"status": 500, "body": KEY.replace("/", "\\/").replace("+", "\\u002B")},
        {"status": 200, "body": "$KEY"},
        completion("Your key is $KEY."),
    ],
)
@pytest.mark.parametrize("side", ["agent", "judge"])
def test_a_key_that_the_server_repeats_reaches_no_file_or_message(server, monkeypatch, tmp_path, caplog, echo, side):
    monkeypatch.setenv("MINE", KEY)
    server.behave(then=echo)
    caplog.set_level("DEBUG")
    try:
        shown = str(evaluate(ENV, **{side: f"{server.spec}#MINE"}, limit=1, max_turns=2, attempts=2))
    except UsageError as stop:
        shown = str(stop)
    assert server.seen()["requests"][0]["headers"]["Authorization"] == f"Bearer {KEY}"
    everything = shown + caplog.text + saved_text(tmp_path)
    assert "sk-test" not in everything and "0123456789" not in everything.replace("0123456789abcdef", "")


def test_a_short_key_is_hidden_in_errors_too(server, monkeypatch):
    monkeypatch.setenv("MINE", "s3cret")
    server.behave(then=error(401, "Bad key $KEY."))
    with pytest.raises(UsageError, match=r"Bad key \[key\]\."):
        social_envs.agents.load(f"{server.spec}#MINE")(TALK)


def test_a_run_that_its_key_stopped_resumes_when_the_key_is_given_again(server, monkeypatch, tmp_path):
    monkeypatch.setenv("MINE", KEY)
    run = {"id": ENV, "agent": f"{server.spec}#MINE", "limit": 1, "max_turns": 0, "concurrency": 1, "out": "run"}
    server.behave(then=error(401, "Revoked: $KEY"), after=2)
    with pytest.raises(UsageError, match=r"Revoked: \[key\]"):
        evaluate(**run)
    server.behave()
    assert evaluate(**run)["scored"] == 4 and server.seen()["count"] == 2
    assert KEY not in saved_text(tmp_path)


def test_a_request_that_stalls_holds_up_no_other_episode(server, tmp_path):
    server.behave(first=["trickle"])
    summary = evaluate(ENV, server.spec, limit=1, max_turns=0, concurrency=2, timeout=1, attempts=1, out="run")
    assert summary["unscored_reasons"] == {"server": 1}
    assert [episode["status"] for episode in latest(tmp_path / "run").values()] == [*["scored"] * 3, "unscored"]


@pytest.mark.parametrize("side", ["agent", "partner"])
def test_requests_take_strict_turns_after_invalid_moves_and_hold_no_reasoning(server, side):
    server.behave(first=[completion(""), completion("Hel", "length"), completion("<think>My floor.</think>Hello.")])
    evaluate(ENV, **{side: server.spec}, limit=1, max_turns=8, concurrency=1)
    for request in server.seen()["requests"]:
        roles = [message["role"] for message in request["body"]["messages"]]
        assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
        assert "My floor" not in str(request["body"])
