"""Training spaCy's CPU configurations for a CPU time budget, with spaCy's own loop."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy import util
from spacy.cli.init_config import init_config
from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Token
from spacy.training import Example
from spacy.training.loop import create_train_batches, train_while_improving
from spacy.vectors import Vectors

from benchmarks.spacy_peer import create_spacy_example, run_spacy
from zoo.corpora.sentence import Sentence

NON_WEIGHT_FIELDS = ("vocab", "tokenizer", "meta.json", "config.cfg")


class DevScore(NamedTuple):
    score: float
    seconds: float


def build_spacy(
    language: str,
    components: Sequence[str],
    optimize: str,
    vectors: tuple[list[str], np.ndarray] | None,
) -> Language:
    """The untrained pipeline of `spacy init config`; `optimize` is "efficiency" or "accuracy"."""
    # The language is set afterwards, as some have a tokenizer that needs further packages.
    config = init_config(lang="en", pipeline=list(components), optimize=optimize)
    config["paths"]["vectors"] = None  # Otherwise "accuracy" replaces `vectors` with a package's.
    config["nlp"]["lang"] = language
    config["components"]["tok2vec"]["model"]["embed"]["include_static_vectors"] = bool(vectors)
    if "tagger" in components:
        # spaCy takes a leading "!" to mean "any tag but", and Vietnamese has "!" as a tag.
        config["components"]["tagger"]["neg_prefix"] = "not:"
    util.fix_random_seed(config["system"]["seed"])
    nlp = util.load_model_from_config(config, auto_fill=True)
    if vectors:
        words, data = vectors[0], np.array(vectors[1])
        nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings, data=data, keys=words, attr="LOWER")
    return nlp


def save_spacy(nlp: Language, directory: Path) -> None:
    """Save for `spacy.load`. By default spaCy does not save the vectors' lookup attribute."""
    nlp.to_disk(directory)
    file = directory / "vocab" / "vectors.cfg"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"attr": nlp.vocab.vectors.attr}))


def train_spacy(
    nlp: Language,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    *,
    budget: float,
    interval: float,
) -> DevScore:
    """Train for `budget` CPU seconds, score dev every `interval`, and keep the best checkpoint.

    The clock starts at the first update. It runs during dev scoring but not while saving weights.
    """
    train_examples = [create_spacy_example(nlp, sentence) for sentence in train]
    references = [create_spacy_example(nlp, sentence).reference for sentence in dev]
    settings = util.registry.resolve(nlp.config.interpolate()["training"])
    nlp.initialize(lambda: train_examples, sgd=settings["optimizer"])
    steps = train_while_improving(
        nlp,
        settings["optimizer"],
        create_train_batches(nlp, lambda _: train_examples, settings["batcher"], max_epochs=0),
        # spaCy evaluates and stops by steps. Here the CPU time determines both.
        evaluate=lambda: (0.0, {}),
        eval_frequency=settings["eval_frequency"],
        patience=0,
        max_steps=0,
        dropout=settings["dropout"],
        accumulate_gradient=settings["accumulate_gradient"],
        exclude=[],
        annotating_components=[],
        before_update=None,
    )
    best, evaluation_count = DevScore(-1.0, 0.0), 0
    start_time = time.process_time()
    for _ in steps:
        if time.process_time() - start_time < min(budget, interval * (evaluation_count + 1)):
            continue
        docs = run_spacy(nlp, [sentence.tokens for sentence in dev])
        score = _compute_dev_score(nlp, list(map(Example, docs, references)))
        seconds, evaluation_count = time.process_time() - start_time, evaluation_count + 1
        if score > best.score:
            best, best_weights = DevScore(score, seconds), nlp.to_bytes(exclude=NON_WEIGHT_FIELDS)
        if seconds >= budget:
            break
        start_time = time.process_time() - seconds
    nlp.from_bytes(best_weights, exclude=NON_WEIGHT_FIELDS)
    return best


def _compute_dev_score(nlp: Language, examples: list[Example]) -> float:
    """Entity F1, or the official LAS (with punctuation, without subtypes), in percent."""
    if nlp.has_pipe("ner"):
        return 100 * Scorer.score_spans(examples, "ents")["ents_f"]
    return 100 * Scorer.score_deps(examples, "dep", getter=_get_universal_relation)["dep_las"]


def _get_universal_relation(word: Token, _attribute: str) -> str:
    return word.dep_.partition(":")[0]
