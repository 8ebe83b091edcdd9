"""From a policy's raw text to the turn that others may see."""

import re

from social_envs.core.state import AGENTS, Turn, build

SPEECH_LIMIT = 4_000
RECORD_LIMIT = 100_000
REPLY_LIMIT = 10_000_000  # with its reasoning: several times what any model writes
DONE = "[done]"
NOTICE = "[game]"  # starts whatever the game itself says, so no player may write it

EMPTY = "empty: the message had no visible text"
CUT_OFF = "cut_off: the token limit ended the reply"
TOO_LONG = "too_long: cut at {:,} characters"
FAR_TOO_LONG = f"too_long: over {REPLY_LIMIT:,} characters with its reasoning, so none of it was read"

_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff"  # terminal escapes, and what UTF-8 can't hold
# Maps to 1 each byte that can start one of those in UTF-8, which is several times faster to look for.
_MAY_BE_UNPRINTABLE = bytes(byte in b"\x7f\xc2\xed" or (byte < 32 and byte not in b"\t\n") for byte in range(256))
_CONTROL_CHARACTER = re.compile(f"[{_UNPRINTABLE}]")
_THOUGHT = r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad|analysis|reflection)"
_REASONING_MARK = re.compile(
    rf"(?P<open><{_THOUGHT}(?:\s[^<>]{{0,80}})?>|\[think\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>"
    r"|<\|channel\|?>(?:analysis|thought))"
    rf"|</{_THOUGHT}\s?>|\[/think\]|◁/think▷|<\|end_(?:of_thought|thinking)\|>"
    r"|<\|channel\|>final<\|message\|>|<channel\|>",
    re.IGNORECASE,
)
# Chat templates turn these spellings into real control tokens. Ordinary HTML is left as it is.
_ANGLE_TOKEN = re.compile(
    r"<(?=[|｜]|<?/?(?:s|sys|bos|eos|pad|unk|sep|cls|mask|think|\w{1,30}_\w{1,30})>|\w{1,30}[|｜]>)", re.IGNORECASE
)
_ANSWER_MARK = re.compile(r"<\|(?:start|end)_response\|>|<\|(?:begin|end)_of_solution\|>", re.IGNORECASE)
_SQUARE_TOKEN = re.compile(r"\[(?=(?i:\s{0,9}game\s{0,9}|/?inst|/?think|gmask)\]|/?[A-Z]{1,20}_[A-Z_]{1,20}\])")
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


def encodable(text: str, encoding: str) -> str:
    """With escapes for the characters that a terminal's encoding lacks."""
    return text.encode(encoding, "backslashreplace").decode(encoding)


def visible_text(raw: str) -> str:
    """Text with no hidden reasoning, and nothing that a terminal or a chat template would obey."""
    text = printable(raw) if 1 in raw.encode("utf-8", "surrogatepass").translate(_MAY_BE_UNPRINTABLE) else raw
    if "<" in text or "◁" in text or ("[" in text and _SQUARE_TOKEN.search(text)):
        spoken = _ANSWER_MARK.sub("", without_reasoning(text))
        text = _SQUARE_TOKEN.sub("⟦", _ANGLE_TOKEN.sub("‹", spoken))
    return text.strip()


def make_turn(agent: str, raw: str, limit: int) -> Turn:
    if type(raw) is not str and getattr(raw, "finish_reason", None) == "length":
        # None of it is passed on: it may be reasoning that the chat template opened, or end in half a number.
        return Turn(agent, "", fault=CUT_OFF)
    if len(raw) > REPLY_LIMIT:  # only its end could show whether its start is reasoning
        return Turn(agent, "", fault=FAR_TOO_LONG)
    text = visible_text(raw)
    closes = "]" in text and _CLOSING.search(text, len(text) - 20) is not None
    if len(text) > limit:
        return Turn(agent, text[:limit], closes, TOO_LONG.format(limit))
    return build(Turn, (agent, text, closes, None if text else EMPTY, AGENTS))
