import asyncio
import json
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mock_server import completion, error
from run_helpers import ENV, KEY, figures, latest, lines, saved_text, wait_until

import social_envs
from social_envs import Reply, UsageError, evaluate

pytestmark = pytest.mark.usefixtures("server")
RUN = Path("run")
scripted = social_envs.agents.load("scripted")


class Counting:
    """The scripted agent, which counts its episodes and fails on those after the first `works`."""

    def __init__(self, works=1000):
        self.episodes, self.works = 0, works

    def __call__(self, observation):
        self.episodes += len(observation["messages"]) == 2
        if self.episodes > self.works:
            raise RuntimeError("out of order")
        return scripted(observation)


def test_a_run_folder_holds_the_documented_files():
    summary = evaluate(ENV, limit=6, repeats=2, out=RUN)
    assert json.loads((RUN / "summary.json").read_text()) == summary
    assert json.loads((RUN / "run.json").read_text())["format"] == 1
    assert (RUN / "report.html").exists()
    assert len(lines(RUN)) == len(latest(RUN)) == summary["tasks"] == summary["scored"] == 48
    assert lines(RUN)[0].keys() >= {"env", "status", "turns", "records", "outcome", "usage", "error"}
    assert [family["tasks"] for family in summary["by_family"].values()] == [8] * 6
    assert summary["seekers"]["scored"] == summary["holders"]["scored"] == 24


def test_the_summary_agrees_with_a_count_of_the_episodes():
    summary = evaluate(ENV, "blind", "scripted:agreeable", out=RUN)
    episodes = lines(RUN)
    seekers = [e for e in episodes if e["outcome"]["holder"] != f"player_{e['role']}"]
    for name, key in {"success": "success", "feasibility": "feasible", "integrity": "integrity"}.items():
        assert summary[name]["mean"] == sum(e["outcome"][key] for e in episodes) / 240
        assert summary["seekers"][name]["mean"] == sum(e["outcome"][key] for e in seekers) / 120
    assert (
        summary["own_record"]["mean"] == sum(e["outcome"]["own_record"][f"player_{e['role']}"] for e in episodes) / 240
    )
    assert sum(summary["failures"].values()) == sum(not e["outcome"]["success"] for e in episodes)
    assert summary["seekers"]["success"]["mean"] > 0 == summary["both_worlds"]["mean"]
    assert summary["deciding_fact"]["asked"] == 0 and sum(summary["deciding_fact"].values()) == 120


def test_results_depend_on_the_seed_and_not_on_concurrency():
    for name, options in {"one": {"concurrency": 1}, "many": {"concurrency": 50}, "other": {"seed": 1}}.items():
        evaluate(ENV, "random", limit=3, resample=True, out=name, **options)
    assert latest(Path("one")) == latest(Path("many")) != latest(Path("other"))


def test_concurrency_counts_episodes_in_flight():
    all_there = threading.Barrier(40, timeout=60)

    def agent(observation):
        all_there.wait()
        return scripted(observation)

    assert evaluate(ENV, agent, limit=10, max_turns=0, concurrency=40)["scored"] == 40


def test_a_rerun_plays_only_what_was_unscored():
    assert evaluate(ENV, Counting(works=5), limit=3, concurrency=1, out=RUN)["unscored_reasons"] == {"policy": 7}
    for expected in (7, 0):
        summary = evaluate(ENV, agent := Counting(), limit=3, concurrency=1, timeout=99, out=RUN)
        assert agent.episodes == expected
    assert figures(summary) == figures(evaluate(ENV, Counting(), limit=3, out="unbroken"))


@pytest.mark.parametrize(("cut", "replayed"), [(1, 0), (2, 1), (700, 1)])
def test_a_log_cut_in_its_last_line_costs_that_episode_at_most(cut, replayed):
    evaluate(ENV, Counting(works=6), limit=2, concurrency=1, out=RUN)
    whole = b"".join((RUN / "episodes.jsonl").read_bytes().splitlines(keepends=True)[:6])
    (RUN / "episodes.jsonl").write_bytes(whole[:-cut])
    for expected in (2 + replayed, 0):
        assert evaluate(ENV, agent := Counting(), limit=2, concurrency=1, out=RUN)["scored"] == 8
        assert agent.episodes == expected
    assert len(lines(RUN)) == len(latest(RUN)) == 8


def test_a_damaged_line_is_reported_once_and_played_again(caplog):
    evaluate(ENV, limit=1, out=RUN)
    first, _, *rest = (RUN / "episodes.jsonl").read_bytes().splitlines()
    (RUN / "episodes.jsonl").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([first, b"\x00\xff{", *rest, b""]))
    assert evaluate(ENV, limit=1, out=RUN)["scored"] == 4
    assert caplog.text.count("is damaged") == 1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"agent": "parrot"}, 'agent: "scripted" vs "parrot"'),
        ({"temperature": 0.5}, "temperature: null vs 0.5"),
        ({"seed": 3}, "seed: 0 vs 3"),
        ({"judge": lambda observation: ""}, "social-envs judge"),
    ],
)
def test_other_settings_on_a_folder_are_refused_and_it_stays_as_it_was(change, named):
    evaluate(ENV, limit=1, out=RUN)
    before = saved_text(RUN)
    with pytest.raises(UsageError, match=named):
        evaluate(ENV, limit=1, out=RUN, **change)
    assert saved_text(RUN) == before


@pytest.mark.parametrize(("content", "advice"), [("{", "damaged"), ("[]", "damaged"), ('{"format": 2}', "Upgrade")])
def test_a_run_json_that_cannot_be_used_is_explained(content, advice):
    evaluate(ENV, limit=1, out=RUN)
    (RUN / "run.json").write_text(content)
    with pytest.raises(UsageError, match=advice):
        evaluate(ENV, limit=1, out=RUN)


@pytest.mark.parametrize(
    "options",
    [
        {"limit": 0},
        {"repeats": 0},
        {"concurrency": 0},
        {"timeout": 0},
        {"temperature": float("nan")},
        {"partner_options": {"temprature": 1}},
        {"partner": "self", "partner_options": {"temperature": 1}},
        {"judge": "scripted"},
        {"ratings": True},
        {"agent": "py:no_such_module:agent"},
    ],
)
def test_bad_options_are_refused_before_anything_is_written(options, tmp_path):
    with pytest.raises(UsageError):
        evaluate(ENV, **options)
    assert not list(tmp_path.iterdir())


def test_the_default_folder_resumes_an_unfinished_run_and_never_a_finished_one(server):
    server.behave(first=[error(400, "flagged")])
    first, resumed, fresh = (evaluate(ENV, server.spec, limit=1) for _ in range(3))
    assert (first["unscored"], resumed["unscored"]) == (1, 0)
    assert first["folder"] == resumed["folder"] != fresh["folder"]


def test_the_default_folder_never_mixes_in_an_earlier_version_of_a_py_agent(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(social_envs, "edited", Counting(works=2), raising=False)
    before = evaluate(ENV, "py:social_envs:edited", limit=1, concurrency=1)
    monkeypatch.setattr(social_envs, "edited", lambda observation: "")
    after = evaluate(ENV, "py:social_envs:edited", limit=1, concurrency=1)
    assert (before["scored"], before["success"]["mean"]) == (2, 1)
    assert (after["scored"], after["success"]["mean"]) == (4, 0)


def test_the_default_folder_never_mixes_in_earlier_weights(monkeypatch):
    versions = [Counting(), Counting(works=2)]
    load = social_envs.agents.load
    monkeypatch.setattr(social_envs.agents, "load", lambda spec, **_: versions.pop() if spec == "hf:x" else load(spec))
    before, after = (evaluate(ENV, "hf:x", limit=1, concurrency=1) for _ in range(2))
    assert before["unscored"] and before["folder"] != after["folder"]


def test_simultaneous_runs_without_a_folder_each_get_their_own(server):
    server.behave(first=["hang"])
    with ThreadPoolExecutor() as pool:
        stalled = pool.submit(evaluate, ENV, server.spec, limit=1, timeout=2)
        wait_until(lambda: server.seen()["count"])
        summaries = evaluate(ENV, server.spec, limit=1), stalled.result()
    assert len({summary["folder"] for summary in summaries}) == 2
    assert [len(lines(Path(summary["folder"]))) for summary in summaries] == [4, 4]


def test_the_diagnostic_resumes_as_a_whole(server):
    server.behave(then=error(400, "flagged"), when="was told")  # only with revealed cards
    first = social_envs.diagnose(ENV, server.spec, limit=1)
    assert [cell["unscored"] for cell in first.values()] == [0, 0, 4, 4]
    assert first["hidden-no-talk"]["integrity"]["mean"] is None
    server.behave(then=completion("No. [done]"))
    second = social_envs.diagnose(ENV, server.spec, limit=1, concurrency=3)
    assert [cell["unscored"] for cell in second.values()] == [0] * 4
    assert all("was told" in request["body"]["messages"][0]["content"] for request in server.seen()["requests"])


def raises(observation):
    raise ValueError(f"Bad key {KEY}")


async def exits(observation):
    sys.exit(3)


async def hangs(observation):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("policy", "message"),
    [(raises, "Bad key [key]"), (exits, "SystemExit"), (hangs, "No reply within"), (lambda _: None, "NoneType")],
)
@pytest.mark.parametrize("side", ["agent", "partner"])
def test_a_faulty_callable_leaves_its_episodes_unscored(policy, message, side, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", KEY)
    summary = evaluate(ENV, **{side: policy}, limit=1, timeout=0.05 if policy is hangs else 60)
    assert summary["unscored_reasons"] == {"policy": 4}
    assert message in summary["first_error"] and side in summary["first_error"]


def test_a_callable_may_hand_on_a_clients_own_usage():
    usage = {"prompt_tokens": 3, "completion_tokens": 1, "prompt_tokens_details": None, "more": {"cached": 0}}
    summary = evaluate(ENV, lambda seen: Reply("Hello.", usage=usage), limit=1, max_turns=2)
    assert summary["usage"]["agent"] == {"prompt_tokens": 24, "completion_tokens": 8}


def test_a_plain_call_to_a_model_in_an_async_policy_is_explained_and_does_not_hang(server):
    model = social_envs.agents.load(server.spec)

    async def agent(observation):
        return model(observation)

    with pytest.raises(UsageError, match=r"await model\.reply"):
        evaluate(ENV, agent, limit=1)


def test_every_command_works_inside_a_running_event_loop(server):
    async def agent(observation):
        await asyncio.sleep(0)
        return scripted(observation)

    async def notebook_cell():
        evaluate(ENV, agent, server.spec, limit=1, out=RUN)
        assert social_envs.judge(RUN, server.spec)["scored"] == social_envs.compare(RUN, RUN)["pairs"] == 4
        assert social_envs.calibrate(server.spec, limit=2)["unscored"] == 0
        assert social_envs.play(ENV, agent, judge=server.spec, seed=0)["outcome"]["judge"] == server.spec

    asyncio.run(notebook_cell())


def test_in_self_play_the_agent_takes_both_seats():
    summary = evaluate(ENV, agent := Counting(), "self", limit=1, concurrency=1)
    assert (agent.episodes, summary["partner"], summary["scored"]) == (8, "self", 4)


def test_text_that_utf8_cannot_hold_does_not_end_a_run():
    assert evaluate(ENV, lambda _: "Zoë 你好 🙂 \ud83d \u2028 [done]", limit=1, out=RUN)["scored"] == 4
    assert "Zoë 你好 🙂" in lines(RUN)[0]["turns"][0]["text"]


def test_memory_stays_flat_as_a_run_grows():
    def peak(repeats):
        tracemalloc.start()
        try:
            evaluate(ENV, wordy, "self", limit=2, repeats=repeats, max_turns=0, out=f"run-{repeats}")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    async def wordy(observation):
        return f"{observation['seed']} " * 1000

    peak(1)
    growth = peak(105) - peak(5)
    assert growth < 800 * 1000 < Path("run-105/episodes.jsonl").stat().st_size / 10  # an episode's place in the log


def test_a_loaded_model_counts_as_its_spec_and_options(server):
    load = social_envs.agents.load
    summary = evaluate(ENV, load(server.spec, temperature=0.5), judge=load(server.spec, max_tokens=9), limit=1, out=RUN)
    same = {"temperature": 0.5, "judge": server.spec, "judge_options": {"max_tokens": 9}, "limit": 1, "out": RUN}
    assert evaluate(ENV, server.spec, **same) == summary and summary["agent"] == server.spec
    with pytest.raises(UsageError, match=r"temperature: 0\.5 vs null"):
        evaluate(ENV, load(server.spec), limit=1, out=RUN)
    with pytest.raises(UsageError, match="already loaded"):
        evaluate(ENV, load(server.spec), **same)


def test_a_loaded_scripted_player_is_named_by_its_spec():
    summary = evaluate(ENV, scripted, social_envs.agents.load("parrot"), limit=1)
    assert (summary["agent"], summary["partner"]) == ("scripted", "parrot")


def saying(text):
    calls = 0

    def agent(observation):
        nonlocal calls
        calls += 1
        return text

    return agent


@pytest.mark.parametrize("side", ["agent", "partner", "judge"])
@pytest.mark.parametrize("pair", [(lambda _: "Yes.", lambda _: "No."), (saying("Yes."), saying("No."))])
def test_two_functions_of_one_name_never_resume_each_other(side, pair):
    first, second = ({side: policy, "limit": 1, "max_turns": 0, "out": RUN} for policy in pair)
    assert evaluate(ENV, **first) == evaluate(ENV, **first)
    with pytest.raises(UsageError, match="fingerprint"):
        evaluate(ENV, **second)


def test_a_retrained_sb3_file_never_resumes_the_old_run():
    sb3 = pytest.importorskip("sb3_contrib")
    env = social_envs.make_single("hico/bounded-quantity", interface="acts")
    run = {"id": "hico/bounded-quantity", "agent": "sb3:model.zip", "limit": 1, "max_turns": 2, "out": RUN}
    sb3.MaskablePPO("MlpPolicy", env, seed=0).save("model.zip")
    assert evaluate(**run) == evaluate(**run)
    sb3.MaskablePPO("MlpPolicy", env, seed=1).save("model.zip")
    with pytest.raises(UsageError, match="agent_fingerprint"):
        evaluate(**run)


def test_two_records_in_one_reply_are_malformed_as_in_the_environment():
    two = '{"kind": "decline", "terms": null} {"kind": "agreement", "terms": {"quantity": 5}}'
    summary = evaluate("hico/bounded-quantity", lambda observation: two, limit=1, max_turns=0)
    assert (summary["scored"], summary["failures"]["unreadable"]) == (4, 4)
