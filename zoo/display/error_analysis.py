"""An error analysis as tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from zoo.analysis.error_analysis import ErrorAnalysis
from zoo.analysis.prediction_errors import SPAN_ERROR_CATEGORIES, PredictionError
from zoo.corpora import Sentence
from zoo.display.article import Article, Block, Heading
from zoo.display.scores import get_metric_name
from zoo.display.tables import Table

_EXAMPLE_COUNT, _CONTEXT_SIZE = 3, 3


def build_error_article(analysis: ErrorAnalysis, with_plots: bool) -> Article:
    metric = f"{get_metric_name(analysis.metric)} {analysis.score:.2f}"
    title = f"Errors in {analysis.column} ({metric})"
    blocks = [Heading(title), *_build_counts(analysis), *_build_calibration(analysis, with_plots)]
    return Article(title, [*blocks, *(_build_sentences(analysis) if analysis.text else ())])


def _build_counts(analysis: ErrorAnalysis) -> Iterator[Block]:
    incorrect_count = sum(bool(errors) for _, errors in analysis.sentences)
    yield (
        f"Errors: {analysis.confusions.total():,}, "
        f"in {incorrect_count:,} of {len(analysis.sentences):,} sentences."
    )
    if analysis.text and analysis.confident_errors:
        yield _build_confident_table(analysis)
    if categories := analysis.categories:
        rows = [
            [name, *_format_count(categories[name], categories)] for name in SPAN_ERROR_CATEGORIES
        ]
        yield Table(["Category", "Count", "Fraction"], rows, right_aligned=["Count", "Fraction"])
    if incorrect_count:
        yield _build_confusion_table(analysis)


def _build_calibration(analysis: ErrorAnalysis, with_plots: bool) -> Iterator[Block]:
    if calibration := analysis.calibration:
        yield (
            f"Expected calibration error (ECE) of the {len(calibration.confidences):,} predicted "
            f"spans: {calibration.expected_error:.3f}. Their mean confidence is "
            f"{calibration.confidences.mean():.1%}, and {calibration.is_correct.mean():.1%} are "
            "correct."
        )
        if with_plots:
            yield analysis.plot_reliability()


def _build_sentences(analysis: ErrorAnalysis) -> Iterator[Block]:
    if incorrect := [(sentence, errors) for sentence, errors in analysis.sentences if errors]:
        yield Heading("The sentences with the most errors")
    incorrect.sort(key=lambda pair: (-len(pair[1]), len(pair[0])))
    for sentence, errors in incorrect[: analysis.top]:
        location = f"{sentence.location}: " if sentence.origin else ""
        yield location + " ".join(sentence.tokens)
        yield Table(
            ["#", "Text", "Gold", "Predicted"],
            [[error.start + 1, error.text, error.gold, error.predicted] for error in errors],
        )


def _build_confident_table(analysis: ErrorAnalysis) -> Table:
    rows = [
        [
            f"{error.confidence:.2%}",
            error.category,
            error.gold,
            error.predicted,
            _format_context(sentence, error),
            sentence.location if sentence.origin else "",
        ]
        for sentence, error in analysis.confident_errors[: analysis.top]
    ]
    headers = ["Confidence", "Category", "Gold", "Predicted", "Context", "Location"]
    if not any(row[-1] for row in rows):
        headers, rows = headers[:-1], [row[:-1] for row in rows]
    title = "The most confident disagreements, which are often errors in the gold labels"
    return Table(headers, rows, title, right_aligned=["Confidence"])


def _build_confusion_table(analysis: ErrorAnalysis) -> Table:
    examples: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for _, errors in analysis.sentences:
        for error in errors:
            examples[error.confusion][error.text] += 1
    confusions = analysis.confusions
    headers = ["Gold", "Predicted", "Count", "Fraction", *["Examples"] * analysis.text]
    rows = []
    for confusion, count in confusions.most_common(analysis.top):
        frequent_texts = examples[confusion].most_common(_EXAMPLE_COUNT)
        texts = ", ".join(f"{text} ({frequency})" for text, frequency in frequent_texts)
        rows.append([*confusion, *_format_count(count, confusions), texts][: len(headers)])
    return Table(headers, rows, "The most frequent confusions", ["Count", "Fraction"])


def _format_count(count: int, counts: Counter) -> tuple[str, str]:
    return f"{count:,}", f"{count / counts.total():.1%}"


def _format_context(sentence: Sentence, error: PredictionError) -> str:
    before = sentence.tokens[max(error.start - _CONTEXT_SIZE, 0) : error.start]
    after = sentence.tokens[error.end : error.end + _CONTEXT_SIZE]
    return " ".join([*before, f"[{error.text}]", *after])
