"""An untrained language model of a few million weights, with a tokenizer for some of our games."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

import social_envs

CHAT_TEMPLATE = (
    "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
HEAD_SIZE = 64


def scripted_texts(id: str, talks: int) -> Iterator[str]:
    """All that the scripted player is shown and says, on the train split."""
    env, player = social_envs.make(id), social_envs.agents.load("scripted")
    for seed in range(talks):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            observation, _, over, _, _ = env.last()
            if over:
                yield from (message["content"] for message in observation["messages"])
            env.step(None if over else player(observation))


def make_small_model(
    folder: Path, ids: Sequence[str], width: int = 192, layers: int = 4, vocabulary: int = 2048, talks: int = 600
) -> Path:
    """Does nothing if the folder already holds the model."""
    if (folder / "model.safetensors").exists():
        return folder
    texts = [text for id in ids for text in scripted_texts(id, talks)]
    counts = Counter(re.findall(r"[A-Za-z]+", " ".join(texts)))
    # A run of common words can become one token, which halves a talk. Rare words and digits stand apart, so that a name
    # or a number is the same tokens wherever it has to be copied.
    common = "|".join(word for word, _ in counts.most_common(vocabulary // 8))
    split = pre_tokenizers.Split(Regex(rf"(?:\b(?:{common})\b|[^\p{{L}}\d])+|\p{{L}}+|\d"), "isolated")
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False, use_regex=False)])
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary,
        special_tokens=["<|end|>", "<|system|>", "<|user|>", "<|assistant|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(texts, trainer)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|end|>", chat_template=CHAT_TEMPLATE)
    tokenizer.pad_token = tokenizer.eos_token
    tokenizer.save_pretrained(folder)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=8 * width // 3,
        num_hidden_layers=layers,
        num_attention_heads=width // HEAD_SIZE,
        max_position_embeddings=4096,
        tie_word_embeddings=True,
        bos_token_id=None,
        eos_token_id=0,
    )
    torch.manual_seed(0)
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("ids", nargs="+", help="the games whose words the tokenizer learns")
    args = parser.parse_args()
    make_small_model(args.folder, args.ids)
