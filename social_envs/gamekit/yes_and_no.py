"""Where a no isn't a refusal. The readers of all games take each denial for one, and see one message at a time."""

import re

_YES_BY_DENIAL = re.compile(
    r"\b(?:could|can) ?(?:n['’]?t|['’]t|not) (?:agree (?:with you )?more|(?:refuse|say no)(?! more))\b"
    r"|\bno reason to (?:refuse|reject|decline|disagree|say no)\b",
    re.IGNORECASE,
)
_INVITES_A_NO = re.compile(
    r"\b(?:any(?! good)|anything|are you sure|you mind|a problem|too)\b[^.!?]{0,200}\?", re.IGNORECASE
)
_OPENS_WITH_NO = re.compile(r"\W{0,9}(?:no|nope|nah|none|nothing|not at all|not really)\b", re.IGNORECASE)


def with_plain_yes(text: str) -> str:
    """The text with "agree" in place of such phrases as "couldn't agree more"."""
    return _YES_BY_DENIAL.sub("agree", text)


def reassures(heard: str, answer: str) -> bool:
    """Whether the answer is a no to such a question as "Any objections?" or "Anything else?"."""
    return bool(_OPENS_WITH_NO.match(answer) and _INVITES_A_NO.search(heard))
