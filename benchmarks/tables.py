"""How every benchmark prints a table."""

from collections.abc import Iterable, Sequence


def print_table(headers: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Markdown, as the docs have it. Each row is printed once it is there, since one may take minutes to measure."""
    print(f"\n| {' | '.join(headers)} |\n{'|---' * len(headers)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
