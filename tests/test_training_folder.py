"""Stopping, resuming, training further, and several processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import tiny_models as tiny
import torch
from run_helpers import finish, start, wait_until, words
from training_helpers import ENV, Step, assert_same, by_length, flags, info, model_folder, rows, state, train

import social_envs
from social_envs import UsageError
from social_envs.agents.fingerprints import fingerprint

TESTS = Path(__file__).parent
CREDIT = "py:training_helpers:by_length"
LONGER = {"credit": CREDIT, "dialogues": 32, "decay": True}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    train("pacpo", folder := tmp_path_factory.mktemp("finished"), **LONGER)
    return folder


def untimed(folder):
    return [{name: value for name, value in row.items() if "seconds" not in name} for row in rows(folder)]


def stopping_at(dialogues):
    def progress(done, total):
        if done >= dialogues:
            raise KeyboardInterrupt(done)

    return progress


def test_a_killed_process_resumes_to_the_same_state(tmp_path, finished, caplog):
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    process = start("train", "pacpo", ENV, "--out", tmp_path, *flags(**LONGER), PYTHONPATH=str(TESTS), **threads)
    metrics = tmp_path / "metrics.jsonl"
    wait_until(lambda: process.poll() is not None or (metrics.exists() and metrics.read_bytes().count(b"\n") > 2))
    process.kill()
    status, printed = finish(process)
    assert status < 0 and info(tmp_path)["result"] is None, printed
    with metrics.open("a") as file:
        file.write('{"step": 3, "dial')
    assert "of 32 dialogues" in words(social_envs.report(tmp_path))
    assert social_envs.agents.load(f"hf:{tmp_path}", max_tokens=2)(tiny.opening(0)).token_ids

    train("pacpo", tmp_path, **LONGER)
    assert "Resuming" in caplog.text
    assert_same(finished, tmp_path)
    assert untimed(tmp_path) == untimed(finished)


def test_ctrl_c_says_that_the_run_resumes_also_where_the_system_encoding_is_ascii(tmp_path):
    config, out = tmp_path / "run.toml", tmp_path / "out"
    config.write_text('[partner_options.extra]\nuser = "Zoë 你好 🙂"', encoding="utf-8")
    options = flags(dialogues=10**6, config=config)
    process = start("train", "ppo", ENV, "--out", out, *options, LC_ALL="C", PYTHONUTF8="0")
    wait_until(lambda: process.poll() is not None or (out / "checkpoint.pt").exists())
    process.send_signal(signal.SIGINT)
    status, printed = finish(process)
    assert status == 130 and "same command resumes" in printed and "Traceback" not in printed, printed
    with pytest.raises(KeyboardInterrupt, match=r"^[1-9]"):
        train("ppo", out, dialogues=10**6, config=config, progress=stopping_at(0))


def test_a_finished_run_is_left_alone_and_other_settings_are_refused(finished):
    before = {file: file.read_bytes() for file in finished.iterdir()}
    assert train("pacpo", finished, **LONGER, pass_tokens=7)["dialogues"] == 32
    with pytest.raises(UsageError, match=r"lr: 0\.01 vs 0\.02"):
        train("pacpo", finished, **LONGER, lr=0.02)
    with pytest.raises(UsageError, match="the content of model"):
        train("pacpo", finished, **LONGER, model=model_folder("gpt2"))
    with pytest.raises(UsageError, match="no training run's"):
        train("pacpo", model_folder())
    assert {file: file.read_bytes() for file in finished.iterdir()} == before


def test_a_partner_function_with_another_player_in_it_is_refused(tmp_path):
    def partner(spec):
        player = social_envs.agents.load(spec)
        return lambda observation: player(observation)

    assert fingerprint(partner("blind")) == fingerprint(partner("blind"))
    train("ppo", tmp_path, partner=partner("blind"), dialogues=4)
    with pytest.raises(UsageError, match="the content of partner"):
        train("ppo", tmp_path, partner=partner("parrot"), dialogues=4)


def test_another_path_to_the_same_model_resumes_and_another_model_at_that_path_does_not(tmp_path):
    model, out = shutil.copytree(model_folder(), tmp_path / "model"), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        train("ppo", out, model=model, partner=f"hf:{model}", progress=stopping_at(4), max_turns=0)
    relative = {"model": os.path.relpath(model), "partner": f"hf:{os.path.relpath(model)}", "max_turns": 0}
    assert train("ppo", out, **relative)["dialogues"] == 8
    assert json.loads((out / "adapter_config.json").read_bytes())["base_model_name_or_path"] == str(model.resolve())
    (model / "chat_template.jinja").write_text(tiny.CHATML + " ")
    with pytest.raises(UsageError, match="the content of model"):
        train("ppo", out, **relative)


def test_a_damaged_or_foreign_checkpoint_is_named(tmp_path, finished):
    with pytest.raises(KeyboardInterrupt):
        train("ppo", tmp_path, progress=stopping_at(4))
    whole = (tmp_path / "checkpoint.pt").read_bytes()
    weight = next(iter(state(tmp_path)["weights"].values())).numpy().tobytes()
    for damaged, message in [
        (whole[:999], "is damaged"),
        (whole.replace(weight, weight[::-1]), "is damaged"),
        ((finished / "checkpoint.pt").read_bytes(), "is of a run with other settings"),
    ]:
        (tmp_path / "checkpoint.pt").write_bytes(damaged)
        with pytest.raises(UsageError, match=rf"checkpoint\.pt {message}"):
            train("ppo", tmp_path)


@pytest.mark.parametrize("key", ["format", "settings", "inputs", "result"])
def test_an_edited_training_json_is_refused_and_the_model_kept(tmp_path, finished, key):
    folder = shutil.copytree(finished, tmp_path / "copy")
    for value in (None, [], {}, "x", {"method": 3}):
        (folder / "training.json").write_text(json.dumps(info(finished) | {key: value}))
        with pytest.raises(UsageError, match=r"training\.json"):
            train("pacpo", folder, **LONGER)
    assert_same(folder, finished)


def test_a_full_disk_or_gpu_names_the_way_out_and_the_run_resumes(tmp_path, monkeypatch):
    def failing(error):
        def fail(*_, **__):
            raise error

        return fail

    with pytest.raises(KeyboardInterrupt):
        train("ppo", tmp_path, progress=stopping_at(4))
    for target, error, way_out in [
        ("torch.save", RuntimeError("file write failed"), "Make room"),
        ("torch.Tensor.backward", torch.cuda.OutOfMemoryError(), "lower --pass-tokens"),
    ]:
        with monkeypatch.context() as patch, pytest.raises(UsageError, match=way_out):
            patch.setattr(target, failing(error))
            train("ppo", tmp_path)
    assert train("ppo", tmp_path, recompute=True, pass_tokens=1)["scored"] == 8


@pytest.mark.parametrize("rank", [2, 0])
def test_a_run_stopped_in_after_and_beyond_its_warm_up_and_then_moved_ends_the_same(tmp_path, rank):
    options = {"warm_up": 20, "credit": by_length, "rank": rank, "max_turns": 6, "max_tokens": 2}
    train("ppo", tmp_path / "unbroken", **options)
    for dialogues in (16, 20, 24):
        with pytest.raises(KeyboardInterrupt):
            train("ppo", tmp_path / "broken", progress=stopping_at(dialogues), **options)
    moved = shutil.move(tmp_path / "broken", tmp_path / "moved")
    with pytest.raises(UsageError, match="warm_up: 20 vs 4"):
        train("ppo", moved, **options | {"warm_up": 4})
    assert train("ppo", moved, **options) == train("ppo", moved, **options)
    assert_same(tmp_path / "unbroken", moved)


def test_sft_whose_last_batch_is_empty_keeps_its_talks_and_finishes_after_a_late_stop(tmp_path):
    scripted, late = social_envs.agents.load("scripted"), []

    def progress(done, total):
        late[:] = [True] * (done >= 4)
        stopping_at(8)(done, total)

    options = {"teacher": lambda observation: "" if late else scripted(observation), "max_turns": 20}
    with pytest.raises(KeyboardInterrupt):
        train("sft", tmp_path, progress=progress, **options)
    result = train("sft", tmp_path, **options)
    assert (result["scored"], result["teacher_failures"], result["skipped_updates"]) == (4, 4, 1)
    assert len(rows(tmp_path, "last_batch.jsonl")) == 4


def test_training_an_adapter_further_changes_it_alone_and_measures_divergence_from_it(tmp_path, finished):
    step = Step(model=finished).play()
    assert all(own.tokens["reference_logp"] == pytest.approx(own.tokens["old_logp"], abs=1e-5) for own in step.batch)
    with step.learner.model.disable_adapter():
        assert step.learner.read_in_order(step.outputs[:1]).logp.tolist() != pytest.approx(
            step.batch[0].tokens["old_logp"], abs=0.01
        )
    base = step.learner.base.engine.model
    before = {name: weight.clone() for name, weight in base.state_dict().items()}
    train("ppo", tmp_path, model=finished, credit=by_length, dialogues=4)
    earlier, later = state(finished)["weights"], state(tmp_path)["weights"]
    assert earlier.keys() == later.keys() and not any(torch.equal(earlier[name], later[name]) for name in earlier)
    torch.testing.assert_close(dict(base.state_dict()), before, rtol=0, atol=0)
    with pytest.raises(UsageError, match="is an adapter"):
        train("ppo", tmp_path / "whole", model=finished, rank=0)


def test_an_adapter_with_nothing_to_train_is_an_error(tmp_path, finished):
    config = shutil.copytree(finished, tmp_path / "adapter") / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"target_modules": ["no_such_layer"]}))
    with pytest.raises(UsageError, match="no_such_layer"):
        train("ppo", tmp_path / "out", model=config.parent)


def test_the_saved_agent_is_the_one_that_was_trained(finished):
    learner = Step().learner
    learner.model.load_state_dict(state(finished)["weights"], strict=False)
    tiny.assert_true_to_a_forward_pass(learner.model, social_envs.agents.load(f"hf:{finished}")(tiny.opening(0)))


def test_a_tokenizer_with_several_templates_is_saved_again_and_again(tmp_path, monkeypatch):
    monkeypatch.setattr("social_envs.training.checkpoint.SAVING_SHARE", float("inf"))
    model = shutil.copytree(model_folder(), tmp_path / "model")
    tiny.tokenizer({"default": tiny.CHATML, "tool_use": tiny.CHATML}).save_pretrained(model)
    train("ppo", tmp_path / "out", model=model)
    assert list((tmp_path / "out").rglob("tool_use.jinja"))


@pytest.mark.slow
def test_two_processes_give_the_result_of_one(tmp_path, monkeypatch):
    options = {"credit": CREDIT, "dialogues": 20, "batch": 12, "minibatch": 5, "lr": 1e-3}  # shares that aren't even
    options |= {"dev_every": 20, "dev_limit": 1}
    train("pacpo", tmp_path / "one", **options)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    for name, value in {"PYTHONPATH": TESTS, "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": 1}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_nameindex()[0][1])  # loopback
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", "--main_process_ip=127.0.0.1"]
    command = ["-m", "social_envs", "train", "pacpo", ENV, "--out", tmp_path / "two", *flags(**options)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    status, printed = finish(
        subprocess.Popen([sys.executable, *launch, f"--main_process_port={port}", *command], **pipes)
    )
    assert status == 0 and printed.count("Agent: hf:") == 1, printed
    torch.testing.assert_close(state(tmp_path / "two"), state(tmp_path / "one"), atol=5e-5, rtol=1e-2)
    assert [row.get("scored") for row in rows(tmp_path / "two")] == [None, 12, 8]
