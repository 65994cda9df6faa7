"""`zoo.distill_model`."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from zoo.corpora import Corpus, Sentence
from zoo.datasets.catalog import CORPORA
from zoo.datasets.loading import load_corpus
from zoo.datasets.reading import read
from zoo.errors import ZooError
from zoo.inference.output_directory import OutputDirectory
from zoo.inference.serialization import REPORT
from zoo.training.distillation import evaluation, labelling
from zoo.training.distillation.exclusion import HeldOutIndex
from zoo.training.distillation.shards import Shards, sample_corpus
from zoo.training.distillation.student import (
    StudentSettings,
    choose_columns,
    count_student_epochs,
    train_baseline,
)
from zoo.training.distillation.teachers import Teacher, load_teacher
from zoo.utils.filesystem import PathLike

if TYPE_CHECKING:
    from zoo.training.run import Run

logger = logging.getLogger("zoo")


def distill_model(
    teachers: Any,
    text: PathLike | Iterable[PathLike | Sentence | Sequence[str]],
    *,
    type: str = "joint",
    corpus: Corpus | str | None = None,
    out: PathLike | None = None,
    vectors: PathLike | None = None,
    seed: int = 1,
    baseline: Any = True,
    exclude: Iterable[Corpus | PathLike] = (),
    word_limit: int | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    text_column: str | None = None,
    threads: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    verbose: bool = True,
    **options: Any,
) -> "Run":
    """Label `text` with the teachers, and train a student on it and on any gold data.

    Args:
        teachers: A model directory, preset, `Predictor` or `Run`, or a list of them. Where two
            predict one column, the later one's labels are used.
        text: A file or directory, a list of them, or tokenized sentences. Raw text is split by
            the first tokenizer among the teachers, or else by `en-tokenizer`.
        type: The student's model type.
        corpus: Gold data, or its name. Its dev and test sentences are excluded from `text`.
        out: The student's model directory.
        vectors: The student's word vectors, by path or name.
        seed: The seed of the student and of the baseline.
        baseline: True trains the same model on gold data alone, for comparison, and False skips
            that. A finished model or its report is used instead of training one.
        exclude: Other corpora, by name or as objects, whose dev and test sentences are excluded
            from `text`, or labelled files, all of whose sentences are.
        word_limit: Stop reading each path of `text` after this many words.
        format: The format of `text`, such as `"words"` for tokenized lines.
        encoding: The encoding of `text`.
        text_column: The column or key that holds the text, in a table or in JSON Lines.
        threads: The most threads that a teacher predicts with.
        resume: Continue an interrupted run. Cached labels are reused in any case.
        overwrite: Replace a model or a checkpoint at `out`.
        verbose: Show the progress of training.
        **options: The student's options, as for `build_model`.

    Returns:
        The student's run. `report["distillation"]` compares it with the teachers and the baseline.

    Raises:
        ZooError: An argument is invalid, `out` is in use, or `text` has no sentence to label.

    >>> sentences = [sentence.tokens for sentence in zoo.load_corpus("sample").train[:30]]
    >>> run = zoo.distill_model("en-pos", sentences, type="window", epochs=1, verbose=False)
    >>> run.predictor.columns, run.report["distillation"]["text"]["sentence_count"]
    (('upos',), 30)
    """
    settings = StudentSettings(type, options, vectors, seed, verbose)
    settings.validate()
    if word_limit is not None and word_limit < 1:
        raise ZooError(f"word_limit must be at least 1. Received: word_limit={word_limit}")
    if resume and out is None:
        raise ZooError("resume needs the same `out` as the interrupted run")
    corpus = load_corpus(corpus) if isinstance(corpus, str) else corpus
    text_sources: Any = [text] if _is_path(text) else text
    read_options = {"format": format, "encoding": encoding, "text_column": text_column}

    with ExitStack() as exit_stack:
        models = teachers if isinstance(teachers, list | tuple) else [teachers]
        loaded = [load_teacher(model, threads, exit_stack) for model in models]
        sentences = labelling.read_text(text_sources, loaded, word_limit, read_options)
        _check_paths(text_sources, loaded, out, overwrite, resume)
        tokenizer = next(filter(None, (each.tokenizer_directory for each in loaded)), None)
        loaded = [teacher for teacher in loaded if teacher.predictor.columns]
        settings, columns = choose_columns(settings, loaded, corpus)
        baseline_measurement = evaluation.measure_supplied_baseline(baseline, corpus)
        held_out = HeldOutIndex(_list_held_out_sentences(corpus, exclude))
        shards = Shards(labelling.label_text(sentences, loaded, held_out), columns)
        student_corpus, shards, added_columns = _prepare_corpus(corpus, shards, loaded)
        scored_corpus = corpus or student_corpus
        teacher_measurements = [evaluation.measure_teacher(each, scored_corpus) for each in loaded]
        del loaded, sentences, held_out  # A teacher may be much larger than the student.

        if baseline is True and corpus and set(corpus.columns) & set(columns):
            baseline_measurement = train_baseline(settings, corpus, out, exit_stack)
        epochs = count_student_epochs(settings.resolve_options(), student_corpus, shards)
        logger.info("Training the student")
        run = settings.train(
            replace(student_corpus, tokenizer=student_corpus.tokenizer or tokenizer),
            extra_data=shards,
            epochs=epochs,
            out=out,
            resume=resume,
            overwrite=overwrite,
        )
        run.report["distillation"] = {
            "teachers": teacher_measurements,
            "student": evaluation.measure_predictor(run.predictor, scored_corpus),
            "baseline": baseline_measurement,
            "has_gold_scores": corpus is not None,
            "model_labelled_columns": added_columns,
            "text": shards.text.get_counts(),
        }
        if out is not None:
            run.report.save(Path(out, REPORT))
    return run


def _is_path(value: object) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike)


def _check_paths(
    text: Iterable[Any],
    teachers: Sequence[Teacher],
    out: PathLike | None,
    overwrite: bool,
    resume: bool,
) -> None:
    """Raise now for a path that would otherwise fail after hours of labelling."""
    names = filter(_is_path, text) if isinstance(text, Sequence) else ()
    paths = [Path(name).expanduser() for name in names if name != "-"]
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a long string.)
            raise ZooError(f"text takes paths, but there is no file {str(path)!r:.200}")
    if out is not None:
        inputs = [*paths, *(file for teacher in teachers for file in teacher.files)]
        with OutputDirectory(out, overwrite, inputs).acquire_lock(resume) as output:
            for path in paths:
                if output.directory.is_relative_to(path.resolve()):
                    raise ZooError(f"out={out} is inside {path}, so it would be read as text")


def _list_held_out_sentences(corpus: Corpus | None, exclude: Any) -> list[Sentence]:
    sources = [exclude] if _is_path(exclude) or isinstance(exclude, Corpus) else list(exclude)
    sentences: list[Sentence] = []
    for source in filter(None, [corpus, *sources]):
        if isinstance(source, str) and source in CORPORA:
            source = load_corpus(source)
        sentences += [*source.dev, *source.test] if isinstance(source, Corpus) else read(source)
    return sentences


def _prepare_corpus(
    corpus: Corpus | None, shards: Shards, teachers: Sequence[Teacher]
) -> tuple[Corpus, Shards, list[str]]:
    """Return a corpus with all of the student's columns, its shards, and the columns added."""
    if corpus is None or not corpus.train:
        return *sample_corpus(shards, "model-labelled"), list(shards.columns)
    added_columns = [column for column in shards.columns if column not in corpus.columns]
    if added_columns:
        logger.info("The gold data has no %s: the teachers add it", ", ".join(added_columns))
        train, dev = (
            labelling.add_teacher_columns(sentences, teachers, added_columns)
            for sentences in (corpus.train, corpus.dev)
        )
        # Test scores are against gold labels only.
        test = corpus.test if len(added_columns) < len(shards.columns) else []
        corpus = replace(corpus, train=train, dev=dev, test=test)
    return corpus, shards, added_columns
