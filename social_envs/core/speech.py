"""From a policy's raw text to the turn that others may see."""

import re

from social_envs.core.state import Turn

SPEECH_LIMIT = 4_000
RECORD_LIMIT = 100_000
DONE = "[done]"
NOTICE = "[game]"  # starts whatever the game itself says, so no player may write it

EMPTY = "empty: the message had no visible text"
CUT_OFF = "cut_off: the token limit ended the reply"
TOO_LONG = "too_long: cut at {:,} characters"

_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff"  # terminal escapes, and what UTF-8 can't hold
_NEEDS_CARE = re.compile(rf"[<\[◁{_UNPRINTABLE}]")
_CONTROL_CHARACTER = re.compile(f"[{_UNPRINTABLE}]")
_THOUGHT = r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad|analysis|reflection)"
_REASONING_MARK = re.compile(
    rf"(?P<open><{_THOUGHT}(?:\s[^<>]{{0,80}})?>|\[think\]|◁think▷|<\|begin_of_thought\|>"
    r"|<\|channel\|?>(?:analysis|thought))"
    rf"|</{_THOUGHT}\s?>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>|<channel\|>",
    re.IGNORECASE,
)
# Chat templates turn these spellings into real control tokens. Ordinary HTML is left as it is.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|<?/?(?:s|sys|bos|eos|pad|unk|sep|cls|mask|think|\w{1,30}_\w{1,30})>|\w{1,30}[|｜]>)"
    r"|\[(?=\s{0,9}game\s{0,9}\]|/?(?:inst|think|gmask|(?-i:[A-Z]{1,20}_[A-Z_]{1,20}))\])",
    re.IGNORECASE,
)
_LOOKALIKE = {"<": "‹", "[": "⟦"}
_CLOSING = re.compile(r"\[done\][\W_]{0,12}\Z", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """Drop hidden reasoning, also when it is never closed, or was opened by the chat template."""
    visible: list[str] = []
    position = depth = 0
    for mark in _REASONING_MARK.finditer(text):
        if mark["open"]:
            if depth == 0:
                visible.append(text[position : mark.start()])
            depth += 1
        elif depth:
            depth -= 1
        else:
            visible.clear()
        position = mark.end()
    return "".join(visible) + ("" if depth else text[position:])


def printable(text: str) -> str:
    return _CONTROL_CHARACTER.sub("", text)


def visible_text(raw: str) -> str:
    """Text with no hidden reasoning, and nothing that a terminal or a chat template would obey."""
    if not _NEEDS_CARE.search(raw):
        return raw.strip()
    spoken = without_reasoning(printable(raw))
    return _CONTROL_TOKEN.sub(lambda bracket: _LOOKALIKE[bracket[0]], spoken).strip()


def make_turn(agent: str, raw: str, limit: int) -> Turn:
    text = visible_text(raw)
    closes = _CLOSING.search(text, max(0, len(text) - 20)) is not None
    fault = None
    if getattr(raw, "finish_reason", None) == "length":
        fault = CUT_OFF
    elif not text:
        fault = EMPTY
    elif len(text) > limit:
        fault = TOO_LONG.format(limit)
    return Turn(agent, text[:limit], closes, fault)
