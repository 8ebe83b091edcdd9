"""A person at the terminal."""

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from social_envs.core.errors import UsageError
from social_envs.core.policy import InstantPolicy, Observation
from social_envs.core.speech import encodable


class Human(InstantPolicy):
    """Called inline, so that two episodes never ask at the same moment."""

    def __init__(self) -> None:
        self.console = Console()

    def __call__(self, observation: Observation) -> str:
        system, *talk = (encodable(message["content"], self.console.encoding) for message in observation["messages"])
        if len(talk) == 1:
            self.console.print(Panel(Text(system), title="Your brief"))
        self.console.print(Text(talk[-1], style="cyan"))
        try:
            return self.console.input("[bold]> [/]")
        except EOFError:
            self.console.line()  # ends the prompt's line
            raise UsageError("The input ended before the game did. Type a line for each move.") from None
