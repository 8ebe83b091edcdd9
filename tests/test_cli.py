"""The command line, in processes of its own."""

import json
import signal
import sys
from pathlib import Path

import pytest
from mock_server import MockServer, completion, error
from run_helpers import ENV, KEY, cli, figures, finish, latest, lines, start, wait_until

import social_envs

pytestmark = pytest.mark.usefixtures("server")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a C locale")
RUN = Path("run")
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
SCENARIO = """
[[scenario]]
id = "crêpes"
family = "bounded-quantity"
context = "Zoë orders crêpes from 李明 for a fête 🎉."
public = { unit = "crêpes" }

[[scenario.role]]
name = "Zoë"
conditions = { quantity = [4, 14] }

[[scenario.role]]
name = "李明"
conditions = { quantity = [3, 6] }
twin = { quantity = [11, 16] }
"""


def succeeds(*arguments, **options):
    status, printed = cli(*arguments, **options)
    assert status == 0, printed
    return printed


def row(printed, name):
    """The cells of a table's row, which must be whole and on one line of 80 columns."""
    (line,) = (line for line in printed.splitlines() if line.startswith(f"{name}  "))
    assert len(line) <= 80 and "…" not in line
    return line.removeprefix(name).split()


def stored_summary():
    return json.loads((RUN / "summary.json").read_text())


def test_list_shows_every_environment():
    printed = succeeds("list")
    assert all(id in printed for id in social_envs.ids()) and row(printed, ENV) == ["96", "24", "60"]


def test_validate_passes_a_sound_file_and_names_what_is_wrong_in_another():
    Path("good.toml").write_text(SCENARIO, encoding="utf-8")
    Path("bad.toml").write_text(SCENARIO.replace("[4, 14]", "[14, 4]"), encoding="utf-8")
    assert "1 bounded-quantity" in succeeds("validate", "good.toml")
    status, printed = cli("validate", "bad.toml")
    assert status == 2 and "bad.toml" in printed and "quantity" in printed


def test_play_takes_piped_moves_and_says_when_they_run_out():
    Path("mine.toml").write_text(SCENARIO, encoding="utf-8")
    command = "play", ENV, "--scenarios", "mine.toml", "--world", 0, "--seed", 0
    moves = b'How about 5?\nAgreed. [done]\n{"kind": "agreement", "terms": {"quantity": 5}}\n'
    printed = succeeds(*command, typed=moves)
    assert "Your brief" in printed and "Rule-judged success: yes" in printed
    status, printed = cli(*command, typed=b"Hello \xff\n")
    assert status == 2 and "The input ended" in printed


def test_eval_judge_and_compare_print_tables_that_fit(server):
    printed = succeeds("eval", ENV, "--repeats", 5, "--out", RUN)
    assert row(printed, "all")[0] == "1200/1200" and len(row(printed, "resource-allocation")) == 7
    assert "Rule-judged success" in printed and "partner scripted:reticent, judge rules" in printed
    social_envs.evaluate(ENV, "parrot", limit=2, out="other")
    printed = succeeds("judge", "other", "--judge", server.spec, "--judge", f"openai:second@{server.url}", "--again")
    assert "Verified Success" in printed and "kappa" in printed and "Tokens: 1,600 in" in printed
    printed = succeeds("compare", "other", RUN)
    assert len(row(printed, "Success")) == 6 and 'agent: "parrot" vs "scripted"' in printed


def test_calibrate_prints_each_kind_and_fails_when_verdicts_are_missing(server):
    assert len(row(succeeds("calibrate", "--limit", 7), "format_leak")) == 4
    server.behave(then=completion("No idea."))
    status, printed = cli("calibrate", "--judge", server.spec, "--limit", 2)
    assert status == 1 and "2 of them unscored" in printed


def test_a_py_agent_in_the_working_folder_plays_itself_through_the_diagnostic():
    Path("mine.py").write_text("import social_envs\nagent = social_envs.agents.load('scripted').__call__")
    printed = succeeds("eval", ENV, "--agent", "py:mine:agent", "--partner", "self", "--limit", 2, "--diagnose")
    assert row(printed, "revealed-no-talk")[-2:] == ["100.0%", "n/a"] and row(printed, "hidden-talk")[0] == "8/8"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["eval", "hico/al"], "Did you mean 'hico/all'"),
        (["eval", ENV, "--extra", "top_p=1"], "JSON object"),
        (["eval", ENV, "--out", __file__], "Can't write"),
        (["judge", "nowhere"], "no run folder"),
    ],
)
def test_wrong_use_exits_with_2_and_the_way_out(arguments, advice):
    status, printed = cli(*arguments)
    assert status == 2 and advice in printed


def test_a_wrong_key_gives_one_message_without_the_key(server):
    server.behave(then=error(401, "Incorrect API key: $KEY \x1b[2J [/bold]"))
    status, printed = cli("eval", ENV, "--agent", "openai:mock", OPENAI_BASE_URL=server.url, OPENAI_API_KEY=KEY)
    assert status == 2 and printed.count("Incorrect API key: [key]") == 1 and KEY not in printed


def test_with_the_server_gone_halfway_the_rest_is_unscored_and_a_rerun_completes_it():
    with MockServer() as doomed:
        unbroken = social_envs.evaluate(ENV, doomed.spec, limit=6, out="unbroken")
        doomed.behave(then="die", after=doomed.seen()["count"] // 2)
        command = "eval", ENV, "--agent", doomed.spec, "--limit", 6, "--concurrency", 4, "--attempts", 2, "--out", RUN
        status, printed = cli(*command)
    summary = stored_summary()
    print(f"Server gone: exit status {status}, {summary['scored']} scored, {summary['unscored']} unscored")
    assert status == 1 and 0 < summary["scored"] < 24 and f"Unscored: server {summary['unscored']}" in printed
    with MockServer(doomed.port):
        succeeds(*command)
    assert figures(stored_summary()) == figures(unbroken)
    assert len(lines(RUN)) == 24 + summary["unscored"]


def stalled_run(server, *options):
    """The command of a run, and its process once some episodes are finished and two are stuck in flight."""
    server.behave(then="hang", after=16)
    command = "eval", ENV, "--limit", 6, "--concurrency", 2, "--out", RUN, *options
    process = start(*command)
    wait_until(lambda: server.seen()["count"] == 18 or process.poll() is not None)
    return command, process


def episodes_begun(server):
    return sum(len(request["body"]["messages"]) == 2 for request in server.seen()["requests"])


@posix_only
def test_a_second_run_on_a_folder_is_refused_and_a_killed_one_resumes(server):
    command, process = stalled_run(server, "--agent", server.spec)
    status, printed = cli(*command)
    assert status == 2 and "Another run is using" in printed
    process.kill()
    finish(process)
    log = (RUN / "episodes.jsonl").read_bytes()
    (RUN / "episodes.jsonl").write_bytes(log + log[:333])  # as if killed in the middle of a line
    server.behave()
    assert "Resuming run" in succeeds(*command)
    assert episodes_begun(server) == 24 - log.count(b"\n") < 24
    assert len(lines(RUN)) == len(latest(RUN)) == stored_summary()["scored"] == 24


@posix_only
def test_an_interrupt_keeps_even_the_talks_that_awaited_their_verdict(server):
    command, process = stalled_run(server, "--judge", server.spec)
    process.send_signal(signal.SIGINT)
    status, printed = finish(process)
    assert status == 130 and "incomplete" in printed and "16 of 24 tasks scored" in printed
    assert stored_summary()["unscored_reasons"] == {"judge": 2, "not_played": 6}
    server.behave()
    succeeds(*command)
    assert server.seen()["count"] == 8


@posix_only
@pytest.mark.parametrize("command", ["play", "eval"])
def test_an_interrupt_ends_a_game_that_waits_for_a_person(command):
    process = start(command, ENV, "--agent", "human")
    while process.stdout.read(1) not in (b">", b""):
        pass
    process.send_signal(signal.SIGINT)
    process.wait(timeout=120)
    assert finish(process)[0] == 130


@posix_only
def test_accents_cjk_and_emoji_work_where_the_locale_is_not_utf8(server):
    Path("mine.toml").write_text(SCENARIO, encoding="utf-8")
    server.behave(first=[error(400, "Flagged: 违规 🙂")], then=completion("Voilà, 你好 🙂 [done]"))
    command = "eval", ENV, "--scenarios", "mine.toml", "--agent", server.spec, "--out", "résultats"
    assert cli(*command, **ASCII)[0] == 1
    succeeds(*command, **ASCII)
    succeeds("judge", "résultats", **ASCII)
    succeeds("report", "résultats", **ASCII)
    succeeds("play", ENV, "--scenarios", "mine.toml", typed="Voilà 🙂 [done]\n{}\n".encode(), **ASCII)
    assert "Voilà, 你好 🙂" in (Path("résultats") / "episodes.jsonl").read_text(encoding="utf-8")


def test_the_version_and_help_come_without_the_heavy_libraries():
    status, printed = cli("--version", PYTHONPROFILEIMPORTTIME="1")
    assert status == 0 and printed.startswith("social-envs 0.")
    imported = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert "typer" in imported and not imported & {"scipy", "openai", "aiohttp", "jinja2", "torch"}
