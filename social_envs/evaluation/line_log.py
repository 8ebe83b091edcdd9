"""A file of JSON lines that grows at its end. Whenever a process is killed, what it had written is still there."""

import logging
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import from_json

from social_envs.core.errors import UsageError
from social_envs.core.speech import printable
from social_envs.evaluation.files import fault_in_words, replacing

KeyT = TypeVar("KeyT", bound=tuple[Any, ...])
RowT = TypeVar("RowT")

log = logging.getLogger("social_envs")


class LineLog(Mapping[KeyT, RowT]):
    """The latest line of each key, in the order of keys. Only where each one starts is in memory.

    `check` gives a line's key, or raises ValueError for a damaged one. `read` gets only lines that passed.
    Whoever changes the log must have held its folder's lock since before opening it.
    """

    def __init__(self, path: Path, check: Callable[[bytes], KeyT], read: Callable[[bytes], RowT]) -> None:
        self._path, self._check, self._read = path, check, read
        self._scan()

    def _scan(self) -> None:
        self._starts: dict[KeyT, int] = {}
        self._damaged: list[int] = []  # where those lines start
        self._end = 0  # of the last line that wasn't cut short
        self._lacks_line_break = False
        try:
            self._take_in_lines()
        except FileNotFoundError:
            pass
        except OSError as error:
            raise UsageError(f"Can't read {self._path} ({error.strerror}). Make it readable, or move it.") from None

    def __getitem__(self, key: KeyT) -> RowT:
        return self._read(self._line_at(self._starts[key]))

    def __contains__(self, key: object) -> bool:
        return key in self._starts

    def __iter__(self) -> Iterator[KeyT]:
        return iter(sorted(self._starts))

    def __len__(self) -> int:
        return len(self._starts)

    def append(self, key: KeyT, line: bytes) -> None:
        with self._path.open("ab") as file:
            if file.tell() != self._end:  # the last line was cut short, or someone has changed the file since
                self._scan()
                file.truncate(self._end)
            mend = b"\n" * self._lacks_line_break
            file.write(mend + line + b"\n")
        self._starts[key] = self._end + len(mend)
        self._end, self._lacks_line_break = self._starts[key] + len(line) + 1, False

    def tidy(self, without: Iterable[KeyT] = ()) -> None:
        """Leave one line for each key, in order. Damaged lines move to a file of their own, to be mended there."""
        if self._damaged:
            with self._path.with_suffix(".damaged").open("ab") as aside:
                aside.writelines(self._line_at(start) + b"\n" for start in self._damaged)
        starts, end = {}, 0
        with replacing(self._path) as file:
            for key in sorted(self._starts.keys() - set(without)):
                starts[key] = end
                end += file.buffer.write(self._line_at(self._starts[key]) + b"\n")
        self._starts, self._damaged, self._end, self._lacks_line_break = starts, [], end, False

    def _line_at(self, start: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(start)
            return _bare(file.readline())

    def _take_in_lines(self) -> None:
        first_fault = ""
        with self._path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                try:
                    if bare := _bare(line):
                        self._starts[self._check(bare)] = self._end
                except ValueError as error:
                    if _is_cut_short(line):
                        break
                    self._damaged.append(self._end)
                    why = printable(fault_in_words(error))
                    first_fault = first_fault or f"Line {number} of {self._path} is damaged ({why})"
                self._end, self._lacks_line_break = self._end + len(line), not line.endswith(b"\n")
        if first_fault and not self._starts:
            raise UsageError(
                f"{first_fault}, and no line there can be used. "
                "Restore the file, as UTF-8 with one JSON object a line, or move it."
            )
        if first_fault:
            log.warning("%s. Such lines are left out: %d in all.", first_fault, len(self._damaged))


def _bare(line: bytes) -> bytes:
    return line.removeprefix(BOM_UTF8).strip()


def _is_cut_short(line: bytes) -> bool:
    """Whether it is the start of a line that was being written. Nothing else is ever cut off the file."""
    if line.endswith(b"\n") or not line.startswith(b"{"):
        return False
    try:
        from_json(line)
    except ValueError as error:
        return str(error).startswith("EOF")
    return False
