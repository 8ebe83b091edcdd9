"""TRL's GRPO takes real steps on whole talks, and trains only what the learner chose, as it was sampled."""

import json
import runpy
import sys
from pathlib import Path

import pytest
import tiny_models as tiny
from stand_in_judge import indifferent_judge

pytest.importorskip("trl")

import peft
import torch
import transformers
from trl import GRPOConfig, GRPOTrainer

import social_envs
from social_envs.evaluation.training_report import read_info
from social_envs.training.trl_adapter import TalkTrainer

pytestmark = pytest.mark.filterwarnings("ignore:You are using `rollout_func`")
PARTNER_SAYS = "Zoë has §§§ to offer."
REWRITING = tiny.CHATML.replace("assistant\n{% endif %}", "assistant\n<think></think>{% endif %}")


def partner(observation):
    return PARTNER_SAYS


def by_length(outcome_of):
    """A random model never makes a deal, so this tells its talks apart."""

    def score(state, verdict=None):
        written = sum(len(turn.text) for turn in (*state.turns, *state.records))
        return outcome_of(state, verdict) | {"reward": written / 10_000}

    return score


class Watched(TalkTrainer):
    """Keeps each batch that TRL's loss is given, with the log-probabilities that the loss works with."""

    def compute_loss(self, model, inputs, *args, **options):
        self.batches.append(dict(inputs))
        return super().compute_loss(model, inputs, *args, **options)

    def _get_per_token_logps_and_entropies(self, *args, **options):
        scores = super()._get_per_token_logps_and_entropies(*args, **options)
        if torch.is_grad_enabled():
            self.batches[-1]["in_the_loss"] = scores[0].detach()
        return scores


def model_that_ends_its_turns(kind):
    """It keeps to plain words too, which the game passes on unchanged."""
    model, tokenizer = tiny.model(kind, max_position_embeddings=2048), tiny.tokenizer()
    words = tokenizer.convert_ids_to_tokens(range(model.config.vocab_size))
    bias = torch.tensor([0.0 if word.isascii() and word.isalpha() else -15.0 for word in words])
    bias[tokenizer.eos_token_id] = 3.5
    model.lm_head.register_forward_hook(lambda _, __, logits: logits + bias)
    return model


def trainer_for(folder, kind="llama", template=tiny.CHATML, lora=False, id="hico/bounded-quantity", args=None, **more):
    settings = {"max_steps": 3, "num_generations": 4, "per_device_train_batch_size": 4, "max_completion_length": 200}
    settings |= {"learning_rate": 0.01, "temperature": 0.8, "logging_steps": 1, "save_strategy": "no"}
    config = GRPOConfig(str(folder), use_cpu=True, bf16=False, disable_tqdm=True, **settings | (args or {}))
    options = {"partner": partner, "max_turns": 4, "processing_class": tiny.tokenizer(template)} | more
    if lora:
        options["peft_config"] = peft.LoraConfig(r=4, target_modules="all-linear", lora_dropout=0.2)
    trainer = Watched(id, model_that_ends_its_turns(kind), config, **options)
    trainer.batches, trainer.game.score = [], by_length(trainer.game.score)
    return trainer


def weights(trainer):
    return {name: weight.detach().clone() for name, weight in trainer.model.named_parameters()}


def moved(trainer, before):
    return {name for name, weight in weights(trainer).items() if not torch.equal(weight, before[name])}


def logged(trainer, name):
    return [line[name] for line in trainer.state.log_history if name in line]


def assert_on_policy(trainer):
    assert trainer.batches
    for batch in trainer.batches:
        own = (batch["tool_mask"] * batch["completion_mask"]).bool()
        assert own.any(dim=1).all()
        torch.testing.assert_close(batch["in_the_loss"][own], batch["sampling_per_token_logps"][own], atol=1e-3, rtol=0)


@pytest.mark.parametrize(("kind", "lora", "beta"), [("llama", True, 0.1), ("llama", False, 0.0), ("gpt2", False, 0.0)])
def test_steps_move_the_weights_and_the_sampler_follows_them(tmp_path, caplog, kind, lora, beta):
    trainer = trainer_for(tmp_path, kind, lora=lora, args={"beta": beta})
    before = weights(trainer)
    trainer.train()
    assert moved(trainer, before) == {name for name in before if "lora" in name or not lora}
    assert_on_policy(trainer)
    assert logged(trainer, "completions/clipped_ratio") == [0, 0, 0]
    assert "one call at a time" not in caplog.text


@pytest.mark.parametrize("id", ["casino/negotiation", "multiwoz/recommendation"])
def test_other_games_train_against_their_default_partner(tmp_path, id):
    trainer = trainer_for(tmp_path, id=id, partner="scripted:reticent", args={"max_steps": 2})
    before = weights(trainer)
    trainer.train()
    assert moved(trainer, before)
    assert_on_policy(trainer)


def test_a_rated_game_pays_the_judges_rating(tmp_path):
    options = {"id": "sotopia/all", "judge": indifferent_judge, "max_turns": 2}
    trainer = trainer_for(tmp_path, args={"max_steps": 1}, **options)
    del trainer.game.score
    trainer.train()
    assert logged(trainer, "reward") == [pytest.approx(3 / 7)]
    assert_on_policy(trainer)


def test_only_the_learners_own_tokens_carry_loss(tmp_path):
    trainer = trainer_for(tmp_path, args={"max_steps": 2})
    trainer.train()
    assert min(logged(trainer, "talks/split")) < 1
    decode = trainer.processing_class.decode
    for batch in trainer.batches:
        for ids, real, own in zip(batch["completion_ids"], batch["completion_mask"], batch["tool_mask"], strict=True):
            trained, masked = decode(ids[(real * own).bool()]), decode(ids[(real * (1 - own)).bool()])
            for not_its_own in (PARTNER_SAYS, "<|im_start|>assistant", "Write down the result", '"kind"'):
                assert not_its_own in masked
                assert not_its_own not in trained
            assert trained.count("<|im_end|>") == 2  # it chose to end each of its two messages


@pytest.mark.parametrize("cause", [{"template": REWRITING}, {"args": {"max_completion_length": 2}}])
def test_a_talk_that_is_not_append_only_is_trained_whole_in_the_contexts_it_was_sampled_in(tmp_path, cause):
    trainer = trainer_for(tmp_path, **cause)
    sampled, reply = [], trainer.policy.reply

    async def counting(observation):
        sampled.append(await reply(observation))
        return sampled[-1]

    trainer.policy.reply = counting
    trainer.train()
    assert min(logged(trainer, "talks/split")) > 0
    assert_on_policy(trainer)
    trained = sum((batch["tool_mask"] * batch["completion_mask"]).sum() for batch in trainer.batches)
    assert trained == sum(len(sample.choices) for sample in sampled)


def test_a_group_shares_its_task_but_not_its_randomness(tmp_path):
    trainer = trainer_for(tmp_path, resample=True, partner="self", args={"max_steps": 2})
    trainer.train()
    for batch in trainer.batches:
        assert len({text.partition("<|im_end|>")[0] for text in opening_texts(trainer, batch)}) == 1
        assert len(batch["completion_ids"].unique(dim=0)) == 4


def opening_texts(trainer, batch):
    rows = zip(batch["prompt_ids"], batch["prompt_mask"], strict=True)
    return [trainer.processing_class.decode(ids[real.bool()]) for ids, real in rows]


def test_an_unscored_talk_is_out_of_the_baseline_and_the_loss(tmp_path, caplog):
    failures = [social_envs.PolicyError("The server is down.")]

    def failing_once(observation):
        if failures:
            raise failures.pop()
        return PARTNER_SAYS

    trainer = trainer_for(tmp_path, partner=failing_once, args={"max_steps": 1})
    trainer.train()
    (batch,) = trainer.batches
    trained = (batch["tool_mask"] * batch["completion_mask"]).any(dim=1)
    assert trained.sum() == 3
    assert batch["advantages"][trained].sum() == pytest.approx(0, abs=1e-4)
    assert batch["advantages"][trained].any()
    assert logged(trainer, "talks/unscored") == [0.25]
    assert "The server is down." in caplog.text


def test_a_step_without_a_scored_talk_changes_nothing(tmp_path):
    snapshots = []

    def failing_later(observation):
        if trainer.state.global_step:  # by now the optimiser has momentum
            snapshots.append(weights(trainer))
            raise social_envs.PolicyError("The server is down.")
        return PARTNER_SAYS

    trainer = trainer_for(tmp_path, partner=failing_later)
    trainer.train()
    assert logged(trainer, "talks/unscored") == [0, 1, 1]
    assert not moved(trainer, snapshots[0])


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    args = {"max_steps": 4, "save_strategy": "steps", "save_steps": 2, "gradient_accumulation_steps": 2}
    unbroken, resumed = (trainer_for(tmp_path / name, lora=True, args=args) for name in ("unbroken", "resumed"))
    unbroken.train()
    resumed.train(resume_from_checkpoint=str(tmp_path / "unbroken" / "checkpoint-2"))
    torch.testing.assert_close(weights(resumed), weights(unbroken))


def test_a_batch_can_be_trained_on_twice_and_the_live_model_evaluated(tmp_path):
    trainer = trainer_for(tmp_path, args={"num_iterations": 2, "max_steps": 2})
    trainer.train()
    first, second = trainer.batches
    assert torch.equal(first["completion_ids"], second["completion_ids"])
    torch.testing.assert_close(first["in_the_loss"], second["old_per_token_logps"])
    assert not torch.allclose(first["in_the_loss"], second["in_the_loss"])
    run = social_envs.evaluate("hico/all", trainer.policy, limit=1, max_turns=2, out=tmp_path / "run")
    assert run["scored"] == 4


@pytest.mark.parametrize("args", [{"top_k": 50}, {"mask_truncated_completions": True}, {"temperature": 0.0}])
def test_settings_that_would_train_something_else_are_refused(tmp_path, args):
    with pytest.raises(social_envs.UsageError, match=next(iter(args))):
        trainer_for(tmp_path, args=args)


def test_a_version_of_trl_that_scores_tokens_its_own_way_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(GRPOTrainer, "compute_loss", lambda *_, **__: torch.zeros((), requires_grad=True))
    with pytest.raises(social_envs.UsageError, match="version of TRL"):
        trainer_for(tmp_path, max_turns=0).train()


def test_the_model_and_its_reference_are_loaded_without_the_hubs_kernels(tmp_path, monkeypatch):
    asked, load = [], transformers.LlamaForCausalLM.from_pretrained
    monkeypatch.setattr(
        transformers.LlamaForCausalLM,
        "from_pretrained",
        lambda name, **given: asked.append(given) or load(name, **given),
    )
    args = GRPOConfig(str(tmp_path), use_cpu=True, bf16=False, beta=0.1, model_init_kwargs={"dtype": "bfloat16"})
    trainer = TalkTrainer("hico/all", tiny.saved(tiny.model(), tmp_path / "tiny"), args)
    assert [given["use_kernels"] for given in asked] == [False, False] and trainer.model.dtype == torch.bfloat16


def test_the_example_saves_an_agent_that_says_what_it_was_trained_on(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    start = tiny.saved(tiny.model(), tmp_path / "tiny")
    earlier = {"format": 1, "settings": {}, "inputs": {}, "result": None, "trained_on": ["casino/1"]}
    (start / "training.json").write_text(json.dumps(earlier))
    monkeypatch.setattr(sys, "argv", ["trl_grpo.py", str(start), "1"])
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "trl_grpo.py"))
    assert "'mean'" in capsys.readouterr().out
    own = sorted(f"hico/{scenario.id}" for scenario in social_envs.scenarios("hico/bounded-quantity", "train"))
    assert read_info(Path("runs/trl"))["trained_on"] == ["casino/1", *own]
