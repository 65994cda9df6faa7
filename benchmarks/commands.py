"""Latency of commands and of notebook output."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import zoo
from benchmarks import fixtures
from benchmarks.measurements import Row
from benchmarks.timing import run_process, time_candidates


def _time_function(description: str, function: Callable[[], object]) -> Row:
    return Row(description, "ms", 1000 * time_candidates({description: function})[description])


def _time_command(description: str, *arguments: str | Path) -> Row:
    return Row(description, "s", min(run_process("zoo", *arguments).seconds for _ in range(2)))


def benchmark_commands() -> Iterator[Row]:
    yield _time_command("`zoo --help`", "--help")
    document = zoo.load("en").predict(
        each.tokens for each in fixtures.load_corpus(fixtures.OUT_OF_DOMAIN_CORPUS).train
    )
    yield _time_function("Drawing one sentence in a notebook", document[0]._repr_html_)
    yield _time_function(f"Showing {len(document):,} sentences in a notebook", document._repr_html_)
    size = f"{sum(map(len, document)):,} words"
    with TemporaryDirectory() as directory:
        zoo.write(document, file := Path(directory, "tweets.conllu"))
        yield _time_command(f"`zoo convert --to jsonl`, {size}", "convert", file, "--to", "jsonl")
        yield _time_command(
            f"`zoo annotate en --to html`, {size}", "annotate", "en", file, "--to=html"
        )
        yield _time_command(f"`zoo evaluate en`, {size}", "evaluate", "en", file)
    yield from _benchmark_comparison()


def _benchmark_comparison() -> Iterator[Row]:
    files = sorted(fixtures.EXPERIMENTS_DIRECTORY.glob("*/*.json"))
    yield _time_command(
        f"`zoo compare` on all {len(files)} reports", "compare", fixtures.EXPERIMENTS_DIRECTORY
    )
    yield _time_function("The same in a notebook", lambda: zoo.compare(files)._repr_html_())
    with TemporaryDirectory() as directory:
        for index, file in enumerate(10 * files):
            report = json.loads(file.read_text("utf-8"))
            report["label"] += f"-{file.parent.name}-{index // len(files)}"
            Path(directory, f"{index}.json").write_text(json.dumps(report), "utf-8")
        yield _time_command("`zoo compare` on ten copies of each, relabelled", "compare", directory)
