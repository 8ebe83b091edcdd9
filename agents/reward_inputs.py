"""What a reward model reads, in training and in use alike, and how several inputs share their common start.

An input is a path of segments: the brief, the messages so far, and the utterance. A segment attends to itself and to
those before it on its path, never to later ones. So paths that start alike can be packed into one line, as a tree, and
get the scores that they would get alone: 16 candidates cost one context, and all the turns of a talk one talk.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from social_envs.agents.token_tree import TokenTree, common_start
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
        said = self._segment(_SPEAKERS["assistant"] + (visible_text(utterance) or OWN_SILENCE))

        brief = _shortened(self._opening + self._segment(system), self.max_tokens * 3 // 4)
        room = self.max_tokens - len(brief)
        # An utterance gets one of two allowances, so that candidates of like length have the same context.
        short, long = self.max_tokens // 8, min(self.max_tokens // 4, room * 3 // 4)
        said = _shortened(said, long)
        room -= short if len(said) <= short else long
        kept: list[Segment] = []
        for message in (message for message in reversed(messages) if message["role"] != "system"):
            segment = self._segment(_SPEAKERS[message["role"]] + message["content"])
            if kept and len(segment) > room:
                break
            kept.append(_shortened(segment, room))
            room -= len(kept[-1])
        return (brief, *reversed(kept), said)

    def _tokenize(self, text: str) -> Segment:
        encoded = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return (*encoded["input_ids"], *self._closing)


class Line(TokenTree):
    """What one pass of the model reads."""

    def __init__(self) -> None:
        super().__init__()
        self.latest: Path = ()
        self.utterances: dict[int, slice] = {}  # the places of their tokens, by the number of their input

    def add(self, number: int, path: Path) -> None:
        kept = common_start(path, self.latest)
        self.grow(sum(map(len, path[:kept])), path[kept:])
        self.latest, self.utterances[number] = path, slice(self.path[-len(path[-1])], self.path[-1] + 1)


def lines_of(paths: Sequence[Path], packed: bool) -> list[Line]:
    """Lines that hold each path once. If `packed`, paths with the same brief share lines."""
    lines: list[Line] = []
    limit = 0
    for number, path in sorted(enumerate(paths), key=lambda numbered: numbered[1]):
        latest = lines[-1].latest if lines else ()
        if not (path[:1] == latest[:1] and len(lines[-1]) < limit if packed else path == latest):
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
