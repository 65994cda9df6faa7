"""Annotates many files, to one stream or to a result for each, continuing past failures."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TextIO

from zoo.corpora import Document, ReadOptions
from zoo.errors import ZooError
from zoo.inference.batch_inputs import InputFile, exclude_results, find_input_files
from zoo.inference.loading import is_preset, list_loaded_files, load
from zoo.inference.predictor import Predictor
from zoo.inference.result_record import ResultRecord
from zoo.utils.filesystem import check_not_redirected, write_atomically
from zoo.version import VERSION

logger = logging.getLogger("zoo")

# What one bad file can raise. Anything else is a bug, and stops the batch.
_FILE_ERRORS = (ZooError, OSError, UnicodeError)


@dataclass(frozen=True)
class AnnotationJob:
    """How every file of a batch is annotated. Ray workers receive it pickled.

    Attributes:
        model: As for `zoo.load`, like `threads` and `gazetteer`.
        read_options: How the inputs are read.
        output_format: The name of the format that `write_documents` writes.
        write_documents: Writes annotated documents to a stream.
    """

    model: str
    read_options: ReadOptions
    output_format: str
    write_documents: Callable[[Iterable[Document], TextIO], None]
    threads: int | None = None
    gazetteer: Path | None = None

    def list_files(self) -> list[Path]:
        """Return the files that determine the predictions: the model's and the gazetteer."""
        gazetteer_files = [self.gazetteer.expanduser()] if self.gazetteer else []
        return [*list_loaded_files(self.model), *gazetteer_files]


@dataclass
class BatchSummary:
    """How many files were annotated, were skipped and failed."""

    done_count: int = 0
    skipped_count: int = 0
    failed_count: int = 0

    def __str__(self) -> str:
        return f"{self.done_count} done, {self.skipped_count} skipped, {self.failed_count} failed"

    def add_skipped(self, path: str | Path, reason: str) -> None:
        self.skipped_count += 1
        logger.info("Skipped %s: %s", path, reason)

    def add_failure(self, error: BaseException, path: str = "") -> None:
        self.failed_count += 1
        logger.error("zoo: %s", error if path in str(error) else f"{path}: {error}")


def annotate_to_stream(
    job: AnnotationJob, paths: Sequence[str], stream: TextIO
) -> BatchSummary | None:
    """Write the annotations of all files to `stream`, in order.

    Returns:
        The counts, or `None` if `paths` is a single file, whose error is raised instead.

    Raises:
        ZooError: If the model cannot be loaded, or standard output is redirected to an input.
    """
    summary = BatchSummary()
    files = _find_files(job, paths, None, summary)
    predictor = load(job.model, threads=job.threads, gazetteer=job.gazetteer)
    if len(paths) == 1 and not Path(paths[0]).expanduser().is_dir():
        job.write_documents(predictor.annotate_file(paths[0], **asdict(job.read_options)), stream)
        return None

    def annotate_files() -> Iterator[Document]:
        for file in files:
            try:
                yield from predictor.annotate_file(file.path, **asdict(job.read_options))
                summary.done_count += 1
            except _FILE_ERRORS as error:
                summary.add_failure(error, file.path)

    job.write_documents(annotate_files(), stream)
    return summary


def annotate_to_directory(
    job: AnnotationJob,
    paths: Sequence[str],
    output_directory: Path,
    suffix: str,
    ray_address: str | None = None,
) -> BatchSummary:
    """Write a result for each file, under its relative path plus `suffix`.

    A current result is skipped and a stale one is replaced. A file that the user wrote or edited
    is never replaced.

    Raises:
        ZooError: If the model cannot be loaded, two inputs have the same result path, or the
            Ray cluster cannot run the tasks.
    """
    from zoo.utils.parallel import RayBackend, map_tasks

    output_directory, summary = output_directory.expanduser().absolute(), BatchSummary()
    if output_directory.exists() and not output_directory.is_dir():
        raise ZooError(f"--out {output_directory} is a file. Pass a directory")
    input_by_result: dict[Path, Path] = {}
    for file in _find_files(job, paths, output_directory, summary):
        path = Path(file.path).expanduser().absolute()
        result_path = output_directory / f"{file.relative_path}{suffix}"
        other_path = input_by_result.setdefault(result_path, path)
        if other_path.resolve() != path.resolve():
            raise ZooError(
                f"{other_path} and {path} would both be written to {result_path}. Pass their "
                "common parent directory, or use a separate --out for each"
            )

    backend = None
    if ray_address is not None:
        job = _prepare_for_workers(job)
        backend = RayBackend(ray_address, job.threads or 1, shared_directories=(output_directory,))
    job_hash = _hash_job(job)
    _load_predictor(
        job.model, job.threads, job.gazetteer, job_hash
    )  # Fail once, not for each file.
    tasks = map_tasks(partial(_update_result, job, job_hash), input_by_result.items(), backend)
    for (_, path), future in tasks:
        try:
            if skip_reason := future.result():
                summary.add_skipped(path, skip_reason)
            else:
                summary.done_count += 1
        except _FILE_ERRORS as error:
            summary.add_failure(error, str(path))
    return summary


def _find_files(
    job: AnnotationJob, paths: Sequence[str], output_directory: Path | None, summary: BatchSummary
) -> list[InputFile]:
    check_not_redirected(job.list_files())
    inputs = find_input_files(paths, output_directory, summary.add_failure)
    for path in inputs.skipped:
        summary.add_skipped(path, "not a data file. To annotate it, pass its path")
    return exclude_results(inputs.files, output_directory)


def _prepare_for_workers(job: AnnotationJob) -> AnnotationJob:
    """Make paths absolute, since workers have their own working directory."""
    model = job.model if is_preset(job.model) else str(Path(job.model).expanduser().absolute())
    gazetteer = job.gazetteer and job.gazetteer.expanduser().absolute()
    return replace(job, model=model, gazetteer=gazetteer, threads=job.threads or 1)


@lru_cache(maxsize=1)
def _load_predictor(
    model: str, threads: int | None, gazetteer: Path | None, job_hash: str
) -> Predictor:
    """`job_hash` is part of the cache key because a reused worker may outlive the model's files."""
    return load(model, threads=threads, gazetteer=gazetteer)


def _update_result(job: AnnotationJob, job_hash: str, paths: tuple[Path, Path]) -> str | None:
    """Annotate one file, or return the reason to skip it. `paths` is (result, input)."""
    result_path, input_path = paths
    input_hash = _hash_file(input_path)
    if (brat_path := input_path.with_suffix(".ann")).is_file():  # It is read with its text file.
        input_hash = _hash_values(input_hash, _hash_file(brat_path))
    fingerprint = _hash_values(job_hash, input_hash)
    existing_hash = _hash_file(result_path) if result_path.is_file() else None
    if existing_hash:
        record = ResultRecord.read(result_path)
        if record is None:
            return f"{result_path} already exists and has no record. Delete it to annotate again"
        is_edited = existing_hash not in (record.result_hash, record.previous_result_hash)
        if record.fingerprint == fingerprint and is_edited:
            return f"{result_path} is already written, and has been edited since"
        if record.fingerprint == fingerprint and existing_hash == record.result_hash:
            return f"{result_path} is already up to date"
        if record.input_path != input_path.resolve() and record.input_hash != input_hash:
            raise ZooError(
                f"{result_path} is the result of another file, {record.input_path}. "
                "Use another --out, or delete it"
            )
        if is_edited:
            raise ZooError(
                f"{result_path} is out of date, but has been edited, so it was not replaced. "
                "Move or delete it to annotate again"
            )

    predictor = _load_predictor(job.model, job.threads, job.gazetteer, job_hash)
    with write_atomically(result_path) as path:
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            documents = predictor.annotate_file(input_path, **asdict(job.read_options))
            job.write_documents(documents, stream)
        if existing_hash != (_hash_file(result_path) if result_path.is_file() else None):
            raise ZooError(f"{result_path} changed during the annotation, so it was not replaced")
        record = ResultRecord(
            input_path.resolve(), input_hash, fingerprint, _hash_file(path), existing_hash
        )
        record.write(result_path)
    return None


def _hash_job(job: AnnotationJob) -> str:
    file_hashes = map(_hash_file, job.list_files())
    return _hash_values(VERSION, job.read_options, job.output_format, *file_hashes)


def _hash_values(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


def _hash_file(path: Path) -> str:
    """Hash a file's contents. A pipe can be read only once, so it gets a hash that never recurs."""
    if not path.is_file():
        return os.urandom(32).hex()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
