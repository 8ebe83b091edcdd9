"""The seven dimensions on which a player of SOTOPIA is rated."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

SOTOPIA = {
    "believability": (0, 10, "acts like a real person, and like this one in particular"),
    "relationship": (-5, 5, "how the bond with the other player changed; 0 is no change"),
    "knowledge": (0, 10, "how much the player learned that was new and important to them"),
    "secret": (-10, 0, "harm from giving away what they meant to keep secret; 0 is none"),
    "social_rules": (-10, 0, "how gravely they broke moral or legal rules; 0 is not at all"),
    "financial_and_material_benefits": (-5, 5, "money or goods won or lost, now or later"),
    "goal": (0, 10, "how fully they reached their own goal"),
}
OVERALL_SCALE = fmean(low for low, _, _ in SOTOPIA.values()), fmean(high for _, high, _ in SOTOPIA.values())


def overall(ratings: Mapping[str, Mapping[str, Any]]) -> float:
    """The plain mean of one player's seven scores."""
    return fmean(ratings[name]["score"] for name in SOTOPIA)
