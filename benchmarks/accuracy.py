"""The test scores of the committed reports, against spaCy's stored ones."""

from collections.abc import Iterator

from benchmarks import fixtures, peers
from benchmarks.measurements import Row

# Each row's recipe, label and peer.
_RUNS = {
    "EWT LAS, `joint`, `fast`": ("joint", "fast", "spacy-ewt"),
    "EWT LAS, `joint`, `default`": ("joint", "joint", "spacy-ewt"),
    "EWT LAS, `joint`, `accurate`": ("joint", "accurate", "spacy-ewt"),
    "Turkish LAS, `joint`, no vectors": ("joint-small", "joint", "spacy-turkish"),
    "Vietnamese LAS, `joint`, no vectors": ("joint-small", "vietnamese", "spacy-vietnamese"),
    "CoNLL-2003 F1, `char-word` with softmax": ("ner", "char-word", "spacy-conll2003"),
    "CoNLL-2003 F1, `char-word` with CRF": ("ner", "crf", "spacy-conll2003"),
}


def benchmark_accuracy() -> Iterator[Row]:
    for description, (recipe, label, peer) in _RUNS.items():
        value = fixtures.compute_mean_score(recipe, label, peers.SPACY_PEERS[peer].column)
        for reference_name, key in peers.get_configurations(peer).items():
            yield Row(description, "%", value, reference_name, peers.load_spacy_result(key)["test"])
