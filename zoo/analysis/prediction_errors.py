"""The errors in one predicted sentence. Correctness is defined by `zoo.scoring.keys`."""

from collections.abc import Iterator
from typing import NamedTuple

from zoo.corpora import Sentence, Span
from zoo.corpora.columns import MISSING_LABEL, SPAN_COLUMNS, TREE_COLUMNS
from zoo.scoring.keys import compare_words, mask_span_tags, strip_relation_subtype

SPAN_ERROR_CATEGORIES = ("wrong type", "wrong boundary", "missed", "spurious")
WRONG_TYPE, WRONG_BOUNDARY, MISSED, SPURIOUS = SPAN_ERROR_CATEGORIES
NO_SPAN = "(none)"


class PredictionError(NamedTuple):
    """An error at `tokens[start:end]`. Only span errors have a `category` and a `confidence`."""

    start: int
    end: int
    text: str
    gold: str
    predicted: str
    # A gold and a predicted description that contain no text of the corpus.
    confusion: tuple[str, str]
    category: str | None = None
    # The lowest probability of a predicted tag in the gold and predicted spans.
    confidence: float | None = None


def find_prediction_errors(
    gold: Sentence, predicted: Sentence, column: str, with_heads: bool = True
) -> list[PredictionError]:
    """Return one error for each word or span that the primary metric counts as incorrect.

    A gold span and the predicted spans that overlap it are one error. Words without a gold label
    are skipped. Without `with_heads`, `deprels` is compared as a tag.
    """
    if column in SPAN_COLUMNS:
        return sorted(_find_span_errors(gold, predicted, column), key=lambda error: error.start)
    outcomes = compare_words(gold, predicted, column, with_heads)
    create_error = _create_arc_error if with_heads and column in TREE_COLUMNS else _create_tag_error
    return [
        create_error(gold, predicted, column, index)
        for index, is_correct in enumerate(outcomes)
        if is_correct is False
    ]


def _create_tag_error(
    gold: Sentence, predicted: Sentence, column: str, index: int
) -> PredictionError:
    word = gold.tokens[index]
    confusion = expected, actual = getattr(gold, column)[index], getattr(predicted, column)[index]
    if column == "lemmas":
        confusion = _classify_edit(word, expected), _classify_edit(word, actual)
    return PredictionError(index, index + 1, word, expected, actual, confusion)


def _classify_edit(word: str, lemma: str) -> str:
    if lemma == word:
        return "unchanged"
    if lemma.lower() == word.lower():
        return "case changed"
    return "shortened" if word.lower().startswith(lemma.lower()) else "respelled"


def _create_arc_error(
    gold: Sentence, predicted: Sentence, column: str, index: int
) -> PredictionError:
    def get_arc(sentence: Sentence) -> tuple[int, str]:
        head = sentence.annotation["heads"][index]
        if column == "heads":
            return head, _describe_attachment(gold, index, head)
        return head, strip_relation_subtype(getattr(sentence, column)[index])

    def describe_arc(head: int, label: str) -> str:
        relation = label if column == "deprels" else "dependent"
        return f"{relation} of {gold.tokens[head - 1]} ({head})" if head else "root"

    gold_arc, predicted_arc = get_arc(gold), get_arc(predicted)
    (gold_head, expected), (predicted_head, actual) = gold_arc, predicted_arc
    # An attachment's description usually shows that the head differs. A relation never does.
    if gold_head != predicted_head and (column == "deprels" or expected == actual):
        actual += ", other head"
    descriptions = describe_arc(*gold_arc), describe_arc(*predicted_arc)
    return PredictionError(index, index + 1, gold.tokens[index], *descriptions, (expected, actual))


def _describe_attachment(gold: Sentence, index: int, head: int) -> str:
    def get_tag(word_index: int) -> str:
        tags = (column[word_index] for column in (gold.upos, gold.xpos) if column)
        return next((tag for tag in tags if tag != MISSING_LABEL), "word")

    if not head:
        return f"{get_tag(index)} under root"
    return f"{get_tag(index)} under {'earlier' if head <= index else 'later'} {get_tag(head - 1)}"


def _find_span_errors(
    gold: Sentence, predicted: Sentence, column: str
) -> Iterator[PredictionError]:
    predicted = mask_span_tags(predicted, column, gold.get_label_mask(column))
    confidences = (predicted.confidences or {}).get(column)
    gold_spans, predicted_spans = gold.spans(column), predicted.spans(column)
    matches = {span[:3] for span in gold_spans} & {span[:3] for span in predicted_spans}
    false_negatives = [span for span in gold_spans if span[:3] not in matches]
    false_positives = [span for span in predicted_spans if span[:3] not in matches]

    for span in false_negatives:
        overlapping = [other for other in false_positives if _do_overlap(span, other)]
        if not overlapping:
            category, actual, description = MISSED, NO_SPAN, NO_SPAN
        elif overlapping[0][:2] == span[:2]:
            category, actual, description = WRONG_TYPE, overlapping[0].type, overlapping[0].type
        else:
            category, actual = WRONG_BOUNDARY, f"{overlapping[0].type}, other ends"
            description = " ".join(f"[{other.text}] {other.type}" for other in overlapping)
        confidence = None
        if confidences:
            confidence = min(
                min(confidences[each.start : each.end]) for each in (span, *overlapping)
            )
        location = span.start, span.end, span.text
        yield PredictionError(
            *location, span.type, description, (span.type, actual), category, confidence
        )
    for span in false_positives:
        if not any(_do_overlap(span, other) for other in false_negatives):
            confusion = NO_SPAN, span.type
            yield PredictionError(
                span.start, span.end, span.text, *confusion, confusion, SPURIOUS, span.confidence
            )


def _do_overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end
