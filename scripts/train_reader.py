"""Train the reader's model on data/messages/training and on what the scripted players say. Needs torch.

    python scripts/train_reader.py                  # writes the weights that the package ships
    python scripts/train_reader.py --check FILE...  # leaves these training files out, and shows its mistakes on them

The labels give a message's meaning, not where it stands. So each question's loss is minus the log of the summed
probability of all options with the right answer.
"""

import argparse
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from phrasebook import phrasebook_messages
from reader_examples import right_answers, scripted_messages

from social_envs.hico.labelled_messages import Labelled, accuracy, load_messages, meaning_of
from social_envs.hico.reading.model import WEIGHTS, Model

TRAINING = Path(__file__).parents[1] / "data" / "messages" / "training"
HIDDEN, EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 64, 24, 48, 8e-3, 0.05
FEATURE_DROPOUT, HIDDEN_DROPOUT = 0.55, 0.35
RAREST = 6  # messages that a feature must occur in


class Example(NamedTuple):
    """One message as tensors. Options are listed question by question."""

    features: torch.Tensor
    site_sizes: torch.Tensor
    option_site: torch.Tensor
    option_tags: torch.Tensor  # [options, tags], 1 where the option has the tag
    option_right: torch.Tensor
    question_sizes: torch.Tensor
    none_right: torch.Tensor  # by question


class Network(torch.nn.Module):
    def __init__(self, features: int, tags: int) -> None:
        super().__init__()
        self.embedding = torch.nn.Parameter(torch.randn(features, HIDDEN) * 0.01)
        self.bias = torch.nn.Parameter(torch.full((HIDDEN,), 0.1))
        self.output = torch.nn.Parameter(torch.randn(HIDDEN, tags) * 0.1)

    def loss(self, examples: list[Example]) -> torch.Tensor:
        batch = Example(*map(torch.cat, zip(*examples, strict=True)))
        first_sites = np.cumsum([0, *(len(example.site_sizes) for example in examples)])
        site = torch.cat([example.option_site + first for example, first in zip(examples, first_sites, strict=False)])

        kept = torch.dropout(torch.ones(len(batch.features)), FEATURE_DROPOUT, train=True)
        offsets = batch.site_sizes.cumsum(0) - batch.site_sizes
        sums = torch.nn.functional.embedding_bag(
            batch.features, self.embedding, offsets, mode="sum", per_sample_weights=kept
        )
        scores = torch.dropout(torch.relu(sums + self.bias), HIDDEN_DROPOUT, train=True) @ self.output
        weight = (scores[site] * batch.option_tags).sum(1).double().clamp(-200, 200).exp()  # no answer weighs 1

        question = torch.repeat_interleave(batch.question_sizes)
        total = torch.ones_like(batch.none_right).index_add(0, question, weight)
        right = batch.none_right.index_add(0, question, weight * batch.option_right)
        return (total.log() - right.log()).sum() / len(examples)


def encode(messages: list[Labelled]) -> tuple[list[Example], list[str], list[str]]:
    lexed = [(message, message.reader.lex(message.text)) for message in messages]
    parsed = [(m, m.reader.sites(words), m.reader.questions(words)) for m, words in lexed if words.sentences]
    counts = Counter(feature for _, sites, _ in parsed for feature in {f for site in sites for f in site})
    features = sorted(feature for feature, count in counts.items() if count >= RAREST)
    tags = sorted(
        {tag for *_, questions in parsed for options in questions.values() for o in options for tag in o.tags}
    )
    rows = {feature: row for row, feature in enumerate(features)}
    tag_rows: dict[tuple[str, ...], list[bool]] = {}

    examples = []
    for message, sites, questions in parsed:
        known = [sorted(rows[feature] for feature in site if feature in rows) for site in sites]
        taught = [
            (options, right) for key, options in questions.items() if (right := right_answers(message, key, options))
        ]
        options = [(option, option.answer in right) for options, right in taught for option in options]
        for option, _ in options:
            if option.tags not in tag_rows:
                tag_rows[option.tags] = [tag in option.tags for tag in tags]
        examples.append(
            Example(
                torch.tensor([row for site in known for row in site]),
                torch.tensor([len(site) for site in known]),
                torch.tensor([option.site for option, _ in options]),
                torch.tensor([tag_rows[option.tags] for option, _ in options]),
                torch.tensor([right for _, right in options]),
                torch.tensor([len(options) for options, _ in taught]),
                torch.tensor([None in right for _, right in taught], dtype=torch.float64),
            )
        )
    return examples, features, tags


def train(messages: list[Labelled]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    rng = Random(0)
    examples, features, tags = encode(messages)
    network = Network(len(features), len(tags))
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    starts = range(0, len(examples), BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, EPOCHS * len(starts))
    for _ in range(EPOCHS):
        rng.shuffle(examples)
        for start in starts:
            optimiser.zero_grad()
            network.loss(examples[start : start + BATCH]).backward()
            optimiser.step()
            schedule.step()

    embedding, bias, output = (parameter.detach().numpy() for parameter in network.parameters())
    step = np.abs(embedding).max(axis=0) / 31  # six bits a weight lose nothing that we can measure
    return {
        "features": np.frombuffer("\n".join(features).encode(), np.uint8),
        "tags": np.frombuffer("\n".join(tags).encode(), np.uint8),
        "embedding": np.round(embedding / step).astype(np.int8),
        "step": step,
        "bias": bias,
        "output": output,
    }


def check(model: Model, messages: list[Labelled]) -> None:
    readings = [message.reader.read(message.text, model) for message in messages]
    for message, reading in zip(messages, readings, strict=True):
        if reading.understood and meaning_of(reading) != message.meaning:
            print(f"{message.text!r}\n  read:  {meaning_of(reading)}\n  label: {message.meaning}")
    print(accuracy(zip(readings, (message.meaning for message in messages), strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", nargs="+", type=Path, default=[], metavar="FILE")
    left_out = [path.resolve() for path in parser.parse_args().check]
    torch.set_num_threads(1)
    files = [path for path in sorted(TRAINING.glob("*.jsonl")) if path.resolve() not in left_out]
    arrays = train([*(message for path in files for message in load_messages(path)), *scripted_messages(Random(0)), *phrasebook_messages(Random(0))])
    if left_out:
        check(Model(arrays), [message for path in left_out for message in load_messages(path)])
    else:
        np.savez_compressed(WEIGHTS, **arrays)
