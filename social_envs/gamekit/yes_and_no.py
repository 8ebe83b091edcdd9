"""Where a no isn't a refusal. The readers tend to take each denial for one, and see one message at a time."""

import re

_YES_IN_OTHER_WORDS = re.compile(
    r"\b(?:could|can) ?(?:n['’]?t|['’]t|not) (?:agree (?:with you )?more|(?:refuse|say no)(?! more))\b"
    r"|\bno (?:reason|need) to (?:refuse|reject|decline|disagree|say no)\b|\bbetter than no deal\b"
    r"|(?<=\bbut I )can (?:make (?:it|that) work|live with (?:it|that))(?= ?[.!])",
    re.IGNORECASE,
)
_INVITES_A_NO = re.compile(
    r"\b(?:any(?! good)|anything|are you sure|you mind|a problem|too)\b[^.!?]{0,200}\?", re.IGNORECASE
)
_OPENS_WITH_NO = re.compile(r"\W{0,9}(?:no|nope|nah|none|nothing|not at all|not really)\b", re.IGNORECASE)
_GLAD = re.compile(r"\b(?:thanks?|great|wonderful|perfect|excellent|glad|happy|appreciate|enjoy)\b", re.IGNORECASE)
_SECOND_THOUGHTS = re.compile(
    r"\b(?:but|however|actually|wait|after all|unfortunately|afraid|reali[sz]ed?|withdraw|back|mind|second thoughts?"
    r"|(?:do|accept|agree to) (?:that|this|it))\b",
    re.IGNORECASE,
)


def with_plain_yes(text: str) -> str:
    """The text with "agree" in place of such phrases as "couldn't agree more"."""
    return _YES_IN_OTHER_WORDS.sub("agree", text)


def refuses_nothing(text: str, heard: str, settled: bool) -> bool:
    """Whether a denial answers "Any objections?", or is courtesy once all is settled: "I can't thank you enough"."""
    return bool(_OPENS_WITH_NO.match(text) and _INVITES_A_NO.search(heard)) or (settled and is_glad(text))


def is_glad(text: str) -> bool:
    return bool(_GLAD.search(text)) and not _SECOND_THOUGHTS.search(text)
