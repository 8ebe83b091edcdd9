"""Ways for tests to run the manual's examples."""

import re
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).parents[1]
_TABLES = (
    "gymnasium.registry",
    "social_envs.core.registry._factories",
    "social_envs.agents.programmed._players",
    "social_envs.hico.families.KNOWN_FAMILIES",
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run(page):
    """Run a page's Python blocks, and return what they define."""
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    return namespace


@contextmanager
def unregistering():
    """Whatever is registered inside is forgotten afterwards."""
    with ExitStack() as stack:
        for table in _TABLES:
            stack.enter_context(patch.dict(table))
        yield
