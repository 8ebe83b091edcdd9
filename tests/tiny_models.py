"""Real transformers models, small and random, and the checks that hold an `hf:` agent to them."""

import asyncio
from functools import cache

import pytest

for _module in ("torch", "transformers", "peft", "llguidance"):
    pytest.importorskip(_module)

import peft  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers  # noqa: E402

from social_envs.agents.engine.sampling import log_probabilities  # noqa: E402
from social_envs.agents.local import LocalModel  # noqa: E402
from social_envs.agents.options import ModelOptions  # noqa: E402
from social_envs.core.registry import make_game  # noqa: E402
from social_envs.core.view import observe  # noqa: E402

GAME = make_game("hico/all", split="train", max_turns=4)
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 1024}
_GROUPED = _SHAPE | {"intermediate_size": 64, "num_key_value_heads": 2}
CONFIGS = {
    "llama": _GROUPED,
    "qwen3": _GROUPED | {"head_dim": 16},
    "gpt2": _SHAPE,
    "mistral": _GROUPED | {"sliding_window": 8},
    "gemma2": _GROUPED | {"head_dim": 8, "sliding_window": 8},
    "bloom": {"hidden_size": 32, "n_layer": 2, "n_head": 4},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 1, "state_size": 4},
}


@cache
def _backend():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=900,
        special_tokens=["<|im_start|>", "<|im_end|>", "§turn§"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    briefs = [GAME.start(seed).briefs["player_0"] for seed in range(60)]
    tokenizer.train_from_iterator([brief.system + brief.record_request for brief in briefs], trainer)
    tokenizer.add_tokens(["<think>", "</think>"])
    return tokenizer


def tokenizer(template=CHATML):
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=_backend(), eos_token="<|im_end|>", pad_token="<|im_end|>", chat_template=template
    )


def model(kind="llama", **changes):
    """Its weights are wide enough that every token of the context moves the logits."""
    torch.manual_seed(0)
    common = {"vocab_size": _backend().get_vocab_size(), "initializer_range": 0.2, "bos_token_id": 0, "eos_token_id": 1}
    config = transformers.AutoConfig.for_model(kind, **CONFIGS[kind] | common | changes)
    return transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()


def wordy_model():
    """A model that writes only plain words, and splits them as no tokenizer would."""
    network, words = model(), tokenizer().convert_ids_to_tokens(range(900))
    barred = torch.tensor([not (word.isascii() and word.isalpha()) for word in words] + [True, True])
    network.lm_head.register_forward_hook(lambda _, __, logits: logits.masked_fill(barred, -1e4))
    return network


def with_lora(base, seed=1, **settings):
    torch.manual_seed(seed)
    conv = base.config.model_type == "gpt2"
    settings = {"r": 4, "target_modules": "all-linear", "init_lora_weights": False, "fan_in_fan_out": conv} | settings
    return peft.get_peft_model(base, peft.LoraConfig(**settings)).eval()


def saved(network, folder):
    network.save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


def policy(network=None, template=CHATML, **options):
    return LocalModel.from_model(network or model(), tokenizer(template), ModelOptions(**{"max_tokens": 12} | options))


def opening(seed, probe=False):
    return observe(GAME.start(seed), "player_0", probe=probe)


def saying(*texts, seed=0):
    """An observation with a system message, and then these texts in turns."""
    turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return opening(0) | {"messages": [{"role": "system", "content": "Be brief."}, *turns], "seed": seed}


def together(*calls, **options):
    async def gathered():
        return await asyncio.gather(*calls, **options)

    return asyncio.run(gathered())


async def talk(seed, first, second, probing=False):
    """The first player's replies in one episode, and its probes."""
    state, replies, probes = GAME.start(seed), [], []
    while move := state.move:
        own = move.agent == "player_0"
        reply = await (first if own else second).reply(observe(state, move.agent))
        state = GAME.advance(state, str(reply))  # as plain text, since the game drops a reply that was cut off
        if own:
            replies.append(reply)
        elif probing and move.phase == "talk":
            probes.append(await first.reply(observe(state, "player_0", probe=True)))
    return replies, probes


@torch.no_grad()
def generated(network, reply):
    prompt = torch.tensor([reply.prompt_ids])
    settings = {"max_new_tokens": len(reply.token_ids), "do_sample": False, "attention_mask": torch.ones_like(prompt)}
    return network.generate(input_ids=prompt, **settings)[0, prompt.shape[1] :].tolist()


@torch.no_grad()
def assert_true_to_a_forward_pass(network, reply):
    ids, choices = [*reply.prompt_ids, *reply.token_ids], reply.choices
    logits = network(input_ids=torch.tensor([ids])).logits[0, [choice.position - 1 for choice in choices]]
    if choices[0].allowed:
        logp = log_probabilities(logits, [choice.allowed for choice in choices], reply.temperature)
    else:
        logp = (logits / reply.temperature).log_softmax(-1)
    expected = [logp[row, ids[choice.position]].item() for row, choice in enumerate(choices)]
    reported = [reply.logprobs[choice.position - len(reply.prompt_ids)] for choice in choices]
    assert reported == pytest.approx(expected, abs=3e-4)
