"""`zoo train`."""

import logging
import re
from contextlib import suppress
from dataclasses import asdict
from itertools import count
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
    Tokenizer,
    Vectors,
    add_read_options,
    parse_settings,
)
from zoo.cli.inputs import choose_tokenizer
from zoo.cli.output import print_tables
from zoo.corpora import ReadOptions
from zoo.errors import ZooError
from zoo.inference.batch_inputs import find_input_files
from zoo.utils.filesystem import check_not_redirected, get_file_identity

logger = logging.getLogger("zoo")


@add_read_options
def train_model(
    type: Annotated[
        str, Argument(help="A type from `zoo list`, or a saved model or preset to fine-tune.")
    ],
    corpus: CorpusName = None,
    train: Split = None,
    dev: Split = None,
    test: Split = None,
    target: Target = None,
    vectors: Vectors = None,
    backbone: Annotated[
        str | None,
        Option(help="A pretrained transformer, by Hugging Face name or directory.", metavar="NAME"),
    ] = None,
    epochs: Epochs = None,
    seed: Seed = 1,
    settings: Settings = None,
    debug: Annotated[bool, Option("--debug", help="A quick run on a few sentences.")] = False,
    resume: Resume = False,
    out: Annotated[
        Path | None, Option(help="By default weights/TYPE-CORPUS.", metavar="DIR")
    ] = None,
    overwrite: Overwrite = False,
    tokenizer: Tokenizer = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Train a model, score it and save it."""
    from zoo.architectures import ARCHITECTURES, get_architecture
    from zoo.display.scores import score_tables
    from zoo.inference.loading import is_saved
    from zoo.inference.output_directory import OutputDirectory
    from zoo.training.pipelines import is_pipeline, train_pipeline

    # Everything that can be checked is checked before the slow import of TensorFlow.
    options = parse_settings(settings, target=target, epochs=epochs, backbone=backbone)
    is_fine_tuning = type not in ARCHITECTURES and (is_saved(type) or type.endswith(".keras"))
    if not is_fine_tuning:
        get_architecture(type).resolve(options)
    elif vectors or backbone:
        flag = "--vectors" if vectors else "--backbone"
        raise ZooError(f"{type} is a saved model and keeps its own {flag[2:]}, so omit {flag}")
    data_paths = [*(train or ()), *(dev or ()), *(test or ())]
    inputs = [file.path for file in find_input_files(data_paths).files]
    inputs += [vectors] if vectors else []
    check_not_redirected(inputs)
    if out:
        with OutputDirectory(out, overwrite, inputs).acquire_lock(resume):
            pass

    tokenizer = choose_tokenizer(tokenizer, type if is_fine_tuning and is_saved(type) else None)
    data = zoo.load_corpus(
        corpus, train=train, dev=dev, test=test, tokenizer=tokenizer, **asdict(read_options)
    )
    model = None
    if not is_fine_tuning:
        model, options = zoo.build_model(type, data, vectors=vectors, **options), {}
    elif not is_pipeline(type):
        model = zoo.load_keras(type)
    if out is None:
        name = f"{model.name if model else Path(type).name}-{data.name}{'-debug' * debug}"
        out = _choose_output_directory(name, resume, overwrite, inputs, base_model=type)
    if model and resume and not OutputDirectory(out).checkpoint_path.exists():
        logger.info("%s has no checkpoint to resume, so training starts at epoch 1", out)
    options |= {"seed": seed, "out": out, "debug": debug, "resume": resume, "overwrite": overwrite}
    if model:
        reports = [zoo.train(model, data, **options).report]
    else:
        reports = train_pipeline(type, data, **options)
    logger.info("Saved to %s", out)
    for split, scores in (item for report in reports for item in report["scores"].items()):
        notes = ["held out from the training data"] * (split == "dev" and data.dev_is_held_out)
        notes += ["a subset, because of --debug"] * debug
        title = f"{split} ({'; '.join(notes)})" if notes else split
        print_tables(score_tables(scores, title=title))


def _choose_output_directory(
    name: str, resume: bool, overwrite: bool, inputs: list[str], base_model: str
) -> Path:
    """Return the first of weights/NAME, weights/NAME-2... that the run may write to."""
    from zoo.inference.output_directory import OutputDirectory, OutputLockedError

    name = re.sub(r"[^\w.-]+", "-", name)
    for number in count(1):
        directory = Path("weights", name if number == 1 else f"{name}-{number}")
        if directory.exists() and get_file_identity(directory) == get_file_identity(base_model):
            continue
        output = OutputDirectory(directory, overwrite, inputs)
        try:
            output.check_available(resume)
        except ZooError:
            continue
        with suppress(OutputLockedError), output.acquire_lock(resume):
            break
    return directory
