"""Many short texts: throughput, and the cost of a gazetteer."""

import random
from collections.abc import Iterator
from functools import partial

import zoo
from benchmarks import fixtures
from benchmarks.measurements import SPACY_PIPELINE, Row, measure_throughput

_TEXT_COUNT, _NAME_COUNT = 2_000, 100_000


def benchmark_documents() -> Iterator[Row]:
    import spacy

    corpus = fixtures.load_corpus(fixtures.EWT)
    texts = [sentence.text for sentence in corpus.test[:_TEXT_COUNT]]
    names = _generate_names(corpus.train)
    gazetteers = {
        f"`annotate_texts` of `en` on {len(texts):,} one-sentence texts, one core": None,
        f"The same with a gazetteer of {len(names):,} names": names,
    }
    candidates = {
        description: partial(zoo.load("en", threads=1, gazetteer=gazetteer).annotate_texts, texts)
        for description, gazetteer in gazetteers.items()
    }
    peer = partial(spacy.load("en_core_web_sm").pipe, texts)
    yield from measure_throughput(
        candidates, {f"{SPACY_PIPELINE}, `nlp.pipe`": peer}, len(texts), "texts/s"
    )


def _generate_names(sentences: list[zoo.Sentence]) -> dict[str, str]:
    """Return names of one to three capitalized corpus words, so that many prefixes match."""
    words = sorted({word for each in sentences for word in each.tokens if word.istitle()})
    rng, names = random.Random(0), {}
    while len(names) < _NAME_COUNT:
        names[" ".join(rng.choices(words, k=rng.randint(1, 3)))] = "NAME"
    return names
