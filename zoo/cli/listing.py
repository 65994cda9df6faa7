"""`zoo list`."""

from typing import Annotated

from typer import Argument

from zoo.cli.output import print_tables


def list_catalog(
    name: Annotated[
        str | None, Argument(help="A type, for its options, or a preset, for its model card.")
    ] = None,
) -> None:
    """Show the architectures, presets, corpora and vectors."""
    from zoo.architectures import get_architecture
    from zoo.display.catalog import build_catalog_tables, build_option_table
    from zoo.inference.presets import CARD, PRESETS, get_presets_directory

    if name in PRESETS:
        print((get_presets_directory() / name / CARD).read_text("utf-8"), end="")
    elif name:
        print_tables([build_option_table(get_architecture(name))])
    else:
        print_tables(build_catalog_tables())
