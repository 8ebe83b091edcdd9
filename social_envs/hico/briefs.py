"""What a HICO player is told: the system message for a model, and the same facts as data for a program."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from social_envs.core.errors import UsageError
from social_envs.core.speech import DONE
from social_envs.core.state import Brief
from social_envs.hico.cards import card_text, context_text
from social_envs.hico.families import KNOWN_FAMILIES
from social_envs.hico.family import Family
from social_envs.hico.records import record_schema, to_json
from social_envs.hico.scenario import Scenario, adapter, as_table
from social_envs.hico.scenario_parser import load_card

HOW_TO_TALK = (
    "Talk in short, plain messages, and say only what is true. "
    f"End a message with {DONE} once you agree on the result. Afterwards each of you records the result alone."
)
NO_TALK = "You can't talk. Each of you records the plan alone."
RECORD_REQUEST = "Write down the result as one JSON object and nothing else."


class Role(NamedTuple):
    """A player's `facts`, read back."""

    setting: Family[Any]
    seat: int
    card: Any
    other_card: Any | None  # only when both cards are revealed


def write_brief(scenario: Scenario, world: int, seat: int, reveal: bool, talk: bool) -> Brief:
    setting, cards = scenario.setting, scenario.worlds[world]
    name, other = setting.names[seat], setting.names[1 - seat]
    own_card = card_text(setting, scenario.cards[seat], cards[seat])
    public, schema, form = _public_parts(setting)
    facts = {"game": "hico", **public, "seat": seat, "conditions": as_table(cards[seat])}
    if reveal:
        other_card = card_text(setting, scenario.cards[1 - seat], cards[1 - seat])
        conditions = f'Your conditions: {own_card}\n{other} was told: "{other_card}"'
        facts["other_conditions"] = as_table(cards[1 - seat])
    else:
        conditions = f"Only you know: {own_card}\n{other} has private conditions too."
    system = (
        f"You are {name}. {context_text(setting, scenario.context)}\n{setting.goal()}\n{conditions}\n"
        f"{HOW_TO_TALK if talk else NO_TALK}"
    )
    return Brief(name, system, to_json(facts), schema, form)


@lru_cache(maxsize=4096)
def read_role(facts: str) -> Role:
    data = json.loads(facts)
    if data.get("game") != "hico":
        raise UsageError("This agent plays only the hico games. Choose a model, py: or human as the agent.")
    setting = adapter(KNOWN_FAMILIES[data["family"]]).validate_python(data["public"] | {"names": data["names"]})
    seat, revealed = data["seat"], data.get("other_conditions")
    other_card = revealed and load_card(setting, 1 - seat, revealed)
    return Role(setting, seat, load_card(setting, seat, data["conditions"]), other_card)


@lru_cache(maxsize=4096)
def _public_parts(setting: Family[Any]) -> tuple[dict[str, Any], str, str]:
    public = {"family": setting.name, "names": setting.names, "public": as_table(setting)}
    form = f'{RECORD_REQUEST}\n{{"kind": "agreement", "terms": {setting.terms_form()}}}\n{setting.other_form()}'
    return public, record_schema(setting), form
