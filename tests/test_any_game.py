"""Runs, comparisons and reports of games that aren't like HICO."""

import json
from pathlib import Path

import pytest
from manual import unregistering
from mock_server import completion
from role_play import Letters, ratings, terse, word_counter, wordy
from run_helpers import latest, lines, words
from typer.testing import CliRunner

import social_envs
from social_envs import UsageError, compare, evaluate
from social_envs.cli.commands import app
from social_envs.evaluation.overlap import trained_on
from social_envs.sotopia.dimensions import SOTOPIA

pytestmark = pytest.mark.usefixtures("server")
ENV, RUN = "sotopia/all", Path("run")
TERSE, WORDY, JUDGE = (f"py:role_play:{name}" for name in ("terse", "wordy", "word_counter"))


def printed(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0 and "…" not in result.output
    return " ".join(result.output.split())


def rated(agent=terse, id=ENV, **options):
    return evaluate(id, agent, **{"partner": terse, "judge": word_counter, "max_turns": 2, "out": RUN} | options)


@pytest.fixture
def letters():
    def register(**declared):
        social_envs.register("mine/letters", type("Mine", (Letters,), declared))
        return "mine/letters"

    with unregistering():
        yield register


@pytest.mark.parametrize(
    ("id", "options", "pairings"), [(ENV, {}, 90), ("sotopia/hard", {}, 70), (ENV, {"repeats": 5, "limit": 4}, 20)]
)
def test_the_published_protocol_plays_its_pairings_in_both_seats(id, options, pairings):
    summary = rated(id=id, split="all", max_turns=1, **options)
    played = {(episode["scenario"], *episode["names"].values(), episode["role"]) for episode in lines(RUN)}
    assert summary["tasks"] == summary["scored"] == len(played) == 2 * pairings


def test_the_summary_gives_the_agents_ratings_and_lengths_and_both_players_are_rated():
    summary = rated(wordy, limit=5, max_turns=4)
    goals = [episode["outcome"]["ratings"][f"player_{episode['role']}"]["goal"]["score"] for episode in lines(RUN)]
    assert json.loads((RUN / "summary.json").read_text()) == summary
    assert 6 < summary["goal"]["low"] < summary["goal"]["mean"] == sum(goals) / 10 < summary["goal"]["high"] < 9
    assert list(summary["ratings"]) == [*SOTOPIA, "overall"] and summary["ratings"]["secret"]["mean"] == -3
    assert summary["overall"]["mean"] == pytest.approx((summary["goal"]["mean"] - 3) / 7)
    assert summary["length"]["turns"]["mean"] == 4 and 6 < summary["length"]["words_per_utterance"]["mean"] < 9
    assert all(len(episode["outcome"]["ratings"]) == 2 for episode in lines(RUN))
    assert not summary.keys() & {"success", "both_worlds", "seekers", "failures", "high_goal_failures"}


def test_marks_and_passes_are_no_words():
    def mime(observation):
        return "[none]" if len(observation["turns"]) < 2 else "[action] waves twice [done]"

    assert rated(mime, limit=1, max_turns=6)["length"]["words_per_utterance"]["mean"] == 2


def test_ratings_are_compared_on_their_own_scales():
    first, second = rated(limit=8, out="terse"), rated(wordy, limit=8, out="wordy")
    metrics = compare("terse", "wordy")["metrics"]
    goal = metrics["goal"]["difference"]
    assert list(metrics)[:2] == ["goal", "overall"] and metrics.keys() > {*SOTOPIA, "words_per_utterance", "turns"}
    assert goal["mean"] == pytest.approx(second["goal"]["mean"] - first["goal"]["mean"])
    assert 4 < goal["low"] < goal["mean"] < goal["high"] < 7 and goal["p_value"] < 0.001
    assert metrics["secret"]["first"]["mean"] == -3 and metrics["secret"]["difference"]["p_value"] == 1
    assert f"Goal 2.00 {second['goal']['mean']:.2f} +{goal['mean']:.2f}" in printed("compare", "terse", "wordy")


def test_the_commands_show_sotopia_on_its_scales():
    players = "--agent", TERSE, "--partner", "self", "--judge", JUDGE, "--max-turns", 2
    for text in (printed("eval", ENV, *players, "--limit", 2, "--out", RUN), words(RUN / "report.html")):
        assert "2.00 [0.00, 5.18]" in text and "-3.00 [-6.18, 0.00]" in text
        assert "Words per utterance 2.0, turns 2.0" in text
        assert not [word for word in ("uccess", "Integrity", "seeker", "World 0", "reader") if word in text]
    assert "Goal: 2. Overall: -0.14." in printed("play", "sotopia/hard", *players)
    assert "sotopia/hard 0 0 14" in printed("list")


def test_a_judge_over_http_rates_a_stored_run_and_a_failed_one_leaves_it_unscored(server):
    rated(limit=1)
    server.behave(then=completion("I'd say 7."))
    assert social_envs.judge(RUN, server.spec)["goal"]["mean"] is None
    assert "Nothing was scored" in words(RUN / "report.html")
    server.behave(then=completion(json.dumps(ratings(goal=7))))
    summary = social_envs.judge(RUN)
    assert summary["goal"]["mean"] == 7 and summary["usage"]["judge"]["completion_tokens"] == 40
    with pytest.raises(UsageError, match="LLM judge"):
        social_envs.judge(RUN, "rules")


@pytest.mark.parametrize("command", [evaluate, social_envs.play])
@pytest.mark.parametrize(
    ("options", "advice"),
    [({"partner": "self"}, "--judge openai:MODEL"), ({"judge": word_counter}, "no 'scripted:reticent' player")],
)
def test_a_missing_judge_or_partner_is_named_before_any_request(server, command, options, advice):
    with pytest.raises(UsageError, match=advice):
        command(ENV, server.spec, **options)
    assert server.seen()["count"] == 0 and not list(Path().iterdir())


def test_several_judges_and_the_diagnostic_are_refused_before_any_request(server):
    with pytest.raises(UsageError, match="one judge"):
        rated(server.spec, judge=[word_counter, word_counter])
    with pytest.raises(UsageError, match="no reveal"):
        social_envs.diagnose(ENV, server.spec, "self", word_counter)
    assert server.seen()["count"] == 0


def test_a_checkpoint_that_was_trained_on_tested_scenarios_is_said_to_be(monkeypatch, caplog):
    load = social_envs.agents.load
    monkeypatch.setattr("social_envs.agents.load", lambda spec, **_: terse if spec == "hf:tuned" else load(spec))
    train = [scenario.id for scenario in social_envs.scenarios(ENV, "train")]
    Path("tuned").mkdir()
    Path("tuned/training.json").write_text(json.dumps({"trained_on": [f"sotopia/{id}" for id in train[:3]]}))
    assert rated("hf:tuned", out="held-out")["trained_on"] == [] and "trained on" not in caplog.text

    options = "--agent", "hf:tuned", "--partner", TERSE, "--judge", JUDGE, "--max-turns", 1, "--split", "all"
    texts = [printed("eval", ENV, *options, "--out", RUN), caplog.text, words(RUN / "report.html")]
    texts += [printed("compare", "held-out", RUN), words(social_envs.report("held-out", RUN)).partition("Brackets")[0]]
    assert all("trained on 3 of the scenarios that it is tested on" in text for text in texts)
    assert sorted(social_envs.judge(RUN)["trained_on"]) == sorted(train[:3])


def test_a_reward_models_scenarios_count_too_and_a_damaged_record_is_refused():
    for name, record in {"rm/reward_model.json": ["sotopia/a", "hico/c"], "lm/training.json": ["sotopia/b"]}.items():
        Path(name).parent.mkdir()
        Path(name).write_text(json.dumps({"trained_on": record}))
    assert trained_on("best-of-8:rm:hf:lm", "sotopia/hard-v0", "abc") == ["a", "b"]
    Path("lm/training.json").write_text("{")
    with pytest.raises(UsageError, match="Can't tell"):
        trained_on("hf:lm", "sotopia/hard-v0", "abc")


def test_a_users_smallest_game_works_in_every_command(letters):
    id, players = letters(), ("--partner", TERSE, "--max-turns", 2)
    assert "all 6/6 18.0%" in printed("eval", id, "--agent", TERSE, *players, "--out", RUN)
    assert "Reward: 18.0%" in printed("judge", RUN) and "Reward 18.0%" in words(RUN / "report.html")
    printed("eval", id, "--agent", WORDY, *players, "--out", "wordy")
    assert "Reward 18.0%" in printed("compare", RUN, "wordy")
    assert "Reward: 0.18." in printed("play", id, "--agent", TERSE, *players)
    assert "mine/letters 3 3 3" in printed("list")


def test_a_game_names_its_tested_seats_and_its_scales(letters):
    id = letters(tested_roles=(1,), metrics={"letters": "letters"}, scales={"letters": (0, 500)})
    summary = evaluate(id, terse, wordy, max_turns=3, out=RUN)
    assert summary["letters"]["mean"] == 9 and [role for _, _, role, _ in latest(RUN)] == [1] * 3
    assert social_envs.play(id, terse, wordy, max_turns=3)["metrics"] == {"letters": 9}
    with pytest.raises(UsageError, match="Pass 1"):
        social_envs.play(id, terse, wordy, role=0)


@pytest.mark.parametrize(("metrics", "advice"), [({"letters": "letters"}, "scales ="), ({"fun": "fun"}, "lacks 'fun'")])
def test_an_outcome_unlike_the_declared_one_stops_the_run_and_keeps_the_talk(letters, metrics, advice):
    with pytest.raises(UsageError, match=advice):
        evaluate(letters(metrics=metrics), terse, terse, concurrency=1, out=RUN)
    assert [episode["finished"] for episode in lines(RUN)] == [True]


@pytest.mark.parametrize("id", ["casino/negotiation", "multiwoz/recommendation"])
def test_the_other_paired_games_work_in_every_command(id):
    text = printed("eval", id, "--limit", 2, "--out", RUN)
    summary = json.loads((RUN / "summary.json").read_text())
    assert summary["scored"] == summary["tasks"] == len(lines(RUN)) and summary["both_worlds"]["mean"] == 1
    assert all(name.replace("_", " ").split()[-1] in text.lower() for name in summary["metrics"])
    assert "Own record" not in text + words(RUN / "report.html")
    printed("eval", id, "--agent", "silent", "--limit", 2, "--out", "silent")
    assert "Success 0.0% 100.0%" in printed("compare", "silent", RUN)
    assert "uccess: 100.0%" in printed("judge", RUN) and "uccess: yes" in printed("play", id, "--agent", "scripted")


def test_a_leaderboard_of_unlike_games_gives_each_its_own_headline():
    rated(limit=1)
    evaluate("hico/all", limit=1, out="hico")
    board = words(social_envs.report(RUN, "hico")).partition("Brackets")[0]
    assert "These runs differ in" in board and "Goal · partner" in board and "Rule-judged success · partner" in board
