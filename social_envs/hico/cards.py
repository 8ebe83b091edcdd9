"""Fill the placeholders of contexts and cards, so that text and verifier can't drift apart."""

from collections.abc import Mapping
from functools import lru_cache
from string import Formatter
from typing import Any

from social_envs.core.errors import suggest
from social_envs.hico.family import Family
from social_envs.hico.values import placeholders


def context_text(setting: Family[Any], template: str) -> str:
    return _fill(template, _public(setting))


def card_text(setting: Family[Any], template: str, card: object) -> str:
    """The card in words. A condition that the template leaves out is added in a plain sentence."""
    wording = setting.wording(card)
    used = {setting.synonyms.get(name, name) for _, name in _parts(template) if name}
    added = [
        sentence
        for name, sentence in setting.sentences.items()
        if name in wording and not used & {name, name.partition(".")[0]}
    ]
    return _fill(" ".join([template, *added]), _public(setting) | wording)


def _public(setting: Family[Any]) -> dict[str, str]:
    return placeholders({name: value for name, value in vars(setting).items() if name != "names"})


def _fill(template: str, texts: Mapping[str, str]) -> str:
    try:
        return "".join(text + ("" if name is None else texts[name]) for text, name in _parts(template)).strip()
    except KeyError as error:
        unknown, known = f"{{{error.args[0]}}}", (f"{{{name}}}" for name in texts)
        raise ValueError(f"unknown placeholder {unknown}. {suggest(unknown, known)}") from None


@lru_cache(maxsize=4096)
def _parts(template: str) -> list[tuple[str, str | None]]:
    try:
        return [(text, name and name.strip()) for text, name, _, _ in Formatter().parse(template)]
    except ValueError:
        raise ValueError("a brace has no partner; write {{ and }} for braces that are text") from None
