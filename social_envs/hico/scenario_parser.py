"""From one `[[scenario]]` table to a `Scenario` that is proved sound, or to a list of what is wrong with it."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, ValidationError

from social_envs.core.errors import UsageError, suggest
from social_envs.core.speech import SPEECH_LIMIT
from social_envs.gamekit.scenarios import Split
from social_envs.hico.cards import card_text, context_text
from social_envs.hico.families import KNOWN_FAMILIES
from social_envs.hico.family import Family, Pair, Table
from social_envs.hico.plan import DECLINE
from social_envs.hico.records import write_record
from social_envs.hico.scale import Scale
from social_envs.hico.scenario import Scenario, adapter
from social_envs.hico.values import Name, Positive, fold, parse_clock, parse_whole

T = TypeVar("T")
Prose = Annotated[str, AfterValidator(lambda text: unicodedata.normalize("NFC", " ".join(text.split())))]

MOST_SHOWN = 50  # one slip in a generated file can stand in each of its thousands of scenarios
LONGEST_TELLING = SPEECH_LIMIT - 300  # the rest of the message is for a question or a refusal
LONG_TELLING = 500  # from here on it is worth the time to try the reader on it


class ScenarioError(UsageError):
    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        more = len(self.problems) - MOST_SHOWN
        return "\n".join([*self.problems[:MOST_SHOWN], *([f"... and {more:,} more problems"] if more > 0 else [])])


@dataclass(frozen=True)
class _ScenarioTable(Table):
    id: Name
    family: Name
    context: Prose
    public: dict[str, Any]
    role: list[dict[str, Any]]
    split: Annotated[Split, BeforeValidator(lambda name: fold(str(name)))] | None = None
    scale: dict[str, Any] | None = None


@dataclass(frozen=True)
class _RoleTable(Table):
    name: Name
    conditions: dict[str, Any]
    card: Prose = ""
    twin: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _ScaleTable(Table):
    min: Any
    max: Any
    step: Positive = 1


def parse_scenario(data: object) -> Scenario:
    table = _load(_ScenarioTable, data, "")
    if table.family not in KNOWN_FAMILIES:
        raise ScenarioError(f"family: there is no family {table.family!r}. {suggest(table.family, KNOWN_FAMILIES)}")
    if len(table.role) != 2:
        raise ScenarioError(f"role: found {len(table.role)}; give exactly two [[scenario.role]] tables")
    roles = [_load(_RoleTable, role, f"role[{seat}]") for seat, role in enumerate(table.role)]
    if fold(roles[0].name) == fold(roles[1].name):
        raise ScenarioError(f"role[1].name: both roles are called {roles[0].name!r}; give them different names")
    setting = _load(KNOWN_FAMILIES[table.family], table.public | {"names": [role.name for role in roles]}, "public")
    with _blame("context"):
        context_text(setting, table.context)
    worlds = _worlds(setting, roles)
    scale = None if table.scale is None else _scale(setting, _load(_ScaleTable, table.scale, "scale"))
    return Scenario(table.id, table.split, table.context, setting, (roles[0].card, roles[1].card), worlds, scale)


def load_card(setting: Family[Any], seat: int, conditions: Mapping[str, Any], where: str = "conditions") -> Any:
    card: Any = _load(setting.card_types[seat], conditions, where)
    with _blame(where):
        return setting.checked(card)


def _worlds(setting: Family[Any], roles: list[_RoleTable]) -> tuple[Pair[Any], Pair[Any]]:
    cards, twins, differing = [], [], []
    for seat, role in enumerate(roles):
        card = twin = load_card(setting, seat, role.conditions, f"role[{seat}].conditions")
        if role.twin:
            twin = load_card(setting, seat, role.conditions | role.twin, f"role[{seat}].twin")
        with _blame(f"role[{seat}].card"):
            card_text(setting, role.card, card)
        cards.append(card)
        twins.append(twin)
        differing += [f"role[{seat}].twin.{key}" for key, value in vars(twin).items() if value != vars(card)[key]]
    if not differing:
        raise ScenarioError("twin: the worlds are the same; give one role a twin that changes one of its conditions")
    if len(differing) > 1:
        raise ScenarioError(f"{' and '.join(differing)}: the worlds must differ in exactly one condition; keep one")
    worlds = (cards[0], cards[1]), (twins[0], twins[1])
    if shared := setting.shared_plan(*worlds):
        record = write_record(setting, shared)
        raise ScenarioError(f"{differing[0]}: {record} is right in both worlds; change the twin so that no record is")
    for world in worlds:
        _check_tellable(setting, world)
    return worlds


def _check_tellable(setting: Family[Any], world: Pair[Any]) -> None:
    """A scripted player tells its card and names a plan in one message, which must be neither cut nor unread."""
    plan = setting.solve(world)
    offer = "" if plan == DECLINE else setting.describe(plan)
    for seat, card in enumerate(world):
        told = max(setting.disclosures(card), key=len)
        too_long = len(told) + len(offer) > LONGEST_TELLING
        if too_long or (len(told) > LONG_TELLING and setting.reader(seat, setting.around(card)).read(told).unsure):
            raise ScenarioError(
                f"role[{seat}].conditions: they are too many to tell in one message, where they take "
                f"{len(told) + len(offer):,} characters with the plan; give fewer, or shorter names"
            )


def _scale(setting: Family[Any], table: _ScaleTable) -> Scale:
    parse = parse_clock if setting.timed else parse_whole
    with _blame("scale"):
        if not setting.scaled:
            raise ValueError(f"{setting.name} has no scale; remove it")
        scale = Scale(parse(table.min), parse(table.max), table.step)
        setting.check_scale(scale)
    return scale


def _load(table_type: type[T], data: object, where: str) -> T:
    try:
        table: T = adapter(table_type).validate_python(data)
    except ValidationError as error:
        keys = [key.name for key in fields(table_type) if key.name != "names"]  # type: ignore[arg-type]
        raise ScenarioError(*(_problem(detail, where, keys) for detail in error.errors())) from None
    return table


def _problem(detail: Mapping[str, Any], where: str, keys: list[str]) -> str:
    path = where + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"])
    match detail["type"]:
        case "unexpected_keyword_argument":
            message = f"unknown key. {suggest(str(detail['loc'][-1]), keys)}"
        case "missing":
            message = "missing; add it"
        case "tuple_type" | "list_type":
            message = f"{detail['input']!r:.40} is not a list; write it in [brackets]"
        case "dataclass_type" | "dict_type":
            message = f"{detail['input']!r:.40} is not a table; write {{ key = value }}"
        case _:
            message = detail["msg"].removeprefix("Value error, ")
    return f"{path.lstrip('.') or 'scenario'}: {message}"


@contextmanager
def _blame(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ScenarioError(f"{where}: {error}") from None
