"""Train the reader's model on data/messages/training and on what the scripted players say. Needs torch.

    python scripts/train_reader.py                  # writes the weights that the package ships
    python scripts/train_reader.py --check FILE...  # leaves these training files out, and shows its mistakes on them

The labels give a message's meaning, not where it stands. So each question's loss is minus the log of the summed
probability of all options with the right answer.
"""

import argparse
import json
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from phrasebook import phrasebook_messages
from reader_examples import right_answers, scripted_messages

from social_envs.hico.labelled_messages import Labelled, accuracy, load_messages, meaning_of
from social_envs.hico.reading.features import sites
from social_envs.hico.reading.model import ANY_SENTENCE, WEIGHTS, Model
from social_envs.hico.reading.reader import Questions, Sense

Feature = tuple[str, Hashable]
View = tuple[Any, ...]  # a function of `features`, and its arguments

TRAINING = Path(__file__).parents[1] / "data" / "messages" / "training"
HIDDEN, EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 96, 26, 48, 8e-3, 0.05
FEATURE_DROPOUT, HIDDEN_DROPOUT = 0.55, 0.4
RAREST = 9  # messages that a feature must occur in


class Example(NamedTuple):
    """One message as tensors. Options are listed question by question."""

    features: torch.Tensor
    site_sizes: torch.Tensor
    option_site: torch.Tensor
    option_sense: torch.Tensor
    option_right: torch.Tensor
    question_sizes: torch.Tensor
    none_right: torch.Tensor  # by question


class Network(torch.nn.Module):
    def __init__(self, features: int, senses: list[Sense]) -> None:
        super().__init__()
        tags = sorted(set(chain(*senses)))
        self.tags_of_senses = torch.tensor([[float(tag in sense) for sense in senses] for tag in tags])
        self.embedding = torch.nn.Parameter(torch.randn(features, HIDDEN) * 0.01)
        self.bias = torch.nn.Parameter(torch.full((HIDDEN,), 0.1))
        self.output = torch.nn.Parameter(torch.randn(HIDDEN, len(tags)) * 0.1)

    def loss(self, examples: list[Example]) -> torch.Tensor:
        batch = Example(*map(torch.cat, zip(*examples, strict=True)))
        first_sites = np.cumsum([0, *(len(example.site_sizes) for example in examples)])
        site = torch.cat([example.option_site + first for example, first in zip(examples, first_sites, strict=False)])

        kept = torch.dropout(torch.ones(len(batch.features)), FEATURE_DROPOUT, train=True)
        offsets = batch.site_sizes.cumsum(0) - batch.site_sizes
        sums = torch.nn.functional.embedding_bag(
            batch.features, self.embedding, offsets, mode="sum", per_sample_weights=kept
        )
        scores = torch.dropout(torch.relu(sums + self.bias), HIDDEN_DROPOUT, train=True) @ (
            self.output @ self.tags_of_senses
        )
        weight = scores[site, batch.option_sense].double().clamp(-200, 200).exp()  # no answer weighs 1

        question = torch.repeat_interleave(batch.question_sizes)
        total = torch.ones_like(batch.none_right).index_add(0, question, weight)
        right = batch.none_right.index_add(0, question, weight * batch.option_right)
        return (total.log() - right.log()).sum() / len(examples)


@cache
def features_of(view: View) -> list[Feature]:
    return [(group, feature) for group, features in view[0](*view[1:]) for feature in features]


def parse(message: Labelled) -> tuple[Sequence[tuple[View, ...]], Questions]:
    """The views of each site, and the questions with an option for each sentence in place of `ANY_SENTENCE`."""
    words = message.reader.lex(message.text)
    views = sites(message.reader.outline(words), lambda *view: view)
    sentences = range(len(words.mentions), len(views))
    return views, {
        key: [
            (answer, n, sense)
            for answer, site, sense in options
            for n in (sentences if site == ANY_SENTENCE else [site])
        ]
        for key, options in message.reader.questions(words).items()
    }


def encode(messages: list[Labelled]) -> tuple[list[Example], list[Feature], list[Sense]]:
    parsed = [(message, *parse(message)) for message in messages if message.reader.lex(message.text).sentences]
    counts = Counter(f for _, views, _ in parsed for f in set(chain(*map(features_of, set(chain(*views))))))
    features = sorted((feature for feature, count in counts.items() if count >= RAREST), key=repr)
    senses = sorted({sense for *_, questions in parsed for options in questions.values() for *_, sense in options})
    rows, columns = ({name: n for n, name in enumerate(names)} for names in (features, senses))
    rows_of = cache(lambda view: sorted(rows[feature] for feature in features_of(view) if feature in rows))

    examples = []
    for message, views, questions in parsed:
        known = [list(chain(*map(rows_of, site))) for site in views]
        asked = [(options, right_answers(message, key, options)) for key, options in questions.items()]
        taught = [(options, right) for options, right in asked if right]
        options = [
            (site, columns[sense], answer in right) for options, right in taught for answer, site, sense in options
        ]
        examples.append(
            Example(
                torch.tensor(list(chain(*known))),
                torch.tensor(list(map(len, known))),
                *map(torch.tensor, zip(*options, strict=True)),
                torch.tensor([len(options) for options, _ in taught]),
                torch.tensor([None in right for _, right in taught], dtype=torch.float64),
            )
        )
    return examples, features, senses


def train(messages: list[Labelled]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    rng = Random(0)
    examples, features, senses = encode(messages)
    network = Network(len(features), senses)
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
        "names": np.frombuffer(json.dumps({"features": features, "senses": senses}).encode(), np.uint8),
        "embedding": np.round(embedding / step).astype(np.int8),
        "step": step,
        "bias": bias,
        "output": output @ network.tags_of_senses.numpy(),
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
    arrays = train(
        [
            *(message for path in files for message in load_messages(path)),
            *scripted_messages(Random(0)),
            *phrasebook_messages(Random(0)),
        ]
    )
    if left_out:
        check(Model(arrays), [message for path in left_out for message in load_messages(path)])
    else:
        np.savez_compressed(WEIGHTS, **arrays)
