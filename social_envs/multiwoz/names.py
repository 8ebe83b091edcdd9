"""Which places a text names, in full or for short."""

from functools import cache

from social_envs.multiwoz.database import places
from social_envs.multiwoz.words import Phrases, Words, words

PLACE = "<place>"  # stands for a name, so that "City Centre North B and B" tells no area

# People leave these off the end of a name, unless what remains is an ordinary word.
_ENDINGS = {"and", "bar", "bed", "breakfast", "cafe", "cambridge", "coffee", "cucina", "grill", "guesthouse", "hotel"}
_ENDINGS |= {"house", "lodge", "noodle", "pizzeria", "restaurant", "shop", "steakhouse", "takeaway", "wine", "food"}
_ORDINARY = {"ask", "autumn", "bridge", "cambridge", "city centre north", "golden", "india", "j", "rice", "river"}
_ORDINARY |= {"worth", "two two", "one seven"}


def find_names(domain: str, text: Words) -> tuple[Words, list[str]]:
    """The text with `PLACE` for each name, and those places' full names in order."""
    masked: list[str] = []
    names, position = [], 0
    for start, end, name in _names(domain).find(text):
        masked += [*text[position:start], PLACE]
        names.append(name)
        position = end
    return (*masked, *text[position:]), names


def places_named(domain: str, text: str) -> list[str]:
    return list(dict.fromkeys(find_names(domain, words(text))[1]))


@cache
def _names(domain: str) -> Phrases[str]:
    meant: dict[Words, set[str]] = {}
    for name in places(domain):
        for form in _short_forms(words(name)):
            meant.setdefault(form, set()).add(name)
    short = {form: min(names) for form, names in meant.items() if len(names) == 1 and " ".join(form) not in _ORDINARY}
    forms = short | {words(name): name for name in places(domain)}
    possessives = {(*form[:-1], f"{form[-1]}s"): name for form, name in forms.items()}
    return Phrases(possessives | forms)


def _short_forms(name: Words) -> list[Words]:
    forms = [name[1:] if name[0] in ("the", "restaurant") else name]
    while len(forms[-1]) > 1 and forms[-1][-1] in _ENDINGS:
        forms.append(forms[-1][:-1])
    return [form for form in forms if form[-1] != "and"]
