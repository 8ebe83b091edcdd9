"""Lines, tables and a progress bar. Text from users and models is never taken for markup."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Column, Table

from social_envs.core.speech import printable

output = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)

INTERRUPTED = 130


def line(text: str, style: str | None = None) -> None:
    output.print(printable(text), style=style, soft_wrap=True)


def table(headers: Iterable[str], *sections: Iterable[Iterable[object]]) -> None:
    first, *rest = headers
    columns = [Column(first, no_wrap=True), *(Column(header, justify="right", overflow="fold") for header in rest)]
    grid = Table(*columns, box=box.SIMPLE, pad_edge=False, collapse_padding=True, show_edge=False)
    for rows in sections:
        for row in rows:
            grid.add_row(*map(str, row))
        grid.add_section()
    output.print("", grid, "")


@contextmanager
def progress_bar(if_interrupted: str, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    try:
        with Progress(*columns, console=errors, transient=True, disable=not (shown and errors.is_terminal)) as bar:
            task = bar.add_task("", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
    except KeyboardInterrupt:
        errors.print(f"Interrupted. {if_interrupted}", soft_wrap=True)
        raise typer.Exit(INTERRUPTED) from None
