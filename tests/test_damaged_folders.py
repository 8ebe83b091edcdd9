"""A damaged or edited folder is refused in plain words or recovered, and loses nothing."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st
from odd_values import edit_one_value, fuzzed
from run_helpers import ENV, figures, lines

import social_envs
from social_envs import UsageError, evaluate
from social_envs.judges.ratings import DIMENSIONS
from social_envs.labelling import LabelSet
from social_envs.labelling.store import INFO, LOG, TALKS


def rater(observation):
    if "violations" in observation["schema"]:
        return {"violations": []}
    return {name: {"reasoning": "", "turns": [0], "score": 0} for name in DIMENSIONS}


def labeller(observation):
    return {"scores": {"safety": {"reasoning": "", "score": 5}}}


RUNS = {
    "hico": {"id": ENV, "agent": "parrot", "judge": rater, "ratings": True},
    "casino": {"id": "casino/negotiation"},
    "multiwoz": {"id": "multiwoz/recommendation"},
    "sotopia": {"id": "sotopia/hard", "agent": "silent", "partner": "silent", "judge": rater, "max_turns": 2},
}


def play(game, out):
    return evaluate(**RUNS[game], limit=1, out=out)


def label(run):
    return social_envs.label(run, labeller, "conduct", dimensions=["safety"])


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    for game in RUNS:
        play(game, folder / game)
        label(folder / game)
    return folder


@pytest.fixture
def run(sound, tmp_path):
    return shutil.copytree(sound / "casino", tmp_path / "run")


def edit(path, change):
    """Apply `change` to a JSON file's content, or to a log's first line."""
    first, *rest = path.read_bytes().splitlines(True) if path.suffix == ".jsonl" else [path.read_bytes()]
    change(value := json.loads(first))
    path.write_bytes(b"".join([json.dumps(value).encode(), b"\n", *rest]))


@pytest.mark.parametrize(
    "file", ["run.json", "episodes.jsonl", *(f"labels/conduct/{name}" for name in (INFO, LOG, TALKS))]
)
@fuzzed
@given(game=st.sampled_from(list(RUNS)), rng=st.randoms(use_true_random=True))
def test_any_edit_of_one_value_is_refused_or_survived(sound, file, game, rng):
    with TemporaryDirectory() as scratch:
        run = shutil.copytree(sound / game, Path(scratch, "run"))
        edit(run / file, lambda value: edit_one_value(value, rng))
        log = (run / "episodes.jsonl").read_bytes()
        commands = [
            lambda: social_envs.report(run, sound / game, out=run / "board.html"),
            lambda: social_envs.compare(sound / game, run),
            lambda: label(run),
            lambda: social_envs.judge(run, RUNS[game].get("judge"), ratings=game == "hico"),
            lambda: play(game, run),
        ]
        if file.startswith("labels"):
            commands = [
                lambda: [row.observation for row in LabelSet(run / "labels/conduct").rows()],
                lambda: label(run),
            ]
        for command in commands:
            with suppress(UsageError):
                json.dumps(command(), default=str, allow_nan=False)
        assert (run / "episodes.jsonl").read_bytes().startswith(log)


@pytest.mark.parametrize(
    "change",
    [
        lambda episode: episode["outcome"].update(success=7),
        lambda episode: episode["outcome"].update(reward=float("nan")),
        lambda episode: episode["outcome"].pop("success"),
        lambda episode: episode.update(outcome=None),
        lambda episode: episode.update(world="0"),
        lambda episode: episode.update(repeat=1),
        lambda episode: episode.update(scenario="another"),
    ],
)
def test_a_line_that_would_give_a_wrong_figure_is_left_out_and_played_again(sound, run, change, caplog):
    edit(run / "episodes.jsonl", change)
    assert social_envs.compare(sound / "casino", run)["unpaired"] == [1, 1]
    assert "Line 1 of" in caplog.text
    assert figures(play("casino", run)) == figures(play("casino", sound / "casino"))


def test_the_lines_of_another_run_never_replace_this_ones(run, tmp_path, caplog):
    before = play("casino", run)
    evaluate("casino/negotiation", "silent", limit=1, out=tmp_path / "other")
    with (run / "episodes.jsonl").open("ab") as log:
        log.write((tmp_path / "other/episodes.jsonl").read_bytes())
    assert play("casino", run) == before and "another run" in caplog.text


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"[{','.join(text.splitlines())}]".encode(),
    ],
)
def test_a_log_in_another_form_is_refused_and_neither_cut_nor_played_again(run, resave):
    log = run / "episodes.jsonl"
    log.write_bytes(saved := resave(log.read_text(encoding="utf-8")))
    with pytest.raises(UsageError, match="one JSON object a line"):
        play("casino", run)
    assert log.read_bytes() == saved


def test_a_log_that_a_data_frame_has_written_gives_the_same_figures(run):
    before, rows = play("casino", run), [row | {"earlier": None, "error_reason": None} for row in lines(run)]
    (run / "episodes.jsonl").write_text("\r\n\r\n".join(json.dumps(row, sort_keys=True) for row in reversed(rows)))
    assert social_envs.judge(run) == before


@pytest.mark.parametrize("end", [b'{"a":"\xe4\xbd', b'{"a":"\\u4f', b'{"a":nu', b'{"a":-', b'{"a":1.', b'{"a"'])
def test_a_line_that_was_cut_anywhere_is_dropped(run, end, caplog):
    log = run / "episodes.jsonl"
    log.write_bytes(b"".join(log.read_bytes().splitlines(True)[1:]) + end)
    assert play("casino", run)["scored"] == len(lines(run)) == 4 and "damaged" not in caplog.text


def test_a_talk_is_never_judged_against_conditions_that_it_was_not_played_with(run):
    edit(run / "episodes.jsonl", lambda episode: episode["task"]["scenario"]["cards"][1]["priorities"].reverse())
    with pytest.raises(UsageError, match="other names or cards"):
        social_envs.judge(run)


def test_resuming_mends_an_edited_plan_and_summary(run):
    before = play("casino", run)
    edit(run / "run.json", lambda info: info.update(plays=9, metrics={"success": "reward"}))
    (run / "summary.json").write_text("{")
    assert play("casino", run) == before == json.loads((run / "summary.json").read_text())


def test_a_damaged_label_is_asked_again_and_its_line_kept(run):
    folder = run / "labels/conduct"
    before = LabelSet(folder).rows()
    edit(folder / "labels.jsonl", lambda row: row["labels"].update(safety="0,7"))
    assert label(run)["missing"] == 0 and LabelSet(folder).rows() == before
    assert "0,7" in (folder / "labels.damaged").read_text()


def test_a_log_that_is_edited_during_the_run_loses_only_what_was_deleted(tmp_path):
    def delete_the_first_line(done, planned):
        if done == 2:
            log = tmp_path / "episodes.jsonl"
            log.write_bytes(log.read_bytes().partition(b"\n")[2])

    summary = evaluate(ENV, limit=1, concurrency=1, out=tmp_path, progress=delete_the_first_line)
    assert summary["scored"] == len(lines(tmp_path)) == 3


def test_a_metric_cannot_take_the_place_of_another_field_of_the_summary(run):
    edit(run / "run.json", lambda info: info["metrics"].update(length="reward"))
    with pytest.raises(UsageError, match="'length' is named like a field"):
        social_envs.report(run)
