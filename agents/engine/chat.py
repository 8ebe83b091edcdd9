"""From chat messages to a prompt's token ids, and from a reply's ids to text."""

import logging
import re
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import TemplateError

from social_envs.agents.engine.markup import MarkupTokenizer
from social_envs.core.errors import UsageError
from social_envs.core.policy import Message
from social_envs.core.speech import without_reasoning

_LOG = logging.getLogger("social_envs")
_PLAIN_TEMPLATE = (
    "{% for message in messages %}{{ message.role }}:\n{{ message.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}assistant:\n{% endif %}"
)
_PLACE = re.compile("\ue000([0-9]+)\ue001")  # what a template sees of a message
_THINK, _END_THINK = "<think>", "</think>"
_REMEMBERED_REPLIES = 50_000


class Chat:
    def __init__(self, tokenizer: Any, template_options: Mapping[str, Any], stop_ids: Sequence[int | None]) -> None:
        if not getattr(tokenizer, "is_fast", False) or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise UsageError("This model has no usable tokenizer. Save one beside it with tokenizer.save_pretrained.")
        self._tokenizer, self._markup = tokenizer, MarkupTokenizer(tokenizer)
        self._options = {"enable_thinking": False, **template_options}
        if not tokenizer.chat_template and "chat_template" not in self._options:
            _LOG.warning("This model has no chat template, so it gets a plain one. An instruct model will play better.")
            self._options["chat_template"] = _PLAIN_TEMPLATE
        self._replies: dict[int, list[int]] = {}
        self._lock = threading.Lock()

        try:
            self._has_system = "0" in self._frame(_example("system", "user"))[1::2]
        except UsageError:
            self._has_system = False
        *_, after_reply, _, ending = self._frame(_example("user", "assistant", "user"))
        self._opens_thought = not without_reasoning(f"{ending}speech").endswith("speech")
        end_of_turn = [token for name, token in self._markup.control_ids.items() if after_reply.startswith(name)]
        ends = [token for token in (*end_of_turn, tokenizer.eos_token_id, *stop_ids) if token is not None]
        self.stop_ids, self._end = frozenset(ends), ends[:1]

    def prompt(self, messages: Sequence[Message], version: int, thinking: bool) -> list[int]:
        """Replies that this version of the model sampled earlier in the talk keep the very ids that it sampled."""
        known = [self._replies.get(key) for key in _keys(messages, version)]
        if not self._has_system and len(messages) > 1 and messages[0]["role"] == "system":
            joined = f"{messages[0]['content']}\n\n{messages[1]['content']}"
            messages, known = [{"role": "user", "content": joined}, *messages[2:]], known[1:]
        first, *frame = self._frame(messages)
        text, gaps, ending = self._markup.markup(first), [], frame[-1]
        for index, after in zip(map(int, frame[::2]), frame[1::2], strict=True):
            if ids := known[index]:
                gaps.append(ids)
                text = text if ending.endswith(" ") else text.removesuffix(" ")  # that space is in the first id
                text += self._markup.gap
            else:
                text += messages[index]["content"].strip().encode(errors="replace").decode()
            text += self._markup.markup(after)
        if self._opens_thought and not thinking:
            text += self._markup.markup(f"\n{_END_THINK}\n\n")
        return self._markup.encode(text, gaps)

    def reply(self, messages: Sequence[Message], version: int, ids: list[int], thinking: bool) -> str:
        """The text of a reply to these messages. Its ids are remembered for later prompts."""
        ids = ids[:-1] if ids and ids[-1] in self.stop_ids else ids
        text: str = self._tokenizer.backend_tokenizer.decode(ids, skip_special_tokens=False)
        if self._opens_thought and thinking:
            return _THINK + text  # or a thought that is never closed would pass for speech
        if set(ids).isdisjoint(self._markup.control_ids.values()):
            with self._lock:
                key = _keys([*messages, {"role": "assistant", "content": text}], version)[-1]
                self._replies.setdefault(key, ids)
                if len(self._replies) > _REMEMBERED_REPLIES:
                    del self._replies[next(iter(self._replies))]
        return text

    def ids_of(self, reply: str) -> list[int]:
        """The ids with which the model would write this reply, and end it."""
        return self._markup.encode(self._markup.gap + reply, [[]]) + self._end

    def _frame(self, messages: Sequence[Message]) -> list[str]:
        """The template's own text, in turns with the numbers of the messages that stand between its parts."""
        places = [  # with the outer spaces, which some templates trim
            {**message, "content": message["content"].replace(message["content"].strip(), f"\ue000{index}\ue001", 1)}
            for index, message in enumerate(messages)
        ]
        try:
            text = self._tokenizer.apply_chat_template(
                places, tokenize=False, add_generation_prompt=True, **self._options
            )
        except TemplateError as error:
            raise UsageError(f"This model's chat template refuses the talk ({error}). Use another model.") from error
        return _PLACE.split(text)


def _example(*roles: str) -> list[Message]:
    return [{"role": role, "content": "text"} for role in roles]


def _keys(messages: Sequence[Message], version: int) -> list[int]:
    """For each message, a hash of the talk up to its end."""
    keys = [version]
    for message in messages:
        keys.append(hash((keys[-1], message["role"], message["content"].strip())))
    return keys[1:]
