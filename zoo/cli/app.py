"""The Typer application: its commands, logging and error reporting."""

import gc
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from zoo.cli import distillation, experiments, listing, prediction, training
from zoo.errors import ZooError
from zoo.utils.imports import explain_missing_packages, require_keras
from zoo.version import VERSION

logger = logging.getLogger("zoo")


class _EscapingFormatter(logging.Formatter):
    """Messages quote users' text and file names, which must not control the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        if message.isprintable():
            return message
        from zoo.display.text import escape_control_characters_in_cells

        return escape_control_characters_in_cells(message)


@contextmanager
def _log_to_standard_error() -> Iterator[None]:
    handler, level, propagate = logging.StreamHandler(), logger.level, logger.propagate
    handler.setFormatter(_EscapingFormatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


class _CommandGroup(TyperGroup):
    """Reports an error that the user can fix as one line, with exit status 1."""

    def invoke(self, ctx: Any) -> Any:
        with _log_to_standard_error():
            try:
                with explain_missing_packages():
                    return super().invoke(ctx)
            except BrokenPipeError:
                raise  # Typer exits without a message.
            except (ZooError, OSError) as error:
                from zoo.display.text import escape_control_characters

                logger.error("zoo: %s", escape_control_characters(str(error)))
                raise typer.Exit(1) from None


app = typer.Typer(
    cls=_CommandGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name, command in {
    "list": listing.list_catalog,
    "train": require_keras(training.train_model),
    "distill": require_keras(distillation.distill_model),
    "annotate": prediction.annotate_files,
    "evaluate": prediction.evaluate_model,
    "convert": prediction.convert_files,
    "chain": prediction.chain_models,
    "run": require_keras(experiments.run_experiments),
    "compare": experiments.compare_runs,
    "errors": experiments.show_errors,
}.items():
    app.command(name)(command)  # type: ignore[type-var]


@app.callback(invoke_without_command=True)
def handle_global_options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Train and run taggers, entity recognizers and dependency parsers."""
    if version:
        print(VERSION)
        raise typer.Exit


def main() -> None:
    """Run the command that `sys.argv` names, and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    # Frequent collections free little: modules and graphs stay, and sentences have no cycles.
    gc.set_threshold(100_000)
    try:
        app(prog_name="zoo")
    finally:
        gc.freeze()  # Skips the garbage collection of every loaded module at exit.
