"""One spelling for what people write in many ways: contractions, dashes, lists and numbers in words."""

import re
import unicodedata
from collections.abc import Callable

from text_to_num import alpha2digit

from social_envs.hico.values import unaccented

Replacement = str | Callable[[re.Match[str]], str]


class Rewrites:
    """Steps of (clues, pattern, replacement). To save time, a step runs only if one of its a|b clues is there."""

    def __init__(self, *steps: tuple[str, str, Replacement]) -> None:
        self._steps = [(clues.split("|"), re.compile(pattern), replacement) for clues, pattern, replacement in steps]

    def __call__(self, text: str) -> str:
        for clues, pattern, replacement in self._steps:
            for clue in clues:
                if clue in text:
                    text = pattern.sub(replacement, text)
                    break
        return text


_SIGNS = {
    "’": "'",
    "‘": "'",
    "–": "-",
    "‑": "-",
    "‐": "-",
    "−": "-",
    "—": " , ",
    "→": " to ",
    "&": " and ",
    "≥": " at least ",
    "≤": " at most ",
    "✅": " yes ",
    "✔": " yes ",
    "👍": " yes ",
    "❌": " no ",
    "🚫": " no ",
    "½": " half ",
    **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", ""),  # invisible
    **dict.fromkeys('_`"“”#$€£\t', " "),
}
_SIGN = re.compile(f"[{''.join(map(re.escape, _SIGNS))}]")
_CONTRACTIONS = {"m": " am", "re": " are", "ll": " will", "d": " would", "ve": " have", "s": " s"}
_MULTIPLES = {"k": 1000, "grand": 1000, "thousand": 1000, "hundred": 100, "million": 10**6, "dozen": 12}
_NUMBER_WORD = (
    r"zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thir|fif|twen|forty|hundred|thousand"
)
_NUMBER_RUN = re.compile(
    rf"\b(?=[zotfsenh])(?:{_NUMBER_WORD})[a-z]*(?:(?: and |[ -])(?:{_NUMBER_WORD}|million)[a-z]*){{0,12}}"
)

# Single words, and the words that they stand for.
SHORT_FORMS = {
    **dict.fromkeys(["cant", "cannot", "unable"], ("can", "not")),
    **{f"{verb}nt": (verb, "not") for verb in ("do", "does", "is", "are", "could", "would", "did")},
    "wont": ("will", "not"),
    "im": ("i", "am"),
    "u": ("you",),
    "ur": ("your",),
    "r": ("are",),
    "okay": ("ok",),
}


def _as_decimal(match: re.Match[str]) -> str:
    return f"{int(match[1] or 0) + unicodedata.numeric(match[2]):.3g}"


def _multiplied(match: re.Match[str]) -> str:
    return str(round((float(match[1]) + 0.5 * bool(match[3])) * _MULTIPLES[match[2]]))


# Taking off accents would run these digits together, or pull them apart: 1½ would start with 11, and 10² would be 102.
_TYPESET_NUMBERS = Rewrites(
    ("½|¼|¾|⅓|⅔", r"(?:(\d) ?(?=[½¼¾⅓⅔])|(?=[¼¾⅓⅔]))(.)", _as_decimal),
    ("²|³", r"(?<!\d)\d+[²³]", " figure "),
    ("\u2009|\u202f", r"(?<=\d)[\u2009\u202f](?=\d{3}\b)", ""),
    ("", r"[^\D0-9]", lambda digit: str(int(digit[0]))),
)
_LAYOUT = Rewrites(
    ("[done]|**", r"\[done\]|\*\*", ""),
    ("  ", "  +", " "),
    ("\n", r"(?m)^ ?(?:[-*•+>]|\d[.)](?= \S))(?: |$)", "• "),
    (",", r",(?<=\d,)(?=\d{3}\b)", ""),
    (".m", r"\b([ap])\.m\b(?:\.(?= ?[a-z,-]))?", r"\1m"),
    (">=|<=", "([<>])=", lambda sign: " at least " if sign[1] == ">" else " at most "),
    ("n't", r"\b(?:(ca)|(wo))n't|n't", lambda verb: "can not" if verb[1] else "will not" if verb[2] else " not"),
    ("let's", "let's", "lets"),
    ("'", r"'(m|re|ll|d|ve|s)\b", lambda ending: _CONTRACTIONS[ending[1]]),
    ("non-|no-go|breaker", r"\b(non|no|deal)[- ](negotiable|starter|go\b|breaker)", r"\1\2"),
)
# What text2num gets wrong unaided: "2 thousand", "a hundred", "between two hundred and three hundred", dozens.
_BEFORE_WORDS = Rewrites(
    ("", r"(\d(?<!\d\d)\d{0,8}(?:\.\d{1,3})?) ?(k|thousand|hundred|million)\b( and a half)?", _multiplied),
    ("a hundred|a thousand", r"\ba (?=hundred|thousand)", "one "),
    ("hundred and|thousand and", r"\b(hundred|thousand) and (?=(?:[a-z-]{3,12} )\1\b)", r"\1  and "),
)
_AFTER_WORDS = Rewrites(
    ("dozen", r"\b(?:a )?half[ -](?:a[ -])?dozen\b", "6"),
    ("dozen", r"\b(\d{1,3}) and a half dozen\b", r"\1.5 dozen"),
    ("dozen", r"\b(?:an? (?:even |full |round )?)?(?<!\d )dozen\b", "1 dozen"),
    ("dozen|grand", r"\b(\d{1,3}(?:\.5)?) (dozen|grand)\b( and a half)?", _multiplied),
)


def plain(text: str) -> str:
    """Lower case without accents, markup or contractions."""
    if not text.isascii():
        text = _TYPESET_NUMBERS(text)
    return _LAYOUT(unaccented(_SIGN.sub(lambda sign: _SIGNS[sign[0]], text)).casefold())


def with_digits(text: str) -> str:
    return _AFTER_WORDS(_NUMBER_RUN.sub(_in_digits, _BEFORE_WORDS(text)))


def _in_digits(run: re.Match[str]) -> str:
    return str(alpha2digit(run[0].replace("-", " "), "en", threshold=0))
