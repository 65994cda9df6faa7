"""`zoo.analyze_errors`. Methods that draw or save import `zoo.display` when they are called."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.analysis.prediction_errors import PredictionError, find_prediction_errors
from zoo.corpora import SPAN_COLUMNS, Sentence
from zoo.datasets.reading import read
from zoo.errors import ZooError, make_unknown_name_error
from zoo.inference.loading import load
from zoo.reports.compact import get_primary_column
from zoo.scoring import score
from zoo.scoring.calibration import Calibration
from zoo.scoring.keys import get_comparison_keys
from zoo.utils.filesystem import PathLike, check_not_input

if TYPE_CHECKING:
    from zoo.display.article import Article, Plot


def analyze_errors(
    model: Any,
    gold: PathLike | Iterable[Sentence],
    *,
    column: str | None = None,
    top: int = 10,
    text: bool = True,
) -> "ErrorAnalysis":
    """Find and classify the errors of a model on labelled data.

    Args:
        model: A model directory, a preset's name, a `Predictor` or a `Run`.
        gold: A labelled file, or labelled sentences. Missing labels are skipped.
        column: The column to analyze. The default is the model's primary column.
        top: The number of confusions, disagreements and sentences to show.
        text: If false, show only labels and counts, which can be shared when the corpus cannot.

    Returns:
        An `ErrorAnalysis`, which `print` and Jupyter display.

    Raises:
        ZooError: An argument is invalid, or `gold` has none of the predicted columns.

    >>> gold = [zoo.Sentence(["She", "left", "London", "."], ner=["O", "O", "B-PER", "O"])]
    >>> errors = zoo.analyze_errors("en-ner", gold)
    >>> errors.confusions, errors.categories
    (Counter({('PER', 'LOC'): 1}), Counter({'wrong type': 1}))
    """
    is_model_path = isinstance(model, str | os.PathLike)
    predictor = load(model) if is_model_path else getattr(model, "predictor", model)
    if not hasattr(predictor, "columns"):
        raise ZooError(f"model must be a directory, a Predictor or a Run. Received: {model!r:.60}")
    if top < 1:
        raise ZooError(f"top must be at least 1. Received: {top}")
    sentences = list(read(gold) if isinstance(gold, str | os.PathLike) else gold)
    if not all(isinstance(sentence, Sentence) for sentence in sentences):
        raise ZooError("gold must be a file or labelled sentences, such as corpus.dev")

    predictions = predictor.predict(sentences)
    if not (scores := score(sentences, predictions, predictor.columns)):
        columns = ", ".join(predictor.columns) or "no column"
        raise ZooError(f"The model predicts {columns}, and the gold data has none of that")
    if (column := column or get_primary_column(scores)) not in scores:
        raise make_unknown_name_error("column", column, scores)
    with_heads = "heads" in predictor.columns
    errors_by_sentence = [
        (sentence, find_prediction_errors(sentence, prediction, column, with_heads))
        for sentence, prediction in zip(sentences, predictions, strict=True)
        if _has_gold_labels(sentence, column, with_heads)
    ]

    input_paths = _list_input_paths(model if is_model_path else None, sentences)
    metric, value = scores[column]["metric"], scores[column]["score"]
    analysis = ErrorAnalysis(column, metric, value, errors_by_sentence, top, text, input_paths)
    if column in SPAN_COLUMNS:
        calibration = Calibration.from_predictions(sentences, predictions, column)
        analysis.calibration = calibration if calibration.bins else None
    return analysis


@dataclass(repr=False)
class ErrorAnalysis:
    """The result of `analyze_errors`.

    `sentences` pairs each labelled sentence with its errors.
    `calibration` has `expected_error` and `bins`. It is `None` if no span has a confidence.
    """

    column: str
    metric: str
    score: float
    sentences: list[tuple[Sentence, list[PredictionError]]]
    top: int
    text: bool
    input_paths: Sequence[PathLike] = ()
    calibration: Calibration | None = None

    def __repr__(self) -> str:
        from zoo.display.renderers import render_text

        return render_text(self.build_article())

    def _repr_html_(self) -> str:
        from zoo.display.renderers import render_notebook_html

        return render_notebook_html(self.build_article(with_plots=True))

    @property
    def confusions(self) -> Counter[tuple[str, str]]:
        """The number of errors for each pair of gold and predicted descriptions."""
        return Counter(error.confusion for _, errors in self.sentences for error in errors)

    @property
    def categories(self) -> Counter[str]:
        """The number of `wrong type`, `wrong boundary`, `missed` and `spurious` spans."""
        categories = (error.category for _, errors in self.sentences for error in errors)
        return Counter(filter(None, categories))

    @property
    def confident_errors(self) -> list[tuple[Sentence, PredictionError]]:
        """The span errors by descending confidence. The first are often errors in `gold`."""
        pairs = [
            (sentence, error)
            for sentence, errors in self.sentences
            for error in errors
            if error.confidence is not None
        ]
        return sorted(pairs, key=lambda pair: pair[1].confidence or 0, reverse=True)

    def plot_reliability(self) -> "Plot":
        """Plot the precision of the predicted spans against their confidence.

        Returns:
            A `Plot`, which Jupyter displays. Its `figure` is the matplotlib figure.

        Raises:
            ZooError: No predicted span has a confidence.
        """
        from zoo.display.article import Plot
        from zoo.display.calibration import plot_reliability

        if self.calibration is None:
            raise ZooError(f"No prediction of {self.column} has a confidence. Only spans have one")
        return Plot(plot_reliability(self.calibration), "reliability")

    def save(self, path: PathLike) -> None:
        """Write the analysis atomically, in the format of the suffix of `path`.

        Args:
            path: A `.html`, `.pdf` or `.md` file.

        Raises:
            ZooError: The suffix is unknown, or `path` is an input or cannot be written.
        """
        from zoo.display.renderers import ARTICLE_SUFFIXES, get_suffix, save_article

        check_not_input(path, self.input_paths)
        with_plots = get_suffix(path, ARTICLE_SUFFIXES) != ".md"
        save_article(self.build_article(with_plots), path)

    def build_article(self, with_plots: bool = False) -> "Article":
        """Return the tables of the analysis, in a form that every renderer accepts."""
        from zoo.display.error_analysis import build_error_article

        return build_error_article(self, with_plots)


def _has_gold_labels(sentence: Sentence, column: str, with_heads: bool) -> bool:
    heads = (sentence.heads or [None] * len(sentence)) if with_heads else None
    return any(key is not None for key in get_comparison_keys(sentence, column, heads))


def _list_input_paths(model_path: PathLike | None, gold: list[Sentence]) -> list[PathLike]:
    """Return the files that were read, as absolute paths, and "-" for standard input."""
    names = {sentence.origin[0] for sentence in gold if sentence.origin}
    paths: list[PathLike] = [
        "-" if name == "standard input" else Path(name).expanduser().absolute() for name in names
    ]
    if model_path is not None:
        entries = Path(model_path).expanduser().absolute().glob("*")
        paths += [path for path in entries if path.suffix in (".json", ".onnx", ".h5")]
    return paths
