"""Imports and --help, each in a fresh process."""

from collections.abc import Iterator
from functools import partial

from timing.bench import Bench
from timing.clock import on_the_clock, to_run
from timing.comparison import Row, side_by_side

_PEERS_PROGRAMS = {
    "TextArena": ("textarena", "import textarena; textarena.make('SimpleNegotiation-v0')"),
    "Inspect": ("inspect", "from inspect_ai import Task, eval"),
    "Sotopia": ("sotopia", "from sotopia.envs import ParallelSotopiaEnv"),
}


def rows(bench: Bench) -> Iterator[Row]:
    ours = bench.fresh_job(to_run, "import social_envs; social_envs.make('hico/all')")
    peers = {name: bench.peer_job(peer, "timing.clock:to_run", code) for name, (peer, code) in _PEERS_PROGRAMS.items()}
    yield from side_by_side(bench, "`import` and `make`", ours, peers)

    commands = {f"`{peer} --help`": bench.peer_command(peer) for peer in ("inspect", "sotopia")}
    helps = {name: run and partial(on_the_clock, partial(run, "--help")) for name, run in commands.items()}
    yield from side_by_side(bench, "`--help`", partial(on_the_clock, partial(bench.command, "--help")), helps)
