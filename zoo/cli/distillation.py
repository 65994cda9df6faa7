"""`zoo distill`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import zoo
from zoo.cli.arguments import (
    CorpusName,
    Epochs,
    Overwrite,
    Resume,
    Seed,
    Settings,
    Split,
    Target,
    Threads,
    Vectors,
    add_read_options,
    parse_settings,
)
from zoo.cli.output import print_tables
from zoo.corpora import ReadOptions
from zoo.errors import ZooError
from zoo.inference.batch_inputs import find_input_files
from zoo.utils.filesystem import check_not_redirected

logger = logging.getLogger("zoo")


@add_read_options
def distill_model(
    teachers: Annotated[
        list[str], Argument(help="Model directories or presets.", show_default=False)
    ],
    text: Annotated[
        list[str],
        Option(help="Unlabelled text: a file or directory; may be repeated.", metavar="PATH"),
    ],
    out: Annotated[Path, Option(help="The student's model directory.", metavar="DIR")],
    type: Annotated[str, Option(help="The student's type, from `zoo list`.")] = "joint",
    corpus: CorpusName = None,
    train: Split = None,
    dev: Split = None,
    test: Split = None,
    target: Target = None,
    vectors: Vectors = None,
    epochs: Epochs = None,
    seed: Seed = 1,
    settings: Settings = None,
    baseline: Annotated[
        str | None,
        Option(help="A finished gold-only model or report, to compare with.", metavar="PATH"),
    ] = None,
    no_baseline: Annotated[
        bool, Option("--no-baseline", help="Do not train a gold-only model for comparison.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        Option(help="Another corpus or labelled file to keep out of the text.", metavar="NAME"),
    ] = None,
    word_limit: Annotated[
        int | None, Option(help="The most words to read from each --text.", min=1)
    ] = None,
    threads: Threads = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Label text with one or more teachers, and train a fast student on it.

    --format and --text-column apply to --text; --columns and --label-names to the labelled files.
    """
    from zoo.architectures import get_architecture
    from zoo.display.distillation import create_distillation_tables

    if baseline and no_baseline:
        raise ZooError("Pass either --baseline or --no-baseline, not both")
    options = parse_settings(settings, target=target, epochs=epochs)
    get_architecture(type).resolve(options)
    paths = [*text, *(train or ()), *(dev or ()), *(test or ())]
    check_not_redirected(file.path for file in find_input_files(paths).files)
    gold = None
    if corpus or train or dev or test:
        gold = zoo.load_corpus(
            corpus,
            train=train,
            dev=dev,
            test=test,
            columns=read_options.columns,
            encoding=read_options.encoding,
            label_names=read_options.label_names,
        )
    run = zoo.distill_model(
        teachers,
        text,
        type=type,
        corpus=gold,
        out=out,
        vectors=vectors,
        seed=seed,
        baseline=baseline or not no_baseline,
        exclude=exclude or (),
        word_limit=word_limit,
        format=read_options.format,
        encoding=read_options.encoding,
        text_column=read_options.text_column,
        threads=threads,
        resume=resume,
        overwrite=overwrite,
        **options,
    )
    logger.info("Saved to %s", out)
    print_tables(create_distillation_tables(run.report["distillation"]))
