"""What every programmed MultiWOZ player starts from: its own brief, its searches, and the talk as it understands it."""

import json
from collections.abc import Callable
from itertools import pairwise
from random import Random

from social_envs.core.policy import Observation
from social_envs.core.state import GAME
from social_envs.gamekit.players import SeatedPlayer
from social_envs.multiwoz.database import Constraints, in_english
from social_envs.multiwoz.names import places_named
from social_envs.multiwoz.records import write_record
from social_envs.multiwoz.search import SEARCH_LIMIT
from social_envs.multiwoz.talk import Line, follow

TOPICS = {
    "type": "type of accommodation",
    "food": "cuisine",
    "area": "area",
    "price": "price range",
    "stars": "star rating",
    "parking": "parking",
    "wifi": "wifi",
}
QUESTIONS = ("What are your preferences for {}?", "What do you need as to {}?", "Please tell me your wishes for {}.")
NEEDS = ("I'd like {}.", "I'm looking for {}.", "I need {}.")
RECOMMENDATIONS = ("I recommend {}.", "I suggest {}.", "My recommendation is {}.")


class Seat:
    """One player's knowledge at one move. It is built from the observation alone."""

    def __init__(self, observation: Observation) -> None:
        self.facts, self._schema = json.loads(observation["facts"]), observation["schema"]
        self.domain: str = self.facts["family"]
        self.constraints: Constraints = self.facts.get("constraints", {})  # the assistant's are empty unless revealed
        self.rng = Random(int(observation["seed"]))
        self.searches: dict[str, list[str]] = {}  # the places that each one found
        self.searches_left, spoken = SEARCH_LIMIT, []
        for turn, following in pairwise([*observation["turns"], None]):
            # A search is a message that the game answers.
            if turn and turn["text"] and following and following["agent"] == GAME:
                self.searches[turn["text"]] = places_named(self.domain, following["text"])
                self.searches_left -= 1
            elif turn and turn["agent"] != GAME:
                spoken.append((turn["agent"], turn["text"]))
        self.talk = follow(self.domain, spoken)

    @property
    def heard(self) -> Line | None:
        return self.talk.lines[-1] if self.talk.lines else None

    @property
    def wanted(self) -> Constraints:
        return self.constraints or self.talk.wanted

    @property
    def directory(self) -> list[str]:
        names: list[str] = json.loads(self._schema)["properties"]["name"]["enum"]
        return names

    def ask(self, slots: tuple[str, ...]) -> str:
        return self.rng.choice(QUESTIONS).format(", ".join(TOPICS[slot] for slot in slots))

    def tell(self, constraints: Constraints) -> str:
        wish = in_english(constraints)
        return self.rng.choice(NEEDS).format(wish if {"type", "food"} & set(constraints) else f"a place {wish}")

    def recommend(self, name: str) -> str:
        return self.rng.choice(RECOMMENDATIONS).format(name)

    def write(self, name: str | None) -> str:
        return write_record(name)


class Player(SeatedPlayer[Seat, str | None]):
    """A way to play each seat, and to choose the place for the assistant's record."""

    seat_type = Seat

    def __init__(
        self, assist: Callable[[Seat], str], visit: Callable[[Seat], str], choose: Callable[[Seat], str | None]
    ) -> None:
        self._by_seat, self._choose = (assist, visit), choose

    def speak(self, me: Seat) -> str:
        return self._by_seat[int(me.facts["seat"])](me)

    def record(self, me: Seat) -> str | None:
        return self._choose(me)
