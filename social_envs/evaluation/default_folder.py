"""Where a run goes when the user names no folder."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from social_envs.core.errors import UsageError
from social_envs.core.registry import unversioned
from social_envs.evaluation.files import FolderBusyError
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import summarise

RUNS = Path("runs")


@contextmanager
def default_folder(env: str, agent: str, digest: str, resumes: Callable[[Path], bool]) -> Iterator[RunFolder]:
    """The latest folder of this command if it `resumes`, or else a new one. It is locked, so no other run takes it."""
    stem = re.sub(r"[^A-Za-z0-9.]+", "-", f"{unversioned(env)}-{agent.partition('@')[0][-40:]}-{digest[:6]}-")
    suffixes = (path.name.removeprefix(stem) for path in RUNS.glob(f"{stem}*"))
    latest = max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=1)
    for number in count(latest):
        folder = RunFolder(RUNS / f"{stem}{number}")
        with ExitStack() as held:
            try:
                held.enter_context(folder.locked())
            except FolderBusyError:
                continue
            if not any(folder.path.rglob("run.json")) or resumes(folder.path):
                yield folder
                return


def is_unfinished(path: Path) -> bool:
    """Whether tasks are left to do there. A damaged run is left alone."""
    folder = RunFolder(path)
    try:
        return not folder.started() or summarise(folder)["unscored"] > 0
    except UsageError:
        return False
