"""Any tagger as a scikit-learn estimator."""

import random
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from zoo.architectures import get_architecture
from zoo.corpora import COLUMNS, SPAN_COLUMNS, Sentence, convert
from zoo.datasets.loading import load_corpus
from zoo.errors import ZooError, make_unknown_name_error
from zoo.inference.predictor import Predictor
from zoo.models.factory import build_model
from zoo.options import TargetOptions
from zoo.utils.filesystem import PathLike

Inputs = Iterable[Sequence[str] | Sentence]
Labels = Iterable[Sequence[Any]]

_NAMED_PARAMETERS = ("type", "target", "vectors", "seed")


class TagSequences(list[list[Any]]):
    """A list of tag lists that NumPy reads as a 1-D object array, as `cross_val_predict` needs."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, dtype=object, count=len(self))


class TaggerEstimator(BaseEstimator):
    """A tagger with scikit-learn's interface.

    `X` is lists of words and `y` lists of tags, or `X` is labelled sentences and there is no `y`.

    Args:
        type: A model type from `zoo list`.
        target: The column to learn.
        vectors: Word vectors, by path or name.
        seed: The seed of each training run.
        **options: The architecture's options. Each is a parameter and an attribute.

    >>> tagger = zoo.TaggerEstimator("gru", epochs=5).set_params(units=64)
    >>> tagger.units, tagger.crf
    (64, False)
    """

    def __init__(
        self,
        type: str = "bilstm",
        *,
        target: str = "upos",
        vectors: PathLike | None = None,
        seed: int = 1,
        **options: Any,
    ) -> None:
        self.type, self.target, self.vectors, self.seed = type, target, vectors, seed
        self.__dict__.update(options)

    def __getattr__(self, name: str) -> Any:
        """Return the default of an option that was not set."""
        if _is_option_name(name):
            with suppress(ZooError):  # Parameters are validated in `fit`.
                size = {"size": self.size} if "size" in vars(self) else {}
                return getattr(get_architecture(self.type).resolve(size), name)
        raise AttributeError(f"TaggerEstimator has no attribute {name!r}")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the named parameters and the options that were set."""
        return super().get_params(deep) | self._get_options()

    def set_params(self, **params: Any) -> Self:
        """Set parameters and options. `fit` validates them."""
        self.__dict__.update(params)
        return self

    def fit(self, X: Inputs, y: Labels | None = None) -> Self:
        """Train a new model. A tenth of the sentences is held out to choose the epoch.

        Raises:
            ZooError: A parameter is invalid, or `X` and `y` do not match.
        """
        corpus = load_corpus(train=self._create_sentences(X, y))
        has_one_target = issubclass(get_architecture(self.type).options, TargetOptions)
        options = {"target" if has_one_target else "targets": self.target, **self._get_options()}
        with ExitStack() as stack:
            # Importing Keras and creating layers both draw from the global generators.
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())
            model = build_model(self.type, corpus, vectors=self.vectors, **options)
            from zoo.training.trainer import train

            run = train(model, corpus, seed=self.seed, verbose=False)
        # Unlike the Keras model, these can be pickled to and from a search's workers.
        self.exported_model_, self.report_ = run.exported_model, run.report
        return self

    def predict(self, X: Inputs) -> TagSequences:
        """Return a list of tags for each sentence. Spans are IOB2."""
        sentences = self._create_predictor().stream(X)
        return TagSequences(getattr(sentence, self.target) for sentence in sentences)

    def score(self, X: Inputs, y: Labels | None = None) -> float:
        """Return accuracy, or F1 for spans, from 0 to 1."""
        scores = self._create_predictor().evaluate(self._create_sentences(X, y))
        return scores[self.target]["score"] / 100

    def _get_options(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if _is_option_name(name)}

    def _create_predictor(self) -> Predictor:
        check_is_fitted(self)
        return self.exported_model_.create_predictor()

    def _create_sentences(self, X: Inputs, y: Labels | None) -> list[Sentence]:
        if self.target not in COLUMNS:
            raise make_unknown_name_error("target", self.target, COLUMNS)
        sentences = [
            replace(row) if isinstance(row, Sentence) else Sentence(_to_strings(row, "words"))
            for row in X
        ]
        if y is None:
            return sentences
        tag_lists = [_to_strings(row, "tags") for row in y]
        if len(tag_lists) != len(sentences):
            raise ZooError(f"X has {len(sentences)} sentences, but y has {len(tag_lists)}")
        is_span_column = self.target in SPAN_COLUMNS
        for sentence, tags in zip(sentences, tag_lists, strict=True):
            setattr(sentence, self.target, convert(tags, "iob2") if is_span_column else tags)
        return sentences


def _is_option_name(name: str) -> bool:
    """By scikit-learn's convention, `_name` is private and `name_` is set by `fit`."""
    return name not in _NAMED_PARAMETERS and name == name.strip("_")


def _to_strings(row: object, item_name: str) -> list[str]:
    if isinstance(row, Iterable) and not isinstance(row, str):
        items = list(row)
        if all(isinstance(item, str) for item in items):
            return list(map(str, items))  # Converts `numpy.str_`.
    raise ZooError(f"Expected a list of {item_name} (strings) for each sentence, got {row!r:.60}")
