"""Each architecture's speed on gold words, against its peer."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import spacy

import zoo
from benchmarks import fixtures, peers
from benchmarks.fixtures import CONLL, EWT, BriefModel
from benchmarks.measurements import (
    SPACY_EFFICIENCY,
    SPACY_PIPELINE,
    Row,
    measure_startup,
    measure_throughput,
)
from benchmarks.spacy_peer import run_spacy
from benchmarks.timing import pin_to_cores, time_candidates

PeerFunction = Callable[[list[list[str]]], Iterable[Any]]

_NON_TAGGER_COMPONENTS = ("parser", "senter", "attribute_ruler", "lemmatizer", "ner")
# By the description of their rows. A tree decoder's speed depends on training, unlike a tagger's.
_JOINT_MODELS = {
    f"`joint`, `{size}`": BriefModel("joint", options={"size": size}, stride=2)
    for size in ("fast", "default", "accurate")
}
_ENTITY_MODELS = {
    "`char-word` with softmax": BriefModel("char-word", CONLL),
    "`char-word` with CRF": BriefModel("char-word", CONLL, {"crf": True}),
}
_TAGGERS = {
    f"`{type}`": BriefModel(type, stride=20)
    for type in ("bilstm", "gru", "lstm", "2-lstm", "2-dense", "window")
}


def prepare_models() -> None:
    """Train all that `benchmark_prediction` times, which needs no idle machine."""
    for model in (_JOINT_MODELS | _ENTITY_MODELS | _TAGGERS).values():
        fixtures.prepare_model(model)
    for name in "spacy-ewt", "spacy-conll2003":
        for key in peers.get_configurations(name).values():
            peers.prepare_brief_spacy(key)


def benchmark_prediction() -> Iterator[Row]:
    prepare_models()
    parsers, recognizers = map(_load_spacy_peers, ("spacy-ewt", "spacy-conll2003"))
    tagger = partial(run_spacy, spacy.load("en_core_web_sm", exclude=_NON_TAGGER_COMPONENTS))
    yield from _compare_models(_JOINT_MODELS, parsers, EWT)
    yield from _compare_models(_ENTITY_MODELS, recognizers, CONLL)
    yield from _compare_models(_TAGGERS, {f"{SPACY_PIPELINE}, tagger alone": tagger}, EWT)
    yield _measure_latency(parsers[SPACY_EFFICIENCY])
    arguments = fixtures.prepare_model(_TAGGERS["`bilstm`"]), "--format", "words"
    yield measure_startup("Process start to a tag of `bilstm`", arguments, _NON_TAGGER_COMPONENTS)


def benchmark_transition_parser() -> Iterator[Row]:
    from ufal import udpipe

    from benchmarks.udpipe_peer import annotate_with_udpipe

    peer = partial(annotate_with_udpipe, udpipe.Model.load(str(peers.prepare_brief_udpipe())))
    models = {"Tagging and parsing": BriefModel("transition-parser")}
    yield from _compare_models(models, {"UDPipe 1": peer}, EWT)


def _load_predictor(model: BriefModel) -> zoo.Predictor:
    return zoo.load(fixtures.prepare_model(model), threads=1)


def _load_spacy_peers(name: str) -> dict[str, PeerFunction]:
    return {
        reference_name: partial(run_spacy, spacy.load(peers.prepare_brief_spacy(key)))
        for reference_name, key in peers.get_configurations(name).items()
    }


def _compare_models(
    models: Mapping[str, BriefModel], peer_functions: Mapping[str, PeerFunction], corpus_name: str
) -> Iterator[Row]:
    words = fixtures.load_test_words(corpus_name)
    candidates = {
        name: partial(_load_predictor(model).predict, words) for name, model in models.items()
    }
    references = {name: partial(peer, words) for name, peer in peer_functions.items()}
    return measure_throughput(candidates, references, sum(map(len, words)))


def _measure_latency(peer: PeerFunction) -> Row:
    predictor = _load_predictor(_JOINT_MODELS["`joint`, `default`"])
    sample = fixtures.load_test_words(EWT)[::10]
    with pin_to_cores(1):
        seconds = time_candidates(
            {
                "zoo": lambda: [predictor.predict([each]) for each in sample],
                "peer": lambda: [list(peer([each])) for each in sample],
            }
        )
    zoo_value, peer_value = (1000 * each / len(sample) for each in seconds.values())
    return Row("One sentence alone, default `joint`", "ms", zoo_value, SPACY_EFFICIENCY, peer_value)
