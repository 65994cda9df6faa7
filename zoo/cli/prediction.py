"""`zoo annotate`, `evaluate`, `convert` and `chain`. None of them imports TensorFlow."""

import json
import logging
import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import zoo
from zoo.cli.arguments import (
    Files,
    Model,
    Overwrite,
    Threads,
    Tokenizer,
    add_read_options,
)
from zoo.cli.inputs import choose_tokenizer, read_documents
from zoo.cli.output import (
    FORMAT_HELP,
    SUFFIX_BY_FORMAT,
    check_output_format,
    print_documents,
    print_tables,
)
from zoo.corpora import ReadOptions
from zoo.errors import ZooError
from zoo.utils.filesystem import check_not_redirected

logger = logging.getLogger("zoo")


@add_read_options
def annotate_files(
    model: Model,
    files: Files = None,
    to: Annotated[
        str | None,
        Option(
            help=f"{FORMAT_HELP} By default table in a terminal, else conllu.",
            metavar="FORMAT",
            callback=check_output_format,
        ),
    ] = None,
    gazetteer: Annotated[
        Path | None,
        Option(help="Names and their entity types, which override the model's.", metavar="FILE"),
    ] = None,
    threads: Threads = None,
    out: Annotated[
        Path | None, Option(help="Write a result here for each input file.", metavar="DIR")
    ] = None,
    ray: Annotated[
        str | None,
        Option(help="With --out, distribute the files over this Ray cluster.", metavar="ADDRESS"),
    ] = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Annotate raw text, rows of text, or the words of a corpus file."""
    from zoo.inference.batch_annotation import (
        AnnotationJob,
        annotate_to_directory,
        annotate_to_stream,
    )

    paths = files or ["-"]
    if (out or ray) and (out is None or "-" in paths):
        raise ZooError("To write a result for each file, give both the files and --out DIR")
    to = to or ("table" if sys.stdout.isatty() and not out else "conllu")
    write = partial(print_documents, format=to)
    job = AnnotationJob(model, read_options, to, write, threads, gazetteer)
    summary = (
        annotate_to_directory(job, paths, out, SUFFIX_BY_FORMAT[to], ray)
        if out
        else annotate_to_stream(job, paths, sys.stdout)
    )
    if summary is not None:
        logger.info("%s", summary)
        if summary.failed_count:
            raise Exit(1)


@add_read_options
def evaluate_model(
    model: Model,
    files: Annotated[list[str], Argument(help="Files with gold labels.", show_default=False)],
    as_json: Annotated[bool, Option("--json", help="Print every score, as JSON.")] = False,
    raw: Annotated[bool, Option("--raw", help="Start from raw text, not the gold words.")] = False,
    details: Annotated[bool, Option("--details", help="Add the scores of each label.")] = False,
    threads: Threads = None,
    tokenizer: Tokenizer = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Score a model on labelled files."""
    from zoo.display.scores import score_tables
    from zoo.inference.loading import list_loaded_files

    check_not_redirected(list_loaded_files(model))
    predictor = zoo.load(model, threads=threads)
    tokenizer = choose_tokenizer(tokenizer, model)
    gold = chain.from_iterable(read_documents(files, read_options, tokenizer))
    scores = predictor.evaluate(gold, raw=raw)
    if as_json:
        for column_scores in scores.values():
            del column_scores["sentences"]
        print(json.dumps(scores, indent=2))
    else:
        print_tables(score_tables(scores, detail=details))


@add_read_options
def convert_files(
    files: Files = None,
    to: Annotated[
        str, Option(help=FORMAT_HELP, metavar="FORMAT", callback=check_output_format)
    ] = "conllu",
    tokenizer: Tokenizer = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Write a corpus file or an annotation tool's export in another format."""
    documents = read_documents(files or ["-"], read_options, choose_tokenizer(tokenizer))
    print_documents(documents, sys.stdout, to)


def chain_models(
    models: Annotated[
        list[str], Argument(help="Model directories or presets.", show_default=False)
    ],
    out: Annotated[
        str, Option(help="The pipeline's directory.", metavar="DIR", show_default=False)
    ],
    overwrite: Overwrite = False,
) -> None:
    """Combine saved models, such as a tokenizer and a parser, into one pipeline."""
    logger.info("Saved %s to %s", zoo.chain(*models, out=out, overwrite=overwrite), out)
