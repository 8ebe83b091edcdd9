"""Messages that no cache has seen."""

from itertools import count
from random import Random

TURNS = 20
_OPENINGS = "Thanks for the details,", "To be quite honest,", "Looking at my week,", "If it helps,", "As things stand,"
_STANCES = "I could manage about", "we might settle on", "I would rather not go over", "my side needs at least"
_ENDINGS = "if you can work with that.", "but tell me what you think.", "so how does that sound?", "or thereabouts."
_numbers = count(10)


def fresh_message(characters: int, rng: Random) -> str:
    """Whole sentences, each with a number that this process hasn't used."""
    text = ""
    while len(text) < characters - 40:
        text += f"{rng.choice(_OPENINGS)} {rng.choice(_STANCES)} {next(_numbers)} of them, {rng.choice(_ENDINGS)} "
    return text.strip()


def fresh_talk(seed: int, characters: int = 100, offers: bool = False, turns: int = TURNS) -> list[str]:
    """With `offers`, each message ends in one of TextArena's moves."""
    rng, moves = Random(seed), [" [Offer: 2 Wheat -> 1 Wood]", " [Deny]"] if offers else [""]
    return [fresh_message(characters, rng) + moves[turn % len(moves)] for turn in range(turns)]
