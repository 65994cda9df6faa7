"""Rule-labelled paragraphs of freely licensed text, with generated variations."""

import gzip
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from scripts.presets.tokenizer.rule_labels import parse_sentence, split_paragraph
from scripts.presets.tokenizer.variations import Augmenter
from zoo.corpora import Sentence

# The words that each shard takes from each file, before sentences are shortened.
WORD_COUNTS = {"wikipedia": 400_000, "news": 28_000, "state-of-the-union": 40_000}
_ABBREVIATION = re.compile(r"\. [a-z\d]|\.[A-Z]\.|\.,")
# A paragraph with an abbreviation is this many times as likely to be selected.
_ABBREVIATION_WEIGHT = 4
# Only words with this many occurrences are inserted elsewhere, so no rare word looks frequent.
_MIN_WORD_COUNT = 3


def create_shards(directory: Path, shard_count: int, seed: int) -> list[list[Sentence]]:
    """Return lists of sentences from the `NAME.txt.gz` files. No paragraph is used twice."""
    rng = random.Random(seed)
    shards: list[list[list[str]]] = [[] for _ in range(shard_count)]
    for name, word_count in WORD_COUNTS.items():
        paragraphs = _iterate_paragraphs(directory / f"{name}.txt.gz", rng)
        for shard in shards:
            shard += _take_words(paragraphs, word_count)
    text = " ".join(sentence for shard in shards for each in shard for sentence in each)
    augmenter = Augmenter(
        _find_frequent_words(r"(?<=[a-z] )[A-Z][a-z]{2,}\b", text),
        _find_frequent_words(r"(?<= )[a-z]{4,}\b", text),
        seed,
    )
    for shard in shards:
        rng.shuffle(shard)
    return [
        [
            sentence
            for each in shard
            for sentence in _parse_paragraph(augmenter.vary_paragraph(each))
        ]
        for shard in shards
    ]


def _iterate_paragraphs(path: Path, rng: random.Random) -> Iterator[list[str]]:
    """Yield the sentences of each paragraph that the rules can label, in weighted random order."""
    text = gzip.decompress(path.read_bytes()).decode()
    paragraphs = sorted(
        dict.fromkeys(map(str.strip, text.split("\n\n"))),
        key=lambda each: rng.random() / (_ABBREVIATION_WEIGHT if _ABBREVIATION.search(each) else 1),
    )
    return filter(None, map(split_paragraph, paragraphs))


def _take_words(paragraphs: Iterator[list[str]], word_count: int) -> Iterator[list[str]]:
    for paragraph in paragraphs:
        yield paragraph
        word_count -= sum(sentence.count(" ") + 1 for sentence in paragraph)
        if word_count <= 0:
            return


def _find_frequent_words(pattern: str, text: str) -> list[str]:
    counts = Counter(re.findall(pattern, text))
    return [word for word, count in counts.items() if count >= _MIN_WORD_COUNT]


def _parse_paragraph(texts: list[str]) -> list[Sentence]:
    sentences = list(map(parse_sentence, texts))
    sentences[0].starts_paragraph = True
    return sentences
