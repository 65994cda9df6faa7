"""The peers' training: brief for throughput, and in full for scores and training times."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from benchmarks import fixtures
from benchmarks.measurements import SPACY_ACCURACY, SPACY_EFFICIENCY
from benchmarks.timing import describe_machine
from zoo.scoring import score
from zoo.utils.filesystem import get_cache_directory, write_atomically

# Each full run's machine, best dev score, CPU seconds until that score, and test score.
SPACY_RESULTS_PATH = Path(__file__).with_name("spacy_results.json")
_UD_COMPONENTS = ("tagger", "morphologizer", "trainable_lemmatizer", "parser")
_BRIEF_SECONDS, _BRIEF_VECTOR_COUNT = 10, 20_000


class SpacyPeer(NamedTuple):
    corpus: str
    language: str
    components: tuple[str, ...]
    column: str  # The one that is scored.
    budget: float  # CPU seconds of training
    interval: float  # CPU seconds between dev scores
    uses_vectors: bool = False
    optimize: str = "efficiency"


SPACY_PEERS = {
    "spacy-ewt": SpacyPeer(fixtures.EWT, "en", _UD_COMPONENTS, "deprels", 900, 30, True),
    "spacy-conll2003": SpacyPeer(fixtures.CONLL, "en", ("ner",), "ner", 300, 30, True),
    "spacy-turkish": SpacyPeer("ud-turkish-imst", "tr", _UD_COMPONENTS, "deprels", 240, 15),
    "spacy-vietnamese": SpacyPeer("ud-vietnamese-vtb", "vi", _UD_COMPONENTS, "deprels", 240, 15),
}
# The accuracy configuration has a larger encoder, so it needs a larger budget.
SPACY_PEERS |= {
    f"{name}-accuracy": SPACY_PEERS[name]._replace(
        optimize="accuracy", budget=budget, interval=budget / 15
    )
    for name, budget in (("spacy-ewt", 2700), ("spacy-conll2003", 1200))
}


def get_configurations(name: str) -> dict[str, str]:
    """Return the keys of `SPACY_PEERS` for the corpus of `name`, by their names in a row."""
    keys = {SPACY_EFFICIENCY: name, SPACY_ACCURACY: f"{name}-accuracy"}
    return {reference_name: key for reference_name, key in keys.items() if key in SPACY_PEERS}


def load_spacy_result(name: str, is_timed: bool = False) -> dict[str, Any]:
    """Return the stored result of a full run, after making that run if necessary.

    With `is_timed`, it is a run on this kind of machine. Otherwise it is the run with the best dev
    score, so that a slow machine does not lower the score that the zoo's is compared with.
    """
    runs = json.loads(SPACY_RESULTS_PATH.read_text("utf-8")).get(name, [])
    if runs := [run for run in runs if not is_timed or run["machine"] == describe_machine()]:
        return max(runs, key=lambda run: run.get("dev", 0))
    result = _train_fully(SPACY_PEERS[name])
    with FileLock(get_cache_directory() / "spacy-results.lock"):
        results = json.loads(SPACY_RESULTS_PATH.read_text("utf-8"))
        results.setdefault(name, []).append(result)
        SPACY_RESULTS_PATH.write_text(json.dumps(results, indent=1) + "\n", "utf-8")
    return result


def prepare_brief_spacy(name: str) -> Path:
    """Return the directory of a pipeline of full size, which is trained only to be timed."""
    from benchmarks.spacy_training import build_spacy, save_spacy, train_spacy

    peer, directory = SPACY_PEERS[name], get_cache_directory() / "benchmark-models" / name
    if not directory.exists():
        corpus = fixtures.load_corpus(peer.corpus)
        vectors = fixtures.load_sample_vectors(_BRIEF_VECTOR_COUNT)
        nlp = build_spacy(peer.language, peer.components, peer.optimize, vectors)
        seconds = _BRIEF_SECONDS
        train_spacy(nlp, corpus.train, corpus.dev[:20], budget=seconds, interval=seconds)
        with write_atomically(directory) as staging_directory:
            save_spacy(nlp, staging_directory)
    return directory


def prepare_brief_udpipe() -> Path:
    """Return the file of a tagger and parser for EWT, which are trained only to be timed."""
    from benchmarks.udpipe_peer import train_udpipe

    path = get_cache_directory() / "benchmark-models" / "ewt.udpipe"
    if not path.exists():
        with write_atomically(path) as staging_path:
            train_udpipe(fixtures.load_corpus(fixtures.EWT).train[::5], staging_path)
    return path


def _train_fully(peer: SpacyPeer) -> dict[str, Any]:
    from benchmarks.spacy_peer import annotate_with_spacy, get_predicted_columns
    from benchmarks.spacy_training import build_spacy, train_spacy
    from zoo.features.vectors.loading import load_vectors

    corpus = fixtures.load_corpus(peer.corpus)
    vectors = load_vectors(fixtures.get_vectors_path()) if peer.uses_vectors else None
    table = vectors and (vectors.words, vectors.matrix)
    nlp = build_spacy(peer.language, peer.components, peer.optimize, table)
    best = train_spacy(nlp, corpus.train, corpus.dev, budget=peer.budget, interval=peer.interval)
    predicted = annotate_with_spacy(nlp, fixtures.load_test_words(peer.corpus))
    scores = score(corpus.test, predicted, get_predicted_columns(nlp))
    return {
        "machine": describe_machine(),
        "dev": best.score,
        "seconds": best.seconds,
        "test": scores[peer.column]["score"],
    }
