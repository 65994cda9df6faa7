"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from zoo.corpora import READ_FORMATS, ReadOptions
from zoo.errors import ZooError, make_unknown_name_error

Model = Annotated[str, Argument(help="A model directory or a preset.", show_default=False)]
Files = Annotated[
    list[str] | None,
    Argument(help="Files or directories; by default standard input.", show_default=False),
]
Threads = Annotated[int | None, Option(help="The thread count; by default up to 4.", min=1)]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace the model or checkpoint at --out. Other files stay.")
]
Tokenizer = Annotated[
    str | None,
    Option(
        help="The tokenizer for labelled raw text; by default the model's, else en-tokenizer.",
        metavar="MODEL",
    ),
]
Split = Annotated[
    list[str] | None, Option(help="A file or directory; may be repeated.", metavar="FILE")
]
Settings = Annotated[
    list[str] | None, Option("--set", help="An option from `zoo list TYPE`.", metavar="KEY=VALUE")
]
CorpusName = Annotated[
    str | None, Option(help="A labelled corpus from `zoo list`.", metavar="NAME")
]
Target = Annotated[str | None, Option(help="The column to predict.", metavar="COLUMN")]
Vectors = Annotated[str | None, Option(help="Word vectors, by path or name.", metavar="FILE")]
Epochs = Annotated[int | None, Option(help="By default, scaled to the data size.")]
Seed = Annotated[int, Option(help="The random seed.")]
Resume = Annotated[bool, Option("--resume", help="Continue an interrupted run.")]

# The metavar and help of the option for each field of `ReadOptions`.
_READ_OPTION_HELP = {
    "format": (
        "NAME",
        "The input format, if it is not detected: conllu, conll, jsonl, csv, text (raw), lines "
        "(raw, one sentence a line), words (one sentence a line, split at spaces)...",
    ),
    "columns": ("NAMES", "The input's columns, such as tokens,xpos,_,ner."),
    "encoding": ("NAME", "The input's encoding."),
    "label_names": ("NAMES", "Names for integer labels, such as O,B-PER,I-PER."),
    "text_column": ("NAME", "The column or key that holds each row's text."),
}


def parse_settings(settings: list[str] | None, **flags: object) -> dict[str, Any]:
    """Return the model options from `--set KEY=VALUE` and from the `flags` that were given."""
    options: dict[str, Any] = {}
    for setting in settings or ():
        name, separator, value = setting.partition("=")
        if not separator:
            raise ZooError(f"--set takes KEY=VALUE, not {setting!r}")
        options[name.strip().replace("-", "_")] = value.strip()
    return options | {name: value for name, value in flags.items() if value is not None}


def add_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `read_options` parameter to Typer as one option for each field."""

    @wraps(command)
    def call_command(**arguments: Any) -> None:
        fields = {name: arguments.pop(name) for name in _READ_OPTION_HELP}
        if fields["format"] not in (None, *READ_FORMATS):  # Once here, not again for each file.
            raise make_unknown_name_error("format", fields["format"], READ_FORMATS)
        command(**arguments, read_options=ReadOptions(**fields))

    parameters = dict(inspect.signature(command).parameters)
    del parameters["read_options"]
    for name, (metavar, help) in _READ_OPTION_HELP.items():
        parameters[name] = inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(ReadOptions(), name),
            annotation=Annotated[str | None, Option(help=help, metavar=metavar)],
        )
    call_command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    return call_command
