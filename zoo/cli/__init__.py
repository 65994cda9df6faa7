"""The `zoo` command. Results go to standard output; progress and messages to standard error."""

from zoo.cli.app import main

__all__ = ["main"]
