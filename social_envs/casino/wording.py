"""One spelling for each thing that the reader looks for.

No pattern of the reader repeats without a bound, except over one class of characters, so reading takes linear time.
"""

from social_envs.casino.rules import ITEMS, NAMES
from social_envs.gamekit.wording import NUMBER_WORDS, rewrites, rewritten

ITEM = f"(?:{'|'.join(ITEMS)})"

_SPELLINGS = rewrites(
    (r"\[done\]|[*_`\"“”]", ""),
    (r"[’‘]", "'"),
    (r"[–—→=]|->", "-"),
    (r"[^\w\n.,;:!?'()#>/&+|×-]+", " "),
    (r" ?[&+] ?", " and "),
    (r"\b(?:can ?not|can'?t|won'?t|(?:do|does|did|would|could|is|are)n'?t)\b", "not"),
    (r"\b(i|we|you)(?:'(?:ll|d|m|re|ve)| am| are)\b", r"\1"),
    (r"\b(?:im|ill|id)\b", "i"),
    (r"\bu\b", "you"),
    (r"\b(\d)x? ?(?=food|water|fire|wood|pack)", r"\1 "),
    (r"\b(?:fire? ?[wf]o{1,3}r?ds?|wood|(?<!in the )woods|logs?|(?<=\d )fires?)\b", "firewood"),
    (r"\b(?:waters|h2o)\b", "water"),
    (r"\bfoods\b", "food"),
    *((rf"\b{word}\b", str(count)) for count, word in enumerate(NUMBER_WORDS)),
)
_PRONOUNS = [
    rewrites((rf"\b{own.lower()}\b", "i"), (rf"\b{other.lower()}\b", "you")) for own, other in (NAMES, NAMES[::-1])
]


def plain(text: str, seat: int) -> str:
    """A message in lower case, with digits for numbers, "not" for any denial, and pronouns for the campers' names."""
    return rewritten(rewritten(text.lower(), _SPELLINGS), _PRONOUNS[seat]).strip()
