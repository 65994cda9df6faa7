"""`zoo run`, `zoo compare` and `zoo errors`."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import zoo
from zoo.cli.arguments import Model, Tokenizer, add_read_options
from zoo.cli.inputs import check_report_path, choose_tokenizer, read_documents
from zoo.corpora import ReadOptions
from zoo.errors import ZooError
from zoo.utils.filesystem import check_not_redirected


def run_experiments(
    recipes: Annotated[list[Path], Argument(help="TOML files.", show_default=False)],
    only: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Run only these labels; * is a wildcard.")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Distribute the runs over this Ray cluster.")
    ] = None,
) -> None:
    """Train the unfinished runs of each recipe."""
    from zoo.experiments.recipe import read_recipe
    from zoo.experiments.runner import run_recipes

    check_not_redirected(recipes)
    run_recipes([read_recipe(path) for path in recipes], only=only or (), isolate=True, ray=ray)


def compare_runs(
    directories: Annotated[
        list[Path],
        Argument(help="Directories of reports, or model directories.", show_default=False),
    ],
    baseline: Annotated[
        str | None, Option(help="The variant to test against; by default the recipe's.")
    ] = None,
    split: Annotated[Literal["dev", "test"], Option(help="The split to test on.")] = "test",
    column: Annotated[str | None, Option(help="The column to compare, such as upos.")] = None,
    out: Annotated[
        Path | None, Option(help="Also write a .html, .pdf, .md or .csv file.", metavar="FILE")
    ] = None,
    errors: Annotated[
        tuple[str, str] | None,
        Option(metavar="MODEL FILE", help="Add a model's errors on a labelled file to --out."),
    ] = None,
) -> None:
    """Compare runs over their seeds, and test the differences for significance."""
    check_not_redirected(path for directory in directories for path in directory.rglob("*.json"))
    if errors:
        if not out:
            raise ZooError("--errors requires --out. To print errors, use: zoo errors")
        check_report_path(out, *errors)
    comparison = zoo.compare(*directories, baseline=baseline, split=split, column=column)
    if out:
        comparison.save(out, errors=zoo.analyze_errors(*errors, column=column) if errors else None)
    print(comparison)  # Last, since a broken pipe ends the command.


@add_read_options
def show_errors(
    model: Model,
    file: Annotated[str, Argument(help="A file with gold labels.", show_default=False)],
    column: Annotated[str | None, Option(help="The column to analyze, such as upos.")] = None,
    top: Annotated[int, Option(help="How many confusions and sentences to show.", min=1)] = 10,
    text: Annotated[bool, Option(help="Show words and sentences, and not only counts.")] = True,
    out: Annotated[
        Path | None, Option(help="Also write a .html, .pdf or .md file.", metavar="FILE")
    ] = None,
    tokenizer: Tokenizer = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Show a model's most frequent confusions and worst sentences, beside the gold labels."""
    if out:
        check_report_path(out, model, file)
    tokenizer = choose_tokenizer(tokenizer, model)
    gold = chain.from_iterable(read_documents([file], read_options, tokenizer))
    analysis = zoo.analyze_errors(model, gold, column=column, top=top, text=text)
    if out:
        analysis.save(out)
    print(analysis)
