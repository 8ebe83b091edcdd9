"""What the engine reads again, what it keeps, and what it does when something goes wrong."""

import asyncio
import threading
from statistics import mean

import pytest
import tiny_models as tiny
from tiny_models import GAME, assert_true_to_a_forward_pass, opening, saying, talk, together, torch

from social_envs import PolicyError, agents
from social_envs.core.errors import ContextOverflowError
from social_envs.core.view import observe


def read(reply):
    return reply.usage["prompt_tokens"] - reply.usage["cached_tokens"]


def watched(watch, **options):
    """A policy whose model shows `watch` the number of tokens in each forward pass after loading."""
    network, loaded = tiny.wordy_model(), []
    network.get_input_embeddings().register_forward_pre_hook(lambda _, ids: watch(ids[0].numel()) if loaded else None)
    policy = tiny.policy(network, **options)
    loaded.append(True)
    return policy


def tokens_of_talks(policy, probing=False):
    talks = together(*(talk(seed, policy, policy, probing) for seed in range(6)))
    return [reply.token_ids for replies, _ in talks for reply in replies]


def test_probing_changes_no_later_token_of_the_talk():
    assert tokens_of_talks(tiny.policy(), probing=True) == tokens_of_talks(tiny.policy())


def test_a_probe_reads_only_what_follows_the_players_last_message():
    passes = []
    policy = watched(passes.append)
    state = GAME.start(0)
    said = policy(observe(state, "player_0"))
    state = GAME.advance(GAME.advance(state, str(said)), "Four, at most.")
    passes.clear()
    probe = policy(observe(state, "player_0", probe=True))
    assert probe.usage["cached_tokens"] == len(said.prompt_ids) + len(said.token_ids) - 1
    assert sum(passes) < read(probe) + len(probe.token_ids)


def test_forced_tokens_cost_no_forward_pass():
    passes = []
    record = watched(passes.append)(opening(0, probe=True))
    assert len(passes) == len(record.choices) < len(record.token_ids) / 2


def test_samples_that_start_together_read_their_prompt_once_and_share_their_steps():
    passes = []
    policy = watched(passes.append)
    replies = together(*(policy.reply(opening(0) | {"seed": seed}) for seed in range(8)))
    assert sorted(map(read, replies)) == [1] * 7 + [len(replies[0].prompt_ids)]
    assert len(passes) <= 13


@pytest.mark.parametrize("megabytes", [0, 0.7, 2])
def test_a_small_memory_budget_changes_no_token(megabytes):
    sizes = []
    policy = watched(lambda _: sizes.append(policy.engine.cache_bytes), extra={"cache_gb": megabytes / 1000})
    assert tokens_of_talks(policy, probing=True) == tokens_of_talks(tiny.policy(tiny.wordy_model()))
    one_row = 1024 * 256  # the context, times the bytes of a token
    assert 0 < max(sizes) <= max(megabytes * 1e6, one_row)


@pytest.mark.parametrize("megabytes", [0, 0.3, 100])
def test_replies_that_outgrow_their_rows_go_on_unchanged(megabytes):
    network = tiny.wordy_model()
    policy = tiny.policy(network, max_tokens=520, extra={"cache_gb": megabytes / 1000})
    for reply in together(*(policy.reply(saying("Hi.", seed=seed)) for seed in range(2))):
        assert len(reply.token_ids) == 520
        assert_true_to_a_forward_pass(network, reply)


def test_the_cache_gives_its_memory_back():
    policy = tiny.policy()
    before = policy(opening(0))
    policy.engine.free_cache()
    assert policy.engine.cache_bytes == 0
    assert policy(opening(0)).token_ids == before.token_ids


@pytest.mark.parametrize("fused", [False, True])
def test_an_optimiser_step_retires_the_learners_cache_and_spares_the_partners(fused):
    partner = tiny.policy()
    lora = tiny.with_lora(partner.base_model(), lora_dropout=0.5)
    learner = partner.with_adapter(lora)
    before, _ = learner(opening(0)), partner(opening(0))
    ids = torch.tensor([before.prompt_ids])
    lora.train()(input_ids=ids, labels=ids).loss.backward()
    torch.optim.AdamW(lora.parameters(), lr=0.05, fused=fused).step()

    after = learner(opening(0))  # with the trainer's model still in train mode
    assert after.usage["cached_tokens"] == 0
    assert read(partner(opening(0))) == 1
    assert_true_to_a_forward_pass(lora.eval(), after)


def test_a_whole_model_in_training_is_followed_too():
    network = tiny.model()
    policy = tiny.policy(network)
    policy(opening(0))
    network.load_state_dict(tiny.model(initializer_range=0.1).state_dict())
    assert_true_to_a_forward_pass(network, policy(opening(0)))


def test_running_out_of_memory_shrinks_the_batch_and_loses_nothing():
    failures = []

    def scarce(tokens):
        if tokens > 100:
            failures.append(tokens)
            raise torch.OutOfMemoryError

    assert tokens_of_talks(watched(scarce)) == tokens_of_talks(tiny.policy(tiny.wordy_model()))
    assert failures


def test_a_model_that_never_fits_says_so():
    def full(tokens):
        raise torch.OutOfMemoryError

    with pytest.raises(PolicyError, match="out of memory"):
        watched(full)(opening(0))


def test_diverged_weights_are_an_error_that_leaves_no_trace():
    partner = tiny.policy()
    lora = tiny.with_lora(partner.base_model())
    with torch.no_grad():
        next(weight for weight in lora.parameters() if weight.requires_grad).fill_(torch.nan)
    with pytest.raises(PolicyError, match="aren't finite"):
        partner.with_adapter(lora)(opening(0))
    assert tokens_of_talks(partner) == tokens_of_talks(tiny.policy())


def test_a_diverged_adapter_fails_only_its_own_calls():
    partner = tiny.policy()
    lora = tiny.with_lora(partner.base_model())
    next(weight for weight in lora.parameters() if weight.requires_grad).data.fill_(float("nan"))
    learner, short = partner.with_adapter(lora), [saying("Hi." * n, seed=n) for n in range(1, 5)]
    failed, beside = together(learner.reply(opening(0)), partner.reply(opening(1)), return_exceptions=True)
    assert isinstance(failed, PolicyError)
    for reply in (beside, *together(*map(partner.reply, short))):  # the latter take over the failed call's row
        assert_true_to_a_forward_pass(tiny.model(), reply)


@pytest.mark.parametrize("room", [-5, 0, 3])
def test_a_talk_that_outgrows_the_context_fails_alone_and_is_never_cut(room):
    length = len(tiny.policy()(opening(0)).prompt_ids)
    policy = tiny.policy(tiny.model("gpt2", max_position_embeddings=length + room))
    long, short = together(policy.reply(opening(0)), policy.reply(saying("Hi.")), return_exceptions=True)
    assert isinstance(long, ContextOverflowError)
    assert f"context of {length + room}" in str(long)
    assert short.finish_reason == "length"


def test_the_event_loop_runs_while_the_model_does_and_a_cancelled_call_stops():
    started, go_on, passes = threading.Event(), threading.Event(), []

    def hold(tokens):
        passes.append(tokens)
        started.set()
        assert go_on.wait(60)

    policy = watched(hold, max_tokens=500)

    async def give_up():
        call = asyncio.create_task(policy.reply(opening(0)))
        await asyncio.to_thread(started.wait, 60)
        call.cancel()
        await asyncio.wait([call])
        go_on.set()

    asyncio.run(give_up())
    policy.engine.free_cache()  # returns once the engine is idle
    assert len(passes) == 1


@pytest.mark.slow
def test_a_smollm2_probe_beside_the_next_turn_reads_under_100_tokens_on_average():
    policy = agents.load("hf:HuggingFaceTB/SmolLM2-135M-Instruct", max_tokens=16)
    partner = agents.load(agents.DEFAULT_PARTNER)

    async def probed(scenario):
        state = GAME.start(0, scenario.id)
        state = GAME.advance(state, await policy.reply(observe(state, "player_0")))
        state = GAME.advance(state, partner(observe(state, "player_1")))
        calls = (policy.reply(observe(state, "player_0", probe=probe)) for probe in (True, False))
        return (await asyncio.gather(*calls))[0]

    one_a_family = {scenario.family: scenario for scenario in GAME.scenarios}.values()
    assert mean(map(read, together(*map(probed, one_a_family)))) < 100
