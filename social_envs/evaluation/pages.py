"""Self-contained HTML pages, from the templates beside this file."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from social_envs.core.errors import UsageError
from social_envs.evaluation.files import replacing


def joined(*names: str) -> str:
    return "\n".join((files(__package__) / "templates" / name).read_text(encoding="utf-8") for name in names)


@cache
def environment() -> Environment:
    loader = PackageLoader(__package__)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def write_page(template: str, path: Path, **values: object) -> None:
    try:
        with replacing(path) as file:
            file.writelines(environment().get_template(template).generate(joined=joined, **values))
    except OSError as error:
        raise UsageError(f"Can't write the report to {path} ({error.strerror}). Choose another file.") from None
