"""The `en` preset on raw text."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import zoo
from benchmarks import fixtures
from benchmarks.measurements import (
    SPACY_PIPELINE,
    Row,
    consume_iterator,
    measure_startup,
    measure_throughput,
)
from benchmarks.timing import pin_to_cores, run_process, time_candidates
from zoo.corpora import join_raw_text
from zoo.inference.presets import get_presets_directory

_LONG_SENTENCE_WORDS = 45


def benchmark_raw_text() -> Iterator[Row]:
    import spacy

    predictor, nlp = zoo.load("en", threads=1), spacy.load("en_core_web_sm")
    corpus = fixtures.load_corpus(fixtures.EWT)
    tweets = fixtures.load_corpus(fixtures.OUT_OF_DOMAIN_CORPUS).train[:600]
    long_sentences = [each for each in corpus.train if len(each) >= _LONG_SENTENCE_WORDS][:200]
    turkish = fixtures.load_corpus("ud-turkish-imst").test
    workloads = {
        "EWT's test set, in paragraphs": (corpus.test, join_raw_text(corpus.test).split("\n\n")),
        "Tweets": (tweets, [each.text for each in tweets]),
        f"Sentences of {_LONG_SENTENCE_WORDS} words or more": (
            long_sentences,
            [each.text for each in long_sentences],
        ),
        "Turkish sentences, whose words are OOV": (turkish, [each.text for each in turkish]),
    }
    for description, (sentences, texts) in workloads.items():
        candidates = {f"{description}, one core": partial(predictor.annotate_texts, texts)}
        word_count = sum(map(len, sentences))
        yield from measure_throughput(
            candidates, {SPACY_PIPELINE: partial(nlp.pipe, texts)}, word_count
        )
    yield measure_startup("Process start to first result", ["en"])
    directory = get_presets_directory()
    paths = [*directory.glob("en*.h5"), *directory.glob("en*/*")]
    yield Row("All presets on disk", "MB", sum(path.stat().st_size for path in paths) / 1e6)


def benchmark_threads() -> Iterator[Row]:
    sentences = fixtures.load_corpus(fixtures.EWT).train
    texts, word_count = [each.text for each in sentences], sum(map(len, sentences))
    with TemporaryDirectory() as directory, pin_to_cores(2):
        file = Path(directory, "text.txt")
        file.write_text(join_raw_text(sentences), "utf-8")

        def annotate_file(thread_count: int) -> None:
            run_process("zoo", "annotate", "en", file, "--threads", str(thread_count))

        def annotate_rows(thread_count: int) -> None:
            consume_iterator(zoo.load("en", threads=thread_count).annotate_texts(texts))

        workloads = {
            f"`zoo annotate en` on a file of {word_count:,} words, with start-up": annotate_file,
            f"`annotate_texts` on the same words in {len(texts):,} rows": annotate_rows,
        }
        for description, function in workloads.items():
            seconds = time_candidates({"two": partial(function, 2), "one": partial(function, 1)})
            two_cores, one_core = (word_count / each for each in seconds.values())
            yield Row(description, "words/s", two_cores, "one core", one_core)
