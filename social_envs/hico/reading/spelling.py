"""One spelling for what people write in many ways: contractions, dashes, lists and numbers in words."""

import re
from collections.abc import Callable

from text_to_num import alpha2digit

from social_envs.hico.values import unaccented

Rewrite = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]

_SIGNS = str.maketrans(
    {"’": "'", "‘": "'", "–": "-", "‑": "-", "‐": "-", "−": "-", "—": " , ", "→": " to ", "&": " and ", "_": " "}
    | {"≥": " at least ", "≤": " at most ", "✅": " yes ", "✔": " yes ", "👍": " yes ", "❌": " no ", "🚫": " no "}
    | dict.fromkeys('`"“”#$€£', " ")
)
_SHORT_FORMS = {
    **dict.fromkeys(["can't", "cant", "cannot", "unable"], "can not"),
    **dict.fromkeys(["won't", "wont"], "will not"),
    **{f"{verb}nt": f"{verb} not" for verb in ("do", "does", "is", "are", "could", "would", "did")},
    "let's": "lets",
    "im": "i am",
    "u": "you",
    "ur": "your",
    "r": "are",
    "pls": "please",
    "okay": "ok",
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ll": " will",
    "'d": " would",
    "'ve": " have",
    "'s": " s",
    ">=": " at least ",
    "<=": " at most ",
    "non-negotiable": "nonnegotiable",
    "no-go": "nogo",
    "deal-breaker": "dealbreaker",
    "deal breaker": "dealbreaker",
    "non-starter": "nonstarter",
}
_SHORT_FORM = re.compile(
    "|".join(rf"\b{form}\b" if form[0].isalpha() and form != "n't" else rf"{form}(?![a-z])" for form in _SHORT_FORMS)
)
_MULTIPLES = {"k": 1000, "grand": 1000, "thousand": 1000, "hundred": 100, "million": 10**6, "dozen": 12}
_NUMBER_WORD = re.compile(
    r"\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thir|fif|twen|forty|hundred|thousand)"
)


def _multiplied(match: re.Match[str]) -> str:
    return str(round((float(match[1]) + 0.5 * bool(match[3])) * _MULTIPLES[match[2]]))


def rewrites(*pairs: tuple[str, str | Callable[[re.Match[str]], str]]) -> list[Rewrite]:
    return [(re.compile(pattern, re.MULTILINE), replacement) for pattern, replacement in pairs]


def rewritten(text: str, steps: list[Rewrite]) -> str:
    for pattern, replacement in steps:
        text = pattern.sub(replacement, text)
    return text


_LAYOUT = rewrites(
    (r"\[done\]|\*\*", ""),
    (r"[^\S\n]+", " "),
    (r"^ ?(?:[-*•+>]|\d[.)](?= \S))(?: |$)", "• "),
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"\b([ap])\.m\b\.?(?= ?[a-z,-])", r"\1m"),
    (r"\b([ap])\.m\b", r"\1m"),
)
# What text2num gets wrong unaided: "a hundred", "2 thousand", "five-day", "between two hundred and three hundred".
_BEFORE_WORDS = rewrites(
    (r"\b(\d{1,9}(?:\.\d{1,3})?) ?(k|grand|thousand|hundred|million)\b( and a half)?", _multiplied),
    (r"\ba (?=hundred|thousand)", "one "),
    (rf"({_NUMBER_WORD.pattern}[a-z]*)-(?= ?[a-z])", r"\1 "),
    (r"\b(hundred|thousand) and (?=(?:[a-z-]{3,12} )\1\b)", r"\1 , and "),
)
_AFTER_WORDS = rewrites(
    (r"(?<=\d) , and (?=\d)", " and "),
    (r"\b(?:a )?half[ -](?:a[ -])?dozen\b", "6"),
    (r"\b(\d{1,3}) and a half dozen\b", r"\1.5 dozen"),
    (r"\b(?:an? (?:even |full |round )?)?(?<!\d )dozen\b", "1 dozen"),
    (r"\b(\d{1,3}(?:\.5)?) (dozen|grand)\b( and a half)?", _multiplied),
)


def plain(text: str) -> str:
    """Lower case without accents, markup or contractions."""
    text = rewritten(unaccented(text.translate(_SIGNS)).casefold(), _LAYOUT)
    return _SHORT_FORM.sub(lambda form: _SHORT_FORMS[form[0]], text)


def with_digits(text: str) -> str:
    text = rewritten(text, _BEFORE_WORDS)
    if _NUMBER_WORD.search(text):
        text = "\n".join(alpha2digit(line, "en", threshold=0) for line in text.split("\n"))
    return rewritten(text, _AFTER_WORDS) if "dozen" in text or "grand" in text or ", and" in text else text
