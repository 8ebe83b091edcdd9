"""Keep keys out of text that is shown or saved. Servers repeat them in their errors."""

import os
import re

SHORTEST_KEY = 8  # anything shorter may be a placeholder such as "none", or an everyday word
_NAMES_A_KEY = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)


def without_keys(text: str, key: str = "") -> str:
    """The text without `key` and the environment's keys, also where JSON, HTML or a URL has escaped them."""
    others = (value.strip() for name, value in os.environ.items() if _NAMES_A_KEY.search(name))
    keys = {key, *(other for other in others if len(other) >= SHORTEST_KEY)} - {""}
    for secret in sorted(keys, key=len, reverse=True):
        spelled = "".join(sign if sign.isalnum() else rf"(?:{re.escape(sign)}|[\\%&]\S{{1,5}}?)" for sign in secret)
        text = re.sub(spelled if len(secret) >= SHORTEST_KEY else rf"(?<!\w){spelled}(?!\w)", "[key]", text)
    return text
