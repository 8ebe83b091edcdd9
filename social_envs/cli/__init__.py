"""The command line. It parses, calls the library, and prints."""

import io
import sys

from rich.text import Text

from social_envs.cli import commands, labelling, train
from social_envs.cli.terminal import errors
from social_envs.core.errors import PolicyError, UsageError
from social_envs.core.speech import printable

commands.app.command("label")(labelling.label)
commands.app.add_typer(train.app, name="train")
train.app.command("reward-model")(labelling.reward_model)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a terminal that lacks a character mustn't end a run
    if isinstance(buffered := getattr(sys.stdin, "buffer", None), io.BufferedReader):
        # Unbuffered, since Python aborts on exit if a thread that waits for a person holds the buffer's lock.
        sys.stdin = io.TextIOWrapper(buffered.raw, sys.stdin.encoding, errors="replace")
    try:
        commands.app()
    except (UsageError, PolicyError, OSError) as error:
        errors.print(Text.assemble(("Error: ", "bold red"), printable(str(error))), soft_wrap=True)
        sys.exit(1 if isinstance(error, PolicyError) else 2)
