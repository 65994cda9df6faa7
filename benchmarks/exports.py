"""Training from a doccano export of CoNLL-2003, against training from the same data as columns."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import zoo
from benchmarks.measurements import Row

_EPOCHS = 3
_COLUMNS = "the same data as columns"

# A record's index, and the character offsets and type of one of its tokens or entities.
Annotation = tuple[int, int, int, str]


def benchmark_exports() -> Iterator[Row]:
    corpus = zoo.load_corpus("conll2003")
    with TemporaryDirectory() as directory:
        paths = write_exports(corpus, Path(directory))
        yield from compare_tokenization(corpus.train, paths["train"])

        # Both models are scored on the character spans of the test export.
        records = list(zoo.read_documents(paths["test"], tokenizer=None))
        gold = {(index, *span) for index, each in enumerate(records) for span in each.spans}
        from_columns = _train(corpus, Path(directory, "columns"))
        exported = zoo.load_corpus(train=paths["train"], dev=paths["dev"])
        from_export = _train(exported, Path(directory, "export"))
        texts = [record.text for record in records]
        tokenized = [zoo.Document([zoo.Sentence(each.tokens)]) for each in corpus.test]
        for description, inputs in (("raw text", texts), ("gold tokens", tokenized)):
            baseline = from_columns if inputs is tokenized else _chain_tokenizer(directory)
            yield Row(
                f"Test F1 from {description}, `char-word` trained on the export ({_EPOCHS} epochs)",
                "%",
                _compute_f1(gold, _list_entities(from_export.annotate_texts(inputs))),
                _COLUMNS,
                _compute_f1(gold, _list_entities(baseline.annotate_texts(inputs))),
            )


def write_exports(corpus: zoo.Corpus, directory: Path) -> dict[str, Path]:
    """Write each split with a record for each sentence, whose words are joined by spaces."""
    paths = {name: directory / f"{name}.jsonl" for name in corpus.splits}
    for name, sentences in corpus.splits.items():
        zoo.write((zoo.Document([sentence]) for sentence in sentences), paths[name], "doccano")
    return paths


def compare_tokenization(sentences: list[zoo.Sentence], path: Path) -> Iterator[Row]:
    original = [zoo.Document([sentence]) for sentence in sentences]
    exported = list(zoo.read_documents(path))
    for name, list_items in (("tokens", _list_tokens), ("entities", _list_entities)):
        expected = list_items(original)
        fraction = len(expected & list_items(exported)) / len(expected)
        description = f"Of CoNLL-2003's {len(expected):,} training {name}, same in the export"
        yield Row(description, "%", 100 * fraction)


def _train(corpus: zoo.Corpus, directory: Path) -> zoo.Predictor:
    model = zoo.build_model("char-word", corpus, vectors="en", target="ner")
    corpus = zoo.Corpus(corpus.name, corpus.train, corpus.dev, tokenizer=corpus.tokenizer)
    zoo.train(model, corpus, seed=1, epochs=_EPOCHS, out=directory, verbose=False)
    return zoo.load(directory, threads=1)


def _chain_tokenizer(directory: str) -> zoo.Predictor:
    zoo.chain("en-tokenizer", Path(directory, "columns"), out=Path(directory, "chained"))
    return zoo.load(Path(directory, "chained"), threads=1)


def _list_tokens(documents: Iterable[zoo.Document]) -> set[Annotation]:
    return {
        (index, start, end, "")
        for index, document in enumerate(documents)
        for sentence in document.to_dict()["sentences"]
        for start, end in sentence["offsets"]
    }


def _list_entities(documents: Iterable[zoo.Document]) -> set[Annotation]:
    """Return the entities that the tags express, as opposed to the spans that were read."""
    return {
        (index, entity["start_char"], entity["end_char"], entity["type"])
        for index, document in enumerate(documents)
        for entity in zoo.Document(document, document.text).to_dict()["entities"]
    }


def _compute_f1(gold: set[Annotation], predicted: set[Annotation]) -> float:
    return 200 * len(gold & predicted) / (len(gold) + len(predicted))
