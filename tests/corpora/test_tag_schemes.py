import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zoo.corpora import SCHEMES, Sentence, Span, convert, from_spans, to_spans
from zoo.errors import ZooError

seeded = settings(derandomize=True, database=None, deadline=None)
tag_lists = st.lists(st.sampled_from(["O", "B-X", "I-X", "B-Y-Z", "I-Y-Z"]), max_size=12)


@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("iob1", "I-A I-A I-A B-A O I-B"),
        ("iob2", "B-A I-A I-A B-A O B-B"),
        ("bioes", "B-A I-A E-A S-A O S-B"),
        ("bmes", "B-A M-A E-A S-A O S-B"),
        ("bilou", "B-A I-A L-A U-A O U-B"),
    ],
)
def test_scheme_encodes_spans(scheme, tags):
    spans = [(0, 3, "A"), (3, 4, "A"), (5, 6, "B")]
    assert from_spans(spans, 6, scheme) == tags.split()
    assert to_spans(tags.split()) == spans


@seeded
@given(tag_lists, st.sampled_from(list(SCHEMES)), st.sampled_from(list(SCHEMES)))
def test_conversion_keeps_spans(tags, first, second):
    assert to_spans(convert(convert(tags, first), second)) == to_spans(tags)


def test_conversion_keeps_missing_labels():
    assert convert(["I-X", "_", "I-X", "I-X", "O"], "bioes") == ["S-X", "_", "B-X", "E-X", "O"]


def test_spans_equal_seqeval():
    seqeval = pytest.importorskip("seqeval.metrics.sequence_labeling")

    @seeded
    @given(tag_lists)
    def check(tags):
        expected = [(start, last + 1, kind) for kind, start, last in seqeval.get_entities(tags)]
        assert to_spans(tags) == expected

    check()


def test_invalid_tags_and_spans_are_rejected():
    with pytest.raises(ZooError, match="'PER' is not a span tag"):
        to_spans(["PER"])
    with pytest.raises(ZooError, match="overlaps"):
        from_spans([(0, 2, "A"), (1, 3, "A")], 3)


def test_span_confidence_is_minimum_of_word_confidences():
    sentence = Sentence(["in", "New", "York"], ner=["O", "B-LOC", "I-LOC"])
    assert sentence.entities == [Span(1, 3, "LOC", "New York", None)]
    sentence.confidences = {"ner": [0.1, 0.9, 0.6]}
    assert sentence.entities[0].confidence == 0.6
    assert sentence.spans("chunks") == []
