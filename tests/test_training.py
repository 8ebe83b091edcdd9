"""Short runs of every method, partner, judge and game."""

import itertools
import json

import mock_server
import pytest
import tiny_models as tiny
from run_helpers import KEY, saved_text, words
from stand_in_judge import indifferent_judge
from training_helpers import ENV, Step, assert_same, by_length, has_learnt, info, model_folder, rows, state, train

import social_envs
from social_envs import PolicyError, UsageError
from social_envs.credit import ABLATIONS
from social_envs.hico.game import HicoGame
from social_envs.training.lineup import Lineup

JUDGING = "violations"  # in a judge's requests only


@pytest.fixture
def graded(monkeypatch):
    """A random model never makes a deal, so here the reward tells its talks apart."""
    score = HicoGame.score

    def by_letters(game, state, verdict=None):
        return score(game, state, verdict) | {"reward": sum(len(turn.text) for turn in state.turns) % 17 / 17}

    monkeypatch.setattr(HicoGame, "score", by_letters)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A run folder with scenarios of every split."""
    social_envs.evaluate(ENV, split="all", out=(folder := tmp_path_factory.mktemp("played")))
    return folder


@pytest.fixture(scope="module")
def reward_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reward")
    social_envs.evaluate(ENV, split="dev", limit=2, out=folder / "run")
    labels = social_envs.label(folder / "run", rubric="verified", probe="scripted")["folder"]
    social_envs.train_reward_model(labels, folder / "model", str(tiny.saved(tiny.model(), folder / "start")), epochs=1)
    return folder / "model"


def names(split):
    return {f"hico/{scenario.id}" for scenario in social_envs.scenarios(ENV, split)}


@pytest.mark.parametrize("method", ["sft", "ppo", "pacpo", "grpo", "dr-grpo", "gigpo", "graphgpo"])
def test_each_method_changes_the_adapter_and_writes_its_figures(tmp_path, graded, method):
    result = train(method, tmp_path, max_turns=20 if method == "sft" else 2)
    assert (result["dialogues"], result["scored"], result["skipped_updates"]) == (8, 8, 0)
    assert has_learnt(tmp_path) and [row["dialogues"] for row in rows(tmp_path)] == [0, 4, 8]
    assert all(row["first_ratio_change"] < 1e-5 for row in rows(tmp_path)[1:])
    assert state(tmp_path)["critic"]["weight"].any() == (method in ("ppo", "pacpo"))
    assert f"{method} on {ENV}" in words(tmp_path / "report.html")


@pytest.fixture
def probes_often_right(monkeypatch):
    monkeypatch.setattr(HicoGame, "record_failures", lambda _, task, text: ["no"] * ((len(text) + task.world) % 2))


def test_pacpo_without_its_weights_gives_the_very_weights_of_ppo(tmp_path, graded, probes_often_right):
    train("ppo", tmp_path / "ppo")
    train("pacpo", tmp_path / "off", alpha=0, beta=0)
    assert_same(tmp_path / "ppo", tmp_path / "off")
    train("pacpo", tmp_path / "on")
    with pytest.raises(AssertionError):
        assert_same(tmp_path / "ppo", tmp_path / "on")


@pytest.mark.parametrize("ablation", [None, *ABLATIONS])
def test_each_talk_is_compared_with_the_one_that_its_ablation_names(probes_often_right, ablation):
    group = Step("pacpo", ablation=ablation, max_turns=6).play().group
    assert [dialogue.episode["world"] for dialogue in group] == [0, 1, 0, 1]
    assert len({(dialogue.episode["scenario"], dialogue.episode["role"]) for dialogue in group}) == 1
    for own, other in zip(group, [2, 3, 0, 1] if ablation == "same-world" else [1, 0, 3, 2], strict=True):
        world, contrasts = own.episode["world"], []
        for mine, theirs, turn in zip(own.probes, group[other].probes, own.turn_credits, strict=True):
            assert turn.gate == (ablation == "no-gate" or (mine.probe.known and theirs.probe.known))
            assert turn.potential == pytest.approx(0.25 * mine.probe.right[world] + 0.1 * turn.contrast)
            contrasts.append(turn.gate * (mine.probe.right[world] - theirs.probe.right[world]))
        order = sorted if ablation == "shuffled" else list
        assert order(turn.contrast for turn in own.turn_credits) == order(contrasts)


@pytest.mark.parametrize("ablation", ABLATIONS)
def test_each_ablation_trains_and_its_credits_add_up_to_the_reward(tmp_path, graded, probes_often_right, ablation):
    train("pacpo", tmp_path, ablation=ablation, dialogues=4)
    for talk in rows(tmp_path, "last_batch.jsonl"):
        assert sum(output["credit"] for output in talk["outputs"]) == pytest.approx(talk["outcome"]["reward"])
    assert has_learnt(tmp_path)


def test_a_model_as_the_gate_decides_when_it_opens_and_its_failure_leaves_the_dialogue_unscored(tmp_path, server):
    def gates(answer):
        server.behave(then=mock_server.completion(answer))
        options = {"gate": server.spec, "attempts": 1, "dialogues": 8, "batch": 8, "group": 2, "max_turns": 3}
        result = train("pacpo", out := tmp_path / str(len(answer)), partner=lambda _: "Hello.", **options)
        return result["unscored"], [talk["outputs"][0]["gate"] for talk in rows(out, "last_batch.jsonl")]

    # Whoever holds the condition knows it, and needs no gate. So that is asked for the seekers alone.
    _, shut = gates('{"turn": null}')
    assert 0 < (seekers := shut.count(False)) < 8
    assert gates("No idea.") == (seekers, [True] * (8 - seekers))

    def told(observation):
        return json.dumps({"turn": next(asked) % 2})  # a turn that isn't the partner's is asked again

    asked = itertools.count()
    train("pacpo", tmp_path / "open", gate=told, dialogues=8, batch=8, group=2, max_turns=3)
    assert rows(tmp_path / "open")[1]["gate_open"] == 1


def test_a_group_of_grpo_shares_its_task():
    episodes = [dialogue.episode for dialogue in Step("grpo", resample=True).play().group]
    assert len({json.dumps([episode["task"], episode["role"]]) for episode in episodes}) == 1


@pytest.mark.parametrize("method", ["ppo", "grpo", "gigpo", "graphgpo"])
def test_equal_rewards_change_nothing_and_are_counted(tmp_path, monkeypatch, method):
    monkeypatch.setattr(HicoGame, "rewards", lambda *_: {"player_0": 0.0, "player_1": 0.0})
    assert train(method, tmp_path, kl=0)["flat_groups"] == 2
    assert [row["loss"] for row in rows(tmp_path)[1:]] == [0, 0]
    assert not any(weight.any() for name, weight in state(tmp_path)["weights"].items() if "lora_B" in name)


@pytest.mark.parametrize(("partner", "follows"), [("base", False), ("self", True)])
def test_the_base_as_partner_stays_frozen_and_self_play_follows_the_learner(partner, follows):
    step, seen = Step(partner=partner), tiny.opening(0)
    before = step.source.table.partner(seen)
    assert before.logprobs == pytest.approx(step.learner.policy(seen).logprobs, abs=1e-4)
    assert (step.move().source.table.partner(seen).logprobs != pytest.approx(before.logprobs, abs=1e-4)) == follows


@pytest.mark.parametrize("partner", ["base", "self"])
def test_a_model_as_partner_trains_and_plays_the_dev_split(tmp_path, partner):
    result = train("grpo", tmp_path, partner=partner, credit=by_length, dialogues=4, dev_every=4, dev_limit=1)
    assert has_learnt(tmp_path) and [(dev["dialogues"], dev["scored"]) for dev in result["dev"]] == [(0, 4), (4, 4)]


def test_an_endpoint_is_partner_and_judge_and_its_key_is_saved_nowhere(tmp_path, server, monkeypatch):
    monkeypatch.setenv("OUR_KEY", KEY)
    (config := tmp_path / "run.toml").write_text(f'partner = "{server.spec}#OUR_KEY"\njudge = "{server.spec}#OUR_KEY"')
    server.behave(first=[mock_server.error(500, "No such key: $KEY")])
    result = train("ppo", tmp_path / "out", config=config, attempts=1, dialogues=4, dev_every=4, dev_limit=1)
    assert result["scored"] == 4 and result["dev"][0]["unscored"] == 1
    assert {turn["text"] for turn in rows(tmp_path / "out", "last_batch.jsonl")[0]["turns"]} >= {"OK."}
    assert "No such key" in saved_text(tmp_path / "out" / "dev")
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "out").rglob("*.*"))


@pytest.mark.parametrize("spec", ["openai:m@http://me:{key}@127.0.0.1:{port}/v1", "openai:m@{url}#{key}"])
def test_a_key_pasted_into_a_spec_is_refused_even_if_the_spec_is_not_used(tmp_path, server, played, spec):
    with pytest.raises(UsageError) as refusal:
        train("sft", tmp_path / "out", episodes=played, judge=spec.format(key="sk-1", url=server.url, port=server.port))
    assert "sk-1" not in str(refusal.value) and not (tmp_path / "out").exists()


def test_dialogues_that_the_judge_fails_on_are_out_of_the_baseline_and_counted(tmp_path, server, graded, caplog):
    server.behave(then=mock_server.error(500), when=JUDGING, after=3)
    result = train("grpo", tmp_path, judge=server.spec, attempts=1, max_turns=4)
    assert (result["scored"], result["unscored"], result["skipped_updates"]) == (3, 5, 1)
    assert "Step 2 has no scored dialogue" in caplog.text
    credits = [talk["outputs"][0]["credit"] for talk in rows(tmp_path, "last_batch.jsonl")]
    assert len(credits) == 3 and any(credits) and sum(credits) == pytest.approx(0, abs=1e-9)
    assert {moments["step"].item() for moments in state(tmp_path)["adam"].values()} == {2}  # the first batch's


def test_a_group_with_one_scored_dialogue_has_no_advantage_and_is_counted(tmp_path, server, graded):
    server.behave(then=mock_server.error(500), when=JUDGING, after=1)
    result = train("gigpo", tmp_path, judge=server.spec, attempts=1, dialogues=4, kl=0)
    assert (result["scored"], result["flat_groups"], rows(tmp_path)[1]["loss"]) == (1, 1, 0)


def test_a_run_stops_while_its_judge_is_down_and_resumes_as_if_it_had_not_been(tmp_path, server, graded):
    options = {"judge": server.spec, "attempts": 1, "dialogues": 16}
    train("ppo", tmp_path / "unbroken", **options)
    server.behave(then=mock_server.error(500), when=JUDGING, after=4)
    with pytest.raises(PolicyError, match="same command resumes"):
        train("ppo", tmp_path / "broken", **options)
    server.behave()
    assert train("ppo", tmp_path / "broken", **options)["unscored"] == 0
    assert_same(tmp_path / "unbroken", tmp_path / "broken")


def test_replies_are_read_as_in_the_environment_and_the_partners_thoughts_stay_out_of_the_context():
    def partner(observation):
        two = '{"kind": "decline"} or {"kind": "agreement", "terms": {"quantity": 5}}'
        return "<think>My secret.</think>Hello." if observation["phase"] == "talk" else two

    step, env = Step(max_tokens=2), social_envs.make(ENV, max_turns=4)
    step.source = Lineup(step.settings, {"partner": partner}).source(step.learner)
    for dialogue in step.play().group:
        episode, outputs = dialogue.episode, iter(dialogue.outputs)
        env.reset(options={"scenario": episode["scenario"], "world": episode["world"]})
        while not env.terminations[agent := env.agent_selection]:
            env.step(next(outputs) if agent == f"player_{episode['role']}" else partner(env.observe(agent)))
        assert env.infos[agent]["outcome"] == episode["outcome"]
        context = step.learner.base.tokenizer.decode(dialogue.outputs[-1].prompt_ids)
        assert "Hello." in context and "secret" not in context
    assert any(output.finish_reason == "length" for outputs in step.outputs for output in outputs)


def test_talks_that_outgrow_the_context_are_unscored_and_the_way_out_is_named(tmp_path):
    with pytest.raises(PolicyError, match="Lower max_turns"):
        train("ppo", tmp_path, partner=lambda _: "¿" * 4000, max_turns=3)


def test_a_users_credit_function_is_named_by_a_spec(tmp_path):
    train("grpo", tmp_path, credit="py:training_helpers:by_length", dialogues=4, group=1)
    assert has_learnt(tmp_path)


@pytest.mark.parametrize("answer", [None, [1.0] * 4, [[1.0]] * 4, [[1.0, float("nan")]] * 4])
def test_a_credit_function_that_gives_something_else_is_refused(tmp_path, answer):
    with pytest.raises(UsageError, match="one finite number for each"):
        train("grpo", tmp_path, credit=lambda group: answer)


def test_sft_from_a_run_folder_takes_only_the_split_in_training(tmp_path, played):
    train("sft", tmp_path / "default", episodes=played, dialogues=64, batch=64, minibatch=64)
    taken = {f"hico/{talk['scenario']}" for talk in rows(tmp_path / "default", "last_batch.jsonl")}
    assert taken == names("train") == set(info(tmp_path / "default")["trained_on"])
    train("sft", tmp_path / "asked", episodes=played, split="test")
    assert set(info(tmp_path / "asked")["trained_on"]) == names("test")


@pytest.mark.parametrize(
    ("run", "message"),
    [({"split": "test"}, "on the split in training"), ({"agent": "silent"}, "a success"), ({"reveal": True}, "cards")],
)
def test_sft_refuses_a_run_that_it_should_not_imitate(tmp_path, run, message):
    social_envs.evaluate(ENV, limit=1, out=tmp_path / "run", **{"split": "train"} | run)
    with pytest.raises(UsageError, match=message):
        train("sft", tmp_path / "out", episodes=tmp_path / "run")


def test_a_teacher_who_never_succeeds_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="anything to train on"):
        train("sft", tmp_path, teacher="silent")
    assert train("sft", tmp_path, max_turns=20)["scored"] == 8  # the folder had nothing to lose


def test_a_reward_model_pays_for_each_message_in_ppo(tmp_path, reward_model):
    train("ppo", tmp_path, reward_model=reward_model, dialogues=4, max_tokens=60)
    for talk in (talks := rows(tmp_path, "last_batch.jsonl")):
        message, record = talk["outputs"]
        assert (0 < message["credit"] < 1) == bool(talk["turns"][message["turn"]]["text"])  # silence earns nothing
        assert record["credit"] == talk["outcome"]["reward"]
    assert any(talk["outputs"][0]["credit"] for talk in talks)
    assert set(info(tmp_path)["trained_on"]) - names("train") < names("dev")  # the reward model has seen one
    assert set(info(tmp_path)["trained_on"]) > names("train")


def test_sotopia_rl_clones_and_then_trains_single_turns_on_the_reward_model(tmp_path, reward_model):
    social_envs.evaluate(ENV, split="train", limit=1, out=tmp_path / "run")
    options = {"episodes": tmp_path / "run", "reward_model": reward_model, "warm_up": 4, "group": 4, "max_tokens": 60}
    result = train("sotopia-rl", out := tmp_path / "out", **options)
    assert (result["warm_up"]["scored"], result["scored"], result["flat_groups"]) == (4, 8, 0)
    assert all(row["outputs"] == 1 and 0 < row["return"] < 1 and row["gradient_norm"] for row in rows(out)[1:])
    assert len(names("train").intersection(info(out)["trained_on"])) == 1
    assert "Reward in training" in (page := words(out / "report.html")) and "8 of 8 replies" in page


@pytest.mark.parametrize("id", ["casino/negotiation", "multiwoz/recommendation"])
def test_the_other_paired_games_train_by_sft_and_then_pacpo(tmp_path, id):
    result = train("pacpo", tmp_path, id, warm_up=4, dialogues=2, batch=2, group=2, max_turns=8, max_tokens=2)
    assert result["warm_up"]["scored"] and result["scored"] == 2
    assert all("probe" in talk["outputs"][0] for talk in rows(tmp_path, "last_batch.jsonl"))


def test_sotopia_trains_on_its_judges_rating_and_says_what_it_lacks(tmp_path):
    options = {"id": "sotopia/all", "partner": "base", "dialogues": 2, "batch": 2, "group": 2}
    with pytest.raises(UsageError, match="judge"):
        train("ppo", tmp_path, **options)
    with pytest.raises(UsageError, match="no paired worlds"):
        train("pacpo", tmp_path, judge=indifferent_judge, **options)
    train("ppo", tmp_path, judge=indifferent_judge, **options)
    assert rows(tmp_path)[1]["return"] == pytest.approx(3 / 7) and has_learnt(tmp_path)


def test_a_tracker_gets_the_figures(tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    with pytest.raises(UsageError, match="'tensorbored' isn't installed"):
        train("ppo", tmp_path, trackers="tensorbored")
    train("ppo", tmp_path, trackers="tensorboard", credit=by_length)
    logged = events.EventAccumulator(str(tmp_path / "social-envs")).Reload().Scalars("loss")
    assert [event.value for event in logged] == pytest.approx([row["loss"] for row in rows(tmp_path)[1:]])


def test_eval_warns_of_the_scenarios_that_a_model_or_its_ancestors_were_trained_on(tmp_path, caplog):
    train("ppo", tmp_path / "whole", split="dev", rank=0, dialogues=4)
    train("ppo", tmp_path / "adapter", model=tmp_path / "whole", dialogues=4)
    options = {"agent": f"hf:{tmp_path / 'adapter'}", "max_turns": 0}
    assert not social_envs.evaluate(ENV, limit=1, out=tmp_path / "test", **options)["trained_on"]
    assert "trained on" not in caplog.text
    social_envs.evaluate(ENV, split="all", out=tmp_path / "all", **options)
    assert "trained on 20 of the scenarios" in caplog.text


def test_bfloat16_on_a_cpu_keeps_the_ratio_near_one(tmp_path):
    train("ppo", tmp_path, model=model_folder("qwen3"), bf16=True, credit=by_length, dialogues=4)
    assert rows(tmp_path)[1]["first_ratio_change"] < 0.02 and has_learnt(tmp_path)
