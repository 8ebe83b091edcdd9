"""What a reward model reads, in training and in use alike, and how several inputs share their common start.

An input is a path of segments: the brief, the messages so far, and the utterance. A segment attends to itself and to
those before it on its path, never to later ones. So paths that start alike can be packed into one line, as a tree, and
get the scores that they would get alone: 16 candidates cost one context, and all the turns of a talk one talk.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from social_envs.core.policy import Observation
from social_envs.core.speech import visible_text
from social_envs.core.view import OWN_SILENCE

Segment = tuple[int, ...]  # token ids
Path = tuple[Segment, ...]

LINE_TOKENS = 1024  # that a line may add to its first path. Attention over a line is quadratic
_SPEAKERS = {"assistant": "me: ", "user": "them: "}


class Formatter:
    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        self.tokenizer, self.max_tokens = tokenizer, max_tokens
        self._opening = _first_of(tokenizer.cls_token_id, tokenizer.bos_token_id)
        self._closing = _first_of(tokenizer.sep_token_id, tokenizer.eos_token_id)
        self._segment = lru_cache(maxsize=4096)(self._tokenize)

    def path(self, observation: Observation, utterance: str) -> Path:
        """The brief and the utterance, and between them the latest messages that fit."""
        messages = observation["messages"]
        system = "\n".join(message["content"] for message in messages if message["role"] == "system")
        history = [self._segment(_SPEAKERS[m["role"]] + m["content"]) for m in messages if m["role"] != "system"]
        said = self._segment(_SPEAKERS["assistant"] + (visible_text(utterance) or OWN_SILENCE))

        brief = _shortened(self._opening + self._segment(system), self.max_tokens * 3 // 4)
        room = self.max_tokens - len(brief)
        # An utterance gets one of two allowances, so that candidates of like length have the same context.
        short, long = self.max_tokens // 8, min(self.max_tokens // 4, room * 3 // 4)
        said = _shortened(said, long)
        room -= short if len(said) <= short else long
        kept = [_shortened(message, room) for message in history[-1:]]
        for message in reversed(history[:-1]):
            if sum(map(len, kept)) + len(message) > room:
                break
            kept.insert(0, message)
        return (brief, *kept, said)

    def _tokenize(self, text: str) -> Segment:
        encoded = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return (*encoded["input_ids"], *self._closing)


class Node(NamedTuple):
    """A segment's place in a line."""

    tokens: slice
    parent: "Node | None"


@dataclass
class Line:
    """What one pass of the model reads."""

    ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)  # of each token, on its own path
    nodes: dict[Path, Node] = field(default_factory=dict)  # by the path that ends there; parents come first
    utterances: dict[int, slice] = field(default_factory=dict)  # by the number of their input

    def add(self, number: int, path: Path) -> None:
        parent, position = None, 0
        for depth, segment in enumerate(path, start=1):
            if path[:depth] not in self.nodes:
                self.nodes[path[:depth]] = Node(slice(len(self.ids), len(self.ids) + len(segment)), parent)
                self.ids += segment
                self.positions += range(position, position + len(segment))
            parent, position = self.nodes[path[:depth]], position + len(segment)
        self.utterances[number] = self.nodes[path].tokens


def lines_of(paths: Sequence[Path], packed: bool) -> list[Line]:
    """Lines that hold each path once. If `packed`, paths with the same brief share lines."""
    lines: list[Line] = []
    limit = 0
    for number, path in sorted(enumerate(paths), key=lambda numbered: numbered[1]):
        nodes = lines[-1].nodes if lines else {}
        if not (path[:1] in nodes and len(lines[-1].ids) < limit if packed else path == next(reversed(nodes), None)):
            lines.append(Line())
            limit = sum(map(len, path)) + LINE_TOKENS
        lines[-1].add(number, path)
    return lines


def _first_of(*tokens: int | None) -> Segment:
    return tuple(token for token in tokens if token is not None)[:1]


def _shortened(segment: Segment, size: int) -> Segment:
    """Most of what is kept is its end: the start says who speaks; the end holds a goal, or a message's point."""
    start = size // 16
    return segment if len(segment) <= size else segment[:start] + segment[len(segment) - (size - start) :]
