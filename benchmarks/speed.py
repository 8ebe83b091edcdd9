"""Time every feature beside a peer or a baseline, and at ten times its usual size. docs/speed.md has the method.

python benchmarks/speed.py [SECTION ...]
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from tables import print_table

os.environ.update(
    OMP_NUM_THREADS="1",
    # The peers may reach nothing but the mock server.
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_MODE="PRODUCTION",  # reads no .env file
    SOTOPIA_STORAGE_BACKEND="local",
    INSPECT_TELEMETRY="",
    MOCK_API_KEY="none",
    TRL_EXPERIMENTAL_SILENCE="1",
)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or a checkout would be compiled at every start
sys.path.append(str(Path(__file__).parents[1] / "tests"))

from timing import comparison, growth
from timing.bench import Bench

SECTIONS = {  # and what each needs beyond the dev extra
    "start_up": None,
    "text_envs": None,
    "acts": None,
    "wrappers": None,
    "evaluation": None,
    "stored_runs": None,
    "report_page": None,
    "training": "trl",
    "growth": None,
}


def cells_of(section: str, bench: Bench, out: Path, resume: bool) -> Iterator[list[str]]:
    file, start = out / f"{section}.json", time.monotonic()
    if resume and file.exists():
        yield from json.loads(file.read_bytes())
    elif (extra := SECTIONS[section]) and not find_spec(extra):
        print(f"The section {section} is left out. It needs the {extra} extra.", file=sys.stderr)
    else:
        rows = []
        for row in import_module(f"timing.{section}").rows(bench):
            rows.append(row.cells())
            yield rows[-1]
        file.write_text(json.dumps(rows))
        print(f"The section {section} took {time.monotonic() - start:.0f} s.", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"by default all: {', '.join(SECTIONS)}")
    parser.add_argument("--peers", type=Path, default="runs/peers", help="the folder of the peers' environments")
    parser.add_argument("--out", type=Path, default="runs/speed", help="where each finished section is saved")
    parser.add_argument("--resume", action="store_true", help="print the saved sections, and measure only the others")
    parser.add_argument("--quick", action="store_true", help="check that it all runs; the figures mean nothing")
    args = parser.parse_args()
    if unknown := [name for name in args.sections if name not in SECTIONS]:
        parser.error(f"No section {unknown[0]!r}. Pass some of: {', '.join(SECTIONS)}.")
    chosen = args.sections or list(SECTIONS)
    tables = {
        comparison.HEADERS: [name for name in chosen if name != "growth"],
        growth.HEADERS: [name for name in chosen if name == "growth"],
    }
    args.out.mkdir(parents=True, exist_ok=True)
    with Bench(args.peers, args.quick) as bench:
        for headers, sections in tables.items():
            if sections:
                print_table(headers, (row for name in sections for row in cells_of(name, bench, args.out, args.resume)))


if __name__ == "__main__":
    main()
