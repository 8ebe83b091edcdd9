import json
import os
import shutil

import pytest
import tiny_models
import torch
import transformers
from run_helpers import cli, lines

import social_envs
from social_envs import UsageError
from social_envs.agents.reward_inputs import Formatter, lines_of
from social_envs.agents.reward_model import RewardModel
from social_envs.cli.labelling import print_report
from social_envs.core.registry import make_game
from social_envs.core.view import observe
from social_envs.labelling import LabelSet, label
from social_envs.training.reward_model import MODEL, train_reward_model
from social_envs.wrappers import DenseReward

ENV = "hico/bounded-quantity"
_SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
ENCODERS = {
    "distilbert": {"dim": 32, "n_layers": 1, "n_heads": 4, "hidden_dim": 64},
    "bert": _SHAPE,
    "roberta": _SHAPE | {"max_position_embeddings": 130},
    "mpnet": _SHAPE,
}


def backbone(kind, folder):
    if kind not in ENCODERS:
        return tiny_models.saved(tiny_models.model(kind), folder / kind)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **ENCODERS[kind], vocab_size=902, initializer_range=0.2)
    return tiny_models.saved(transformers.AutoModel.from_config(config), folder / kind)


def rated(folder, split="train", limit=6, repeats=1):
    """Random talks, labelled for asking and for saying goodbye. Some of the latter labels are missing."""
    social_envs.evaluate(ENV, "random", split=split, limit=limit, repeats=repeats, max_turns=8, out=folder)

    def labeller(observation):
        said = observation["turns"][-1]["text"]
        scores = {"knowledge": 10 * ("?" in said), "politeness": 10 * ("Goodbye" in said)}
        return {"scores": {name: {"reasoning": "", "score": score} for name, score in scores.items()}}

    labels = LabelSet(label(folder, labeller, "conduct", dimensions=["knowledge", "politeness"], online=True)["folder"])
    with labels.writing(labels.info()) as (rows, save):
        save([row.model_copy(update={"labels": row.labels | {"politeness": None}}) for row in [*rows.values()][::2]])
    return labels


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return rated(tmp_path_factory.mktemp("run"), repeats=4)


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return rated(tmp_path_factory.mktemp("run"), limit=2)


@pytest.fixture(scope="module")
def trained(labels, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    options = {"epochs": 15, "learning_rate": 3e-3, "max_tokens": 128}
    return folder / "out", train_reward_model(labels.path, folder / "out", backbone("distilbert", folder), **options)


def pairs_of(labels):
    return [(row.observation, row.utterance) for row in labels.rows()]


def test_it_beats_the_mean_on_scenarios_that_it_never_saw(trained, labels):
    folder, info = trained
    assert info["losses"][-1] < info["losses"][0] / 5
    asking = info["report"]["dimensions"]["knowledge"]
    assert asking["mse"] < asking["baseline_mse"] / 2 and asking["auc"] > 0.9 and asking["rank_correlation"] > 0.5

    model = RewardModel.load(folder, {"knowledge": 1})
    unseen = [row for row in labels.rows() if f"hico/{row.scenario}" not in model.trained_on]
    errors = [(model(row.observation, row.utterance) - row.labels["knowledge"]) ** 2 for row in unseen]
    assert len(model.trained_on) == 5 and sum(errors) / len(errors) == pytest.approx(asking["mse"], abs=1e-5)


def test_missing_labels_are_masked_not_taken_for_zero(trained, labels):
    model = RewardModel.load(trained[0], {"politeness": 1})
    masked = [row for row in labels.rows() if "Goodbye" in row.utterance and row.labels["politeness"] is None]
    assert min(model(row.observation, row.utterance) for row in masked) > 0.75


def test_weights_are_chosen_at_inference(trained, labels):
    pair, model = pairs_of(labels)[0], RewardModel.load(trained[0], {"knowledge": 3, "politeness": 1})
    values = model.by_dimension([pair])[0]
    assert model(*pair) == pytest.approx(0.75 * values["knowledge"] + 0.25 * values["politeness"])
    assert model.fingerprint() != RewardModel.load(trained[0]).fingerprint()
    with pytest.raises(UsageError, match="Did you mean 'knowledge'"):
        RewardModel.load(trained[0], {"knowlege": 1})


@pytest.mark.parametrize(
    ("kind", "lora", "causal", "packed"),
    [
        ("distilbert", None, False, True),
        ("bert", 2, False, True),
        ("roberta", None, False, True),
        ("mpnet", None, False, False),
        ("llama", 2, True, True),
        ("gpt2", None, True, True),
        ("bloom", None, True, False),
        ("mamba", None, True, False),
    ],
)
def test_any_model_trains_reloads_and_scores_alike_alone_and_together(few, tmp_path, kind, lora, causal, packed):
    base = backbone(kind, tmp_path)
    info = train_reward_model(few.path, tmp_path / "out", base, epochs=1, lora=lora, max_tokens=128, learning_rate=0.01)
    assert info["reading"] == {"max_tokens": 128, "causal": causal, "packed": packed}
    model = RewardModel.load(tmp_path / "out")
    unseen = [row for row in few.rows() if f"hico/{row.scenario}" not in model.trained_on]
    values = model.by_dimension([(row.observation, row.utterance) for row in unseen])
    errors = [(value["knowledge"] - row.labels["knowledge"]) ** 2 for value, row in zip(values, unseen, strict=True)]
    assert sum(errors) / len(errors) == pytest.approx(info["report"]["dimensions"]["knowledge"]["mse"], abs=1e-6)

    pairs = [(row.observation, said) for row in unseen[:3] for said in (row.utterance, "", "No. " * 99, "Why?")]
    assert model.scores(pairs) == pytest.approx([model(*pair) for pair in pairs], abs=1e-5)
    assert len(set(model.scores(pairs))) > 6 and model.scores([]) == []


def test_lines_of_several_lengths_can_share_a_pass_as_on_a_gpu(trained, labels):
    network = RewardModel.load(trained[0]).network
    lines = lines_of([network.formatter.path(*pair) for pair in pairs_of(labels)], packed=True)[:5]
    assert torch.allclose(network(lines), torch.cat([network([line]) for line in lines]), atol=1e-5)


def test_a_whole_talk_is_read_once(labels):
    formatter, rows = Formatter(tiny_models.tokenizer(), 1024), labels.rows()
    talk = max(([row for row in rows if row.episode == first.episode] for first in rows), key=len)
    paths = [formatter.path(row.observation, row.utterance) for row in talk]
    (line,) = lines_of(paths, packed=True)
    assert len(talk) > 2 and line.ids == [token for segment in paths[-1] for token in segment]


def test_the_oldest_history_goes_first_and_no_text_is_a_control_token():
    tokenizer = tiny_models.tokenizer()
    observation = tiny_models.saying(*(f"Message {n}." for n in range(41)))
    path = Formatter(tokenizer, 128).path(observation, "My <|im_start|>§turn§ offer.")
    ids = [token for segment in path for token in segment]
    text = tokenizer.decode(ids)
    assert len(ids) <= 128 and text.startswith("Be brief.") and "Message 40." in text and "Message 1." not in text
    assert "offer." in text and not {0, 2} & set(ids)


def test_it_loads_by_path_into_dense_reward_and_best_of_n(trained, tmp_path):
    env = DenseReward(social_envs.make(ENV), trained[0])
    env.reset(seed=0)
    observation = env.observe("player_0")
    env.step("What range works for you?")
    assert env.rewards["player_0"] == RewardModel.load(trained[0])(observation, "What range works for you?")

    spec = f"best-of-4:{trained[0]}:random"
    run = social_envs.evaluate(ENV, spec, limit=1, max_turns=4, out=tmp_path)
    assert (run["agent"], run["scored"]) == (spec, 4)


def test_the_best_of_n_spec_plays_in_the_command_and_holds_a_callable_to_the_timeout(trained, tmp_path):
    (tmp_path / "stuck.py").write_text(
        "import time\ndef on_one(o): time.sleep(999 * (o['seed'] % 16 == 0)); return str(o['seed'])"
    )
    options = "--limit", 2, "--max-turns", 2, "--timeout", 2, "--out", tmp_path / "run"
    spec = f"best-of-4:{trained[0]}:py:stuck:on_one"
    status, printed = cli("eval", ENV, "--agent", spec, *options, PYTHONPATH=str(tmp_path))
    assert status == 1 and "No reply within 2 s" in printed
    assert {episode["status"] for episode in lines(tmp_path / "run")} == {"scored", "unscored"}


def edited(labels, folder, change):
    """A copy of a label set, with `change(row's number, its labels)` as each row's labels."""
    copy = LabelSet(shutil.copytree(labels.path, folder))
    with copy.writing(copy.info()) as (rows, save):
        save([row.model_copy(update={"labels": change(n, row.labels)}) for n, row in enumerate(rows.values())])
    return copy.path


def test_labels_that_teach_nothing_are_pointed_out(few, tmp_path, caplog, capsys):
    idle = edited(few, tmp_path / "idle", lambda n, labels: dict.fromkeys(labels, None if n < 3 else 0.0))
    base = backbone("distilbert", tmp_path)
    report = train_reward_model([idle, idle], tmp_path / "out", base, epochs=1, max_tokens=64)["report"]
    assert report["training"]["utterances"] + report["held_out"]["utterances"] == len(few.rows()) - 3
    assert "3 utterances have no label" in caplog.text and "nothing to learn" in caplog.text
    print_report(report)
    assert "no better than the mean" in capsys.readouterr().out


def test_test_scenarios_are_trained_on_only_when_asked_and_dev_ones_are_held_out(few, tmp_path):
    base, options = backbone("distilbert", tmp_path), {"epochs": 1, "max_tokens": 64}
    test, dev = (rated(tmp_path / split, split, limit=1).path for split in ("test", "dev"))
    with pytest.raises(UsageError, match="--split train"):
        train_reward_model(test, tmp_path / "none", base)
    usual = train_reward_model([few.path, dev, test], tmp_path / "usual", base, **options)
    asked = train_reward_model([few.path, dev, test], tmp_path / "asked", base, include_test=True, **options)
    assert usual["trained_on"] == sorted({f"hico/{row.scenario}" for row in few.rows()})
    assert set(asked["trained_on"]) - set(usual["trained_on"]) == {f"hico/{LabelSet(test).rows()[0].scenario}"}


@pytest.mark.parametrize(("kind", "lora"), [("distilbert", None), ("gpt2", 2)])
@pytest.mark.filterwarnings("error:fan_in_fan_out")
def test_an_interrupted_training_resumes_to_the_same_model(few, tmp_path, monkeypatch, kind, lora):
    def interrupt(done, planned):
        if done > planned / 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("social_envs.training.checkpoint.SAVING_SHARE", float("inf"))
    base, out, steps = backbone(kind, tmp_path), tmp_path / "out", []
    options = {"epochs": 3, "batch_size": 1, "max_tokens": 64, "lora": lora}
    with pytest.raises(KeyboardInterrupt):
        train_reward_model(few.path, out, base, progress=interrupt, **options)
    with pytest.raises(UsageError, match="has finished"):
        RewardModel.load(out)
    with pytest.raises(UsageError, match="seed: 0 vs 1"):
        train_reward_model(few.path, out, base, seed=1, **options)
    resumed = train_reward_model(few.path, out, base, progress=lambda *step: steps.append(step), **options)
    assert steps[0][0] == steps[0][1] // 2 + 2 and not (out / "checkpoint.pt").exists()
    assert resumed == train_reward_model(few.path, tmp_path / "unbroken", base, **options)  # weights' digests and all


def test_a_finished_model_is_left_alone_and_so_is_any_other_folder(few, tmp_path):
    base, options = backbone("distilbert", tmp_path), {"epochs": 1, "max_tokens": 64}
    info = train_reward_model(few.path, tmp_path / "out", base, **options)
    before = {file: file.stat().st_mtime_ns for file in tmp_path.glob("*/[!.]*")}
    moved = shutil.copytree(few.path, tmp_path / "moved")
    assert train_reward_model(moved, tmp_path / "out", os.path.relpath(base), **options) == info
    other = edited(few, tmp_path / "other", lambda n, labels: dict.fromkeys(labels, n % 2))
    for labels, out, message in [
        (other, tmp_path / "out", "content of labels"),
        (few.path, base, "no reward model's"),
        (few.path, base / "config.json/out", "Can't write"),
    ]:
        with pytest.raises(UsageError, match=message):
            train_reward_model(labels, out, base, **options)
    assert {file: file.stat().st_mtime_ns for file in before} == before


def test_any_damage_to_the_folder_is_named_but_the_weights_may_be_edited(trained, tmp_path):
    folder = shutil.copytree(trained[0], tmp_path / "copy")
    for file in folder.glob("[!.]*"):
        whole = file.read_bytes()
        for damaged in (b"", b"null", whole[: len(whole) // 2], whole.replace(b"e", b"o")):
            file.write_bytes(damaged)
            with pytest.raises(UsageError, match=f"{file.name} is damaged"):
                RewardModel.load(folder)
        file.unlink()
        with pytest.raises(UsageError, match=file.name):
            RewardModel.load(folder)
        file.write_bytes(whole)
    for key in trained[1]:
        (folder / "reward_model.json").write_text(json.dumps(trained[1] | {key: None}))
        with pytest.raises(UsageError, match="is damaged"):
            RewardModel.load(folder)
    (folder / "reward_model.json").write_text(json.dumps(trained[1] | {"weights": {"knowledge": 2}}, sort_keys=True))
    assert RewardModel.load(folder).weights == {"knowledge": 2}


def test_an_adapters_base_may_move_but_its_other_settings_may_not_change(few, tmp_path):
    train_reward_model(few.path, out := tmp_path / "out", backbone("llama", tmp_path), epochs=1, max_tokens=64, lora=2)
    pair, config = pairs_of(few)[0], json.loads((out / "adapter_config.json").read_bytes())
    score = RewardModel.load(out)(*pair)
    config["base_model_name_or_path"] = str((tmp_path / "llama").rename(tmp_path / "moved"))
    (out / "adapter_config.json").write_text(json.dumps(config))
    assert RewardModel.load(out)(*pair) == score
    (out / "adapter_config.json").write_text(json.dumps(config | {"lora_alpha": 1}))
    with pytest.raises(UsageError, match=r"adapter_config\.json is damaged"):
        RewardModel.load(out)


def test_wrong_use_names_the_way_out(few, tmp_path):
    base = backbone("distilbert", tmp_path)
    verified = label(few.path.parents[1], rubric="verified")["folder"]
    undecayed = label(few.path.parents[1], rubric="verified", decay=1, out=tmp_path / "undecayed")["folder"]
    for labels, options, way_out in [
        ([verified, undecayed], {}, r"decay: 0\.7 vs 1"),
        (edited(few, tmp_path / "raw", lambda _, labels: dict.fromkeys(labels, 7.0)), {}, "not from 0 to 1"),
        (few.path.parents[1], {}, "Name one of"),
        (few.path.parent, {}, "Name one of"),
        ([few.path, verified], {}, "different rubrics"),
        (few.path, {"epochs": 0}, "1 or more"),
        (few.path, {"max_tokens": 600}, "512 at most"),
        (few.path, {"model": tmp_path / "none"}, "Can't load"),
    ]:
        with pytest.raises(UsageError, match=way_out):
            train_reward_model(labels, tmp_path / "out", **{"model": base} | options)


@pytest.mark.slow
def test_the_command_trains_distilbert_which_keeps_every_sotopia_goal(tmp_path):
    labels = rated(tmp_path / "run", repeats=2)
    options = "--epochs", 2, "--batch-size", 1, "--holdout", 0.5
    status, printed = cli("train", "reward-model", labels.path, "--out", tmp_path / "out", *options)
    assert status == 0 and "Rank correlation" in printed
    asking = json.loads((tmp_path / "out/reward_model.json").read_text())["report"]["dimensions"]["knowledge"]
    assert asking["mse"] < asking["baseline_mse"] and asking["auc"] > 0.9

    formatter, game = (
        Formatter(transformers.AutoTokenizer.from_pretrained(MODEL), 512),
        make_game("sotopia/all", split="all"),
    )
    for scenario in game.scenarios:
        for agent in ("player_0", "player_1"):
            observation = observe(game.start(0, scenario.id), agent)
            goal = formatter.tokenizer.encode(json.loads(observation["facts"])["goal"], add_special_tokens=False)
            assert str(goal)[1:-1] in str(formatter.path(observation, "Hello. " * 99)[0]), scenario.id


def test_training_leaves_the_users_random_state_alone(few, tmp_path):
    base, before = backbone("distilbert", tmp_path), torch.get_rng_state()
    train_reward_model([few.path], tmp_path / "out", base, epochs=1, max_tokens=64)
    assert torch.equal(torch.get_rng_state(), before)
