"""The assistant's search of the database: how it is written, and what it answers."""

import re

from social_envs.multiwoz.database import AMENITIES, SLOTS, Constraints, label, listing, places, values_of
from social_envs.multiwoz.mentions import INDIFFERENT, indifferent, mentions
from social_envs.multiwoz.names import PLACE, find_names
from social_envs.multiwoz.words import Words, words

SEARCH_LIMIT = 6  # in one episode
ROWS_SHOWN = 3
EXAMPLES = {
    "hotel": "search: guesthouse, north, cheap, 4 stars, parking, wifi",
    "restaurant": "search: thai, west, cheap",
}

_SEARCH = r"search(?:_[a-z]{1,12})?"
_COMMAND = re.compile(
    rf"^[^\w\n]{{0,8}}{_SEARCH}[*_ ]{{0,3}}[:({{]"  # as the brief asks for it, or as a call
    rf"|[\[<]{_SEARCH}\b|[\"']{_SEARCH}[\"'](?= ?[:,}}])",  # as a tag, or in JSON
    re.IGNORECASE | re.MULTILINE,
)
_LOOSE_COMMAND = re.compile(
    rf"^[^\w\n]{{0,8}}(?:{_SEARCH}|searching)\b(?![ *_]{{1,3}}(?:results?|summary|shows|found|complete))"
    rf"|(?<!my )(?<!the )(?<!our )\b(?:{_SEARCH}|searching)[*_ ]{{0,3}}[:({{]",
    re.IGNORECASE | re.MULTILINE,
)
_SIGNS_OF_SPEECH = {"?", "i", "id", "ill", "im", "ive", "we", "you", "your"}
_FILLER = {*SLOTS["hotel"], "food", "cuisine", "pricerange", "range", "priced", "star", "rating", "name", "location"}
_FILLER |= {"a", "an", "the", "in", "for", "with", "and", "or", "of", "no", "yes", "not", "without", "free", "any"}
_FILLER |= {"place", "places", "to", "stay", "restaurant", "restaurants", "hotel", "hotels", "cambridge", "town"}
_FILLER |= {"search", "query", "arguments", "parameters", "null", "none", "done", "on", PLACE, *INDIFFERENT}


def write_search(constraints: Constraints) -> str:
    return "search: " + ", ".join(label(slot, value) for slot, value in constraints.items())


def find_query(domain: str, text: str) -> str | None:
    """What a message searches for, or None if it is speech. Of several searches, the first counts."""
    if "search" not in text.casefold():  # as in most messages, and the patterns take far longer to tell
        return None
    if command := _COMMAND.search(text):
        return _query(text[command.end() :])
    if not (command := _LOOSE_COMMAND.search(text)):
        return None
    # "SEARCH north" is a search. "Before I search: do you need parking?" is meant for the visitor.
    query = _query(text[command.end() :])
    return query if _SIGNS_OF_SPEECH.isdisjoint(words(query)) and answer(domain, query)[1] else None


def _query(after_command: str) -> str:
    query, _, rest = after_command.partition("\n")
    # The terms may follow on lines of their own, as a list or as JSON, up to a blank line.
    if not any(word.isalnum() for word in words(query)) or query.rstrip().endswith((",", "{")):
        query += "\n" + rest.lstrip().partition("\n\n")[0]
    second = _LOOSE_COMMAND.search(query, 1)
    return query[: second.start()] if second and second[0].endswith(":") else query


def answer(domain: str, query: str) -> tuple[str, bool]:
    """The database's answer, and whether the query could be understood."""
    text, names = find_names(domain, words(query))
    if names:
        return _rows([listing(places(domain)[name]) for name in dict.fromkeys(names)], "Found"), True
    wanted, unknown = _terms(domain, text)
    ignored = f" Not understood: {' '.join(unknown)[:60]}." if unknown else ""
    if not wanted:
        return f"Nothing to search for.{ignored} {_help(domain)}", False
    fixed = {slot: values[0] for slot, values in wanted.items() if len(values) == 1}
    found = [p for p in places(domain).values() if all(p.values[slot] in values for slot, values in wanted.items())]
    terms = ", ".join(" or ".join(label(slot, value) for value in values) for slot, values in wanted.items())
    if not found:
        return f"No match for {terms}.{ignored}", True
    return _rows([listing(place, without=fixed) for place in found], f"{len(found)} for {terms}") + ignored, True


def _terms(domain: str, text: Words) -> tuple[dict[str, list[str]], list[str]]:
    """The values allowed in each slot, and the words that mean nothing here."""
    wanted: dict[str, list[str]] = {}
    unknown = []
    for part in " ".join(word if word.isalnum() or word == "=" else "," for word in text).split(","):
        clause, used = tuple(part.split()), set[int]()
        for slot, value, start, end in mentions(domain, clause):
            used.update(range(start, end))
            if value != "no" or not indifferent(clause):  # "no parking needed" rules out no place
                wanted[slot] = sorted({*wanted.get(slot, ()), value})
        unknown += [word for n, word in enumerate(clause) if n not in used and word.isalnum() and word not in _FILLER]
    if len(wanted.get("type", ())) > 1 and "or" not in text:
        wanted["type"] = ["guesthouse"]  # "hotel" then stands for any place to stay
    return {slot: wanted[slot] for slot in SLOTS[domain] if slot in wanted}, unknown


def _rows(rows: list[str], heading: str) -> str:
    return f"{heading}: {'; '.join(rows[:ROWS_SHOWN])}{'; ...' if len(rows) > ROWS_SHOWN else '.'}"


def _help(domain: str) -> str:
    slots = [slot if slot in AMENITIES else f"{slot} ({', '.join(values_of(domain, slot))})" for slot in SLOTS[domain]]
    return f'Give a name, or any of: {", ".join(slots)}. For example "{EXAMPLES[domain]}".'
