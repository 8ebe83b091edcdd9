"""The losses against values worked by hand, and the tokens, contexts and weights that they reach."""

from math import log
from random import Random
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_models as tiny
import torch
from training_helpers import Step, model_folder

from social_envs.training import Dialogue, losses, packing
from social_envs.training.experience import Experience, add_advantages
from social_envs.training.methods import METHODS

REWRITING = tiny.CHATML.replace("assistant\n{% endif %}", "assistant\n<think></think>{% endif %}")


def tensors(*rows):
    return [torch.tensor(row, dtype=torch.float64, requires_grad=True) for row in rows]


def test_the_policy_loss_is_clipped_only_where_that_makes_it_worse():
    ratios, advantages = [1.1, 1.5, 0.5, 1.5, 0.5], [2, 2, 2, -2, -2]
    logp, old, advantage = tensors([log(0.4 * ratio) for ratio in ratios], [log(0.4)] * 5, advantages)
    loss = losses.policy_loss(logp, old, advantage, clip=0.2)
    assert loss.tolist() == pytest.approx([-2.2, -2.4, -1.0, 3.0, 1.6])
    loss.sum().backward()
    assert logp.grad.tolist() == pytest.approx([-2.2, 0, -1.0, 3.0, 0])


def test_the_divergence_is_k3_and_stays_finite():
    logp, reference = tensors([log(0.25), log(0.5), -1, -500], [log(0.5), log(0.25), -1, -1])
    divergence = losses.divergence(logp.float(), reference.float())
    assert divergence[:3].tolist() == pytest.approx([0.306853, 0.193147, 0], abs=1e-6)  # 1 - ln 2, and ln 2 - 1/2
    divergence.sum().backward()
    assert logp.grad.isfinite().all()


def test_the_value_loss_is_half_the_worse_of_two_squares():
    # From 0.5, the values 0.9 and 0.1 are clipped to 0.7 and 0.3. The target is 1.
    loss = losses.value_loss(*tensors([0.6, 0.9, 0.1], [0.5] * 3, [1.0] * 3), clip=0.2)
    assert loss.tolist() == pytest.approx([0.08, 0.045, 0.405])


def experience(lengths, credit, values=()):
    outputs = [SimpleNamespace(choices=[None] * length) for length in lengths]
    return Experience(Dialogue(outputs, credit), np.array(credit), {"old_value": np.array(values)})


def test_rewards_sit_on_last_tokens_and_advantages_are_normalised_over_the_batch_but_targets_are_not():
    # The tokens' rewards are 0, 0.25, 0.75 and 0. At lambda 0.5 the raw advantages are 0.25, 0.5, 0.5 and -0.25:
    # mean 0.25, population deviation 0.30619.
    batch = [experience([2, 1], [0.25, 0.75], [0.25, 0.25, 0.25]), experience([1], [0.0], [0.25])]
    add_advantages(batch, METHODS["pacpo"], lam=0.5)
    first, second = (own.tokens for own in batch)
    assert [*first["advantage"], *second["advantage"]] == pytest.approx([0, 0.8165, 0.8165, -1.6330], abs=1e-4)
    assert [*first["target"], *second["target"]] == pytest.approx([0.5, 0.75, 0.75, 0])


def test_without_a_critic_an_outputs_credit_is_on_each_of_its_tokens():
    add_advantages(batch := [experience([2, 0, 1], [0.5, 9.0, -1.0])], METHODS["gigpo"], lam=0.95)
    assert batch[0].tokens["advantage"].tolist() == [0.5, 0.5, -1]


@pytest.mark.parametrize(
    ("kind", "template", "settings"),
    [
        pytest.param("llama", tiny.CHATML, {"max_tokens": 60}, id="whole replies"),
        pytest.param("llama", tiny.CHATML, {"temperature": 0.6}, id="another temperature"),
        pytest.param("llama", tiny.CHATML, {"max_tokens": 1, "pass_tokens": 1}, id="cut off"),
        pytest.param("llama", tiny.CHATML, {"rank": 0, "recompute": True}, id="all weights"),
        pytest.param("llama", REWRITING, {"max_tokens": 60}, id="rewritten history"),
        pytest.param("mistral", tiny.CHATML, {"group": 2, "max_tokens": 3}, id="sliding window"),
        pytest.param("gpt2", tiny.CHATML, {"recompute": True}, id="dropout"),
    ],
)
def test_the_ratio_is_one_and_the_probabilities_are_those_sampled_from(kind, template, settings):
    step = Step(model=model_folder(kind, template), **settings).move().play()
    choices = [choice for outputs in step.outputs for output in outputs for choice in output.choices]
    assert {bool(choice.allowed) for choice in choices} == {True, False}  # records under the grammar, and messages
    old = np.concatenate([own.tokens["old_logp"] for own in step.batch])
    assert old == pytest.approx([choice.logprob for choice in choices], abs=5e-4)
    assert step.updater.backward(step.batch[::-2])["ratio_change"] < 1e-5


@pytest.mark.parametrize("limit", [1, 350])
def test_a_talk_too_long_for_one_mask_is_split_and_read_alike(monkeypatch, limit):
    step = Step(model=model_folder("llama", REWRITING), max_turns=8, pass_tokens=1).move().play()
    monkeypatch.setattr(packing, "TREE_TOKENS", limit)
    rows = packing.as_rows(step.outputs, budget=1, trees=True)
    assert len(rows) > len(step.outputs) and all(len(row) <= limit for row in rows if row.has_branches)
    split = step.learner.read_in_order(step.outputs).logp.tolist()
    assert split == pytest.approx(np.concatenate([own.tokens["old_logp"] for own in step.batch]), abs=1e-4)


def test_rows_are_shared_whatever_the_order_of_the_talks_and_passes_hold_little_padding():
    talks = Step().play().outputs
    talks += [outputs[:1] for outputs in talks]
    rows = packing.as_rows(talks, budget=10**6, trees=True)
    assert len(rows) == len(packing.as_rows(talks[::2] + talks[1::2], budget=10**6, trees=True)) < len(talks)
    passes = [list(map(len, rows)) for rows in packing.passes(talks, budget=10**6, trees=False)]
    assert len(passes) > 1 and all(min(lengths) >= 2 / 3 * max(lengths) for lengths in passes)


def test_a_spike_of_the_divergence_moves_no_weight_further_than_the_learning_rate():
    step = Step(minibatch=4).move().play()
    step.batch[0].tokens["reference_logp"][0] = step.batch[0].tokens["old_logp"][0] + 19.9
    before = {name: weight.clone() for name, weight in step.learner.weights.items()}
    assert step.updater.update(step.batch, 0.5, Random(0))["kl"] > 1e5
    assert all((step.learner.weights[name] - weight).abs().max() <= 0.01001 for name, weight in before.items())
    # Nor does it stay in Adam's moments, where it would stall all later steps.
    assert sum(moments["exp_avg_sq"].sum() for moments in step.updater.optimiser.state.values()) <= 0.00201


def test_the_reference_is_under_the_grammar_too():
    step = Step(temperature=0.7).play()
    assert all(own.tokens["reference_logp"] == pytest.approx(own.tokens["old_logp"], abs=1e-5) for own in step.batch)


def test_a_models_own_sampling_defaults_do_not_apply():
    step = Step().play()  # its generation_config asks for the top 2 at temperature 0.1
    for output in step.outputs[0]:
        tiny.assert_true_to_a_forward_pass(step.learner.model, output)
    assert len({str(outputs[0]) for outputs in step.outputs}) > 2


@pytest.mark.parametrize("template", [tiny.CHATML, REWRITING])
def test_a_dialogue_takes_at_most_one_pass_with_logits_only_where_there_is_loss(template):
    step, shapes = Step(model=model_folder("llama", template), pass_tokens=1).play(), []
    step.learner.model.get_output_embeddings().register_forward_hook(lambda *call: shapes.append(call[2].shape[:2]))
    step.updater.backward(step.batch)
    assert 1 < len(shapes) <= len(step.group)  # talks that start alike share one
    assert sum(shape.numel() for shape in shapes) == sum(sum(dialogue.lengths) for dialogue in step.group)
    assert all(len(outputs) == 3 for outputs in step.outputs)


def test_only_the_learners_own_choices_get_a_gradient_and_its_end_tokens_are_among_them():
    step, seen = Step("pacpo", max_tokens=60).move().play(), {}
    model, tokenizer = step.learner.model.get_base_model(), step.learner.base.tokenizer
    assert tokenizer.pad_token_id == tokenizer.eos_token_id
    model.model.embed_tokens.register_forward_pre_hook(lambda _, given: seen.update(ids=given[0]))
    model.model.norm.register_forward_hook(
        lambda *call: call[2].register_hook(lambda grad: seen.update(grad=grad)) and None
    )
    assert len(step.batch) == 4
    for experience in step.batch:  # one by one, so that the pass holds a single row without branches
        step.updater.backward([experience])
        dialogue, text = experience.dialogue, tokenizer.decode(seen["ids"][0])
        trained = seen["ids"][:, 1:][seen["grad"].any(-1)[:, :-1]].tolist()  # a place predicts the token after it
        assert trained == [[*o.prompt_ids, *o.token_ids][c.position] for o in dialogue.outputs for c in o.choices]
        assert trained.count(tokenizer.eos_token_id) == 2  # one for each message
        partner = [turn["text"] for turn in dialogue.episode["turns"] if turn["text"] not in dialogue.outputs]
        assert partner and all(said in text and said not in tokenizer.decode(trained) for said in partner)
        assert len(dialogue.probes) == 2 and text.count("Write down the result") == 1  # the record's request alone


def test_the_critic_sends_no_gradient_to_the_backbone():
    step = Step(kl=0.0).move().play()
    for own in step.batch:
        own.tokens["advantage"] *= 0
    assert step.updater.backward(step.batch)["value_loss"] > 0
    assert step.learner.critic.weight.grad.any()
    assert not any(weight.grad.any() for weight in step.learner.weights.values())


def test_the_loss_is_a_mean_over_dialogues_of_a_mean_over_tokens_with_the_published_weights():
    step = Step().play()
    for own, advantage in zip(step.batch, (1, -1, 2, 0), strict=True):
        logp, ones = own.tokens["old_logp"], np.ones_like(own.tokens["old_logp"])
        own.tokens |= {"old_logp": logp - log(1.5), "reference_logp": logp + log(2)}
        own.tokens |= {"advantage": advantage * ones, "target": ones}
    assert len({sum(dialogue.lengths) for dialogue in step.group}) > 1
    # The actor's is the mean of -1.2, 1.5, -2.4 and 0. Then 0.02 * (1 - ln 2), and 0.5 * (0 - 1)² / 2.
    assert step.updater.backward(step.batch)["loss"] == pytest.approx(-0.525 + 0.006137 + 0.25, abs=1e-4)


def test_dr_grpo_divides_by_a_constant_in_place_of_the_length():
    step = Step("dr-grpo", max_tokens=10).play(lambda group: [[2.0] * len(own.outputs) for own in group])
    tokens = fmean(sum(dialogue.lengths) for dialogue in step.group)
    assert step.updater.backward(step.batch)["loss"] == pytest.approx(-2 * tokens / 10, abs=1e-4)


def test_the_loss_of_sft_is_cross_entropy_on_the_teachers_tokens():
    step = Step("sft", max_turns=20).move().play(METHODS["sft"].credit)
    *_, last = outputs = step.outputs[0]
    ids = torch.tensor([[*last.prompt_ids, *last.token_ids]])
    labels = torch.full_like(ids, -100)
    for output in outputs:
        start = len(output.prompt_ids)
        labels[0, start : start + len(output.token_ids)] = torch.tensor(output.token_ids)
    expected = step.learner.model(input_ids=ids, labels=labels).loss.item()
    assert step.updater.backward(step.batch)["loss"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("pace", [{"pass_tokens": 1}, {"recompute": True}])
def test_the_gradient_does_not_depend_on_how_memory_is_saved(pace):
    steps = Step().move().play(), Step(**pace).move().play()
    for step in steps:
        step.updater.backward(step.batch)
    usual, saving = ([weight.grad for weight in step.learner.weights.values()] for step in steps)
    torch.testing.assert_close(usual, saving, atol=1e-5, rtol=1e-3)
