"""The engine gives what transformers gives, whatever the batch, the adapter or the architecture."""

from collections import Counter

import pytest
import tiny_models as tiny
from tiny_models import assert_true_to_a_forward_pass, generated, opening, saying, talk, together, torch

from social_envs import agents
from social_envs.agents.engine import attention

FAST = ["llama", "qwen3", "gpt2"]
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


def ragged():
    return [opening(0), saying("Hi."), opening(1), saying("How many?", "Four.", "Then five? " * 40), opening(0)]


def assert_greedy_batch_matches(networks, observations):
    """`networks` gives each policy's reference model. All the policies' calls are made at once."""
    jobs = [(policy, observation) for observation in observations for policy in networks]
    replies = together(*(policy.reply(observation) for policy, observation in jobs))
    for (policy, observation), reply in zip(jobs, replies, strict=True):
        templated = policy.tokenizer.apply_chat_template(observation["messages"], add_generation_prompt=True)
        assert reply.prompt_ids == templated["input_ids"]
        assert reply.token_ids == generated(networks[policy], reply)
        assert_true_to_a_forward_pass(networks[policy], reply)
    return replies


@pytest.mark.parametrize("kind", FAST)
def test_greedy_output_equals_generate_with_two_adapters_and_the_base_in_one_ragged_batch(kind):
    base = tiny.policy(tiny.model(kind), temperature=0)
    loras = [tiny.with_lora(base.base_model(), seed) for seed in (1, 2)]
    networks = {base: tiny.model(kind)} | {base.with_adapter(lora): lora for lora in loras}
    replies = assert_greedy_batch_matches(networks, ragged())
    assert len({tuple(reply.token_ids) for reply in replies[:3]}) == 3
    assert any(reply.usage["cached_tokens"] for reply in replies)


@pytest.mark.parametrize("call_cost", [-(1 << 40), attention.CALL_COST["accelerator"]], ids=["apart", "padded"])
@pytest.mark.parametrize("kind", FAST)
def test_log_probabilities_of_whole_talks_equal_a_forward_pass_however_rows_are_grouped(kind, call_cost, monkeypatch):
    monkeypatch.setitem(attention.CALL_COST, "cpu", call_cost)
    partner = tiny.policy(tiny.model(kind), temperature=0.7)
    lora = tiny.with_lora(partner.base_model())
    learner = partner.with_adapter(lora)
    for replies, probes in together(*(talk(seed, learner, partner, probing=True) for seed in range(4))):
        for reply in replies + probes:
            assert_true_to_a_forward_pass(lora, reply)


@pytest.mark.parametrize("kind", ["mistral", "gemma2", "bloom", "mamba"])
def test_an_architecture_that_the_cache_cannot_serve_is_still_right(kind, caplog):
    network = tiny.model(kind)
    policy = tiny.policy(network, temperature=0)
    assert "one call at a time" in caplog.text
    assert_greedy_batch_matches({policy: network}, ragged()[:2])
    assert_true_to_a_forward_pass(network, policy(saying("Hi.") | {"phase": "record"}))


def test_an_adapter_works_on_a_sliding_window_model():
    base = tiny.policy(tiny.model("mistral"), temperature=0)
    lora = tiny.with_lora(base.base_model())
    assert_greedy_batch_matches({base: tiny.model("mistral"), base.with_adapter(lora): lora}, ragged()[:2])


@pytest.mark.parametrize(
    "settings",
    [{"use_dora": True}, {"use_rslora": True}, {"modules_to_save": ["norm"]}, {"target_modules": ["lm_head"]}],
    ids=lambda settings: next(iter(settings)),
)
def test_lora_variants_equal_peft(settings):
    base = tiny.policy(temperature=0)
    lora = tiny.with_lora(base.base_model(), **settings)
    assert_greedy_batch_matches({base: tiny.model(), base.with_adapter(lora): lora}, ragged()[:2])


def test_layers_wide_enough_for_the_fast_matrix_kernel_give_the_same(tmp_path):
    network = tiny.model("llama", hidden_size=256, attention_bias=True, initializer_range=0.05)
    torch.nn.init.normal_(network.model.layers[0].self_attn.q_proj.bias)
    policy = agents.load(f"hf:{tiny.saved(network, tmp_path / 'wide')}", temperature=0, max_tokens=8)
    assert_greedy_batch_matches({policy: network}, ragged()[:2])
    merged = tiny.with_lora(policy.base_model(), lora_alpha=1).merge_and_unload()
    policy = agents.load(f"hf:{tiny.saved(merged, tmp_path / 'merged')}", temperature=0, max_tokens=8)
    assert_greedy_batch_matches({policy: merged}, ragged()[:2])


def test_half_precision_takes_the_fast_path_with_a_float32_adapter():
    base = tiny.policy(tiny.model().bfloat16())
    learner = base.with_adapter(tiny.with_lora(base.base_model()))
    first, second = learner(opening(0)), learner(opening(0))
    assert second.usage["cached_tokens"] == len(first.prompt_ids) - 1
    assert second.logprobs[0] == pytest.approx(first.logprobs[0], abs=0.2)


def test_a_reply_depends_on_its_seed_and_not_on_the_batch():
    observations = [opening(0) | {"seed": seed} for seed in range(4)] + [opening(2, probe=True), *ragged()]
    policy = tiny.policy()
    batched = [reply.token_ids for reply in together(*map(policy.reply, observations))]
    assert batched == [tiny.policy()(observation).token_ids for observation in observations]
    assert len({tuple(ids) for ids in batched[:4]}) == 4


def test_the_same_batch_repeats_to_the_last_bit():
    def play():
        policy = tiny.policy()
        talks = together(*(talk(seed, policy, policy, probing=True) for seed in range(6)))
        return [reply.logprobs for replies, probes in talks for reply in replies + probes]

    assert play() == play()


def test_tokens_are_drawn_as_often_as_their_log_probabilities_say_whatever_the_models_own_defaults():
    network = tiny.model()
    network.generation_config.update(do_sample=True, top_k=1, temperature=5.0, repetition_penalty=2.0)
    policy = tiny.policy(network, temperature=0.5, max_tokens=1)
    replies = together(*(policy.reply(saying("Hi.", seed=seed)) for seed in range(2000)))
    with torch.no_grad():
        expected = (network(torch.tensor([replies[0].prompt_ids])).logits[0, -1] / 0.5).softmax(-1)
    counts = Counter(reply.token_ids[0] for reply in replies)
    for chance, token in zip(*expected.topk(10), strict=True):
        assert abs(counts[token.item()] - 2000 * chance) < 4 * (2000 * chance) ** 0.5
    assert len(counts) > 50


@pytest.mark.slow
def test_smollm2_equals_generate_and_a_forward_pass_with_and_without_lora():
    base = agents.load(f"hf:{SMOLLM2}", temperature=0, max_tokens=12, extra={"device": "cpu"})
    lora = tiny.with_lora(base.base_model(), lora_alpha=1)
    learner = base.with_adapter(lora)
    replies = assert_greedy_batch_matches({base: base.base_model(), learner: lora}, ragged()[:3])
    assert replies[0].logprobs != pytest.approx(replies[1].logprobs, abs=0.01)
    assert_true_to_a_forward_pass(lora, learner(opening(0, probe=True)))
