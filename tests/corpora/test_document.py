import sys
from pathlib import Path

import pytest

from zoo import ZooError, read
from zoo.corpora import Corpus, Sentence, Span, Token, check_tree
from zoo.corpora.document import Document, flatten_documents, merge_parts

SAMPLE = Path(__file__).parents[2] / "data" / "sample" / "dev.conllu"
TEXT = "Hi.  See New\nYork, AT&T"


@pytest.fixture
def sample():
    return Document(read(SAMPLE))


@pytest.fixture
def raw():
    first = Sentence(["Hi", "."], heads=[0, 1], offsets=[(0, 2), (2, 3)])
    second = Sentence(
        ["See", "New", "York", ",", "AT", "&", "T"],
        ner=["O", "B-LOC", "I-LOC", "O", "B-ORG", "I-ORG", "I-ORG"],
        offsets=[(5, 8), (9, 12), (13, 17), (17, 18), (19, 21), (21, 22), (22, 23)],
    )
    return Document([first, second], TEXT)


def test_repr_omits_absent_columns():
    sentence = Sentence(["Hi"], upos=["INTJ"], offsets=[(0, 2)])
    assert repr(sentence) == "Sentence(['Hi'], upos=['INTJ'])"
    assert sentence == Sentence(["Hi"], upos=["INTJ"])
    assert repr(Document([sentence] * 22)).endswith("... and 2 more])")


def test_text_is_the_comment_or_else_the_spaced_words(sample):
    assert Sentence(["a"], comments=["# text_en = no", "# text = A = b"]).text == "A = b"
    for sentence in sample:
        text, sentence.comments = sentence.text, ()
        assert sentence.text == text


def test_text_uses_surface_forms_of_multiword_tokens():
    sentence = Sentence(
        ["Museo", "de", "el", "Prado", "Ada", "'s", "!"],
        ner=["B-ORG", "I-ORG", "I-ORG", "I-ORG", "B-PER", "O", "O"],
        multiword_tokens=[Token("del", 1, 3), Token("Ada's", 4, 6)],
        space_after=[" ", "", " ", " ", "", "", " "],
    )
    assert sentence.text == "Museo del Prado Ada's!"
    assert [span.text for span in sentence.entities] == ["Museo del Prado", "Ada"]


def test_entity_offsets_index_raw_text(raw):
    assert raw[1].entities[1] == Span(4, 7, "ORG", "AT&T", None, 19, 23)
    assert [span[:4] for span in raw.entities] == [
        (3, 5, "LOC", "New\nYork"),
        (6, 9, "ORG", "AT&T"),
    ]


def test_a_document_is_a_list_and_its_slices_are_documents(raw):
    assert raw == list(raw)
    assert [span.text for span in raw[1:].entities] == ["New\nYork", "AT&T"]


def test_conllu_is_the_file_that_was_read(sample):
    assert sample.to_conllu() == SAMPLE.read_text("utf-8")
    assert sample.to_conllu().startswith(sample[0].to_conllu())


def test_dataframe_has_a_row_for_each_word(raw):
    frame = raw.to_dataframe()
    assert list(frame) == ["sentence", "id", "tokens", "heads", "ner", "start_char", "end_char"]
    assert [TEXT[row.start_char : row.end_char] for row in frame.itertuples()] == list(frame.tokens)
    assert frame.loc[3, ["sentence", "id", "ner"]].tolist() == [1, 2, "B-LOC"]
    assert frame.heads.dtype == "Int64" and frame.heads.count() == 2
    assert len(raw[0].to_dataframe()) == 2
    assert Document().to_dataframe().empty


@pytest.mark.parametrize(("package", "method"), [("pandas", "to_dataframe"), ("spacy", "to_spacy")])
def test_a_missing_package_is_named(raw, monkeypatch, package, method):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ZooError, match=f"pip install {package}"):
        getattr(raw, method)()


def test_to_dict_has_text_metadata_entities_and_sentences():
    sentence = Sentence(["Ada", "sleeps"], ner=["B-PER", "O"], offsets=[(1, 4), (6, 12)])
    assert Document([sentence], " Ada  sleeps", {"id": "007"}).to_dict() == {
        "text": " Ada  sleeps",
        "metadata": {"id": "007"},
        "entities": [
            {"start_char": 1, "end_char": 4, "type": "PER", "text": "Ada", "confidence": None}
        ],
        "sentences": [
            {"tokens": ["Ada", "sleeps"], "offsets": [[1, 4], [6, 12]], "ner": ["B-PER", "O"]}
        ],
    }


def test_to_dict_derives_text_and_offsets_from_words(sample):
    record = sample.to_dict()
    for sentence in record["sentences"]:
        assert [record["text"][slice(*pair)] for pair in sentence["offsets"]] == sentence["tokens"]
    assert [each["text"] for each in record["entities"]] == [each.text for each in sample.entities]
    assert sample[0].offsets is None


def test_gold_spans_take_precedence_over_tags(raw):
    document = Document(raw, TEXT, {"id": 1}, spans=[(0, 2, "A"), (10, 17, "B")])
    assert [each[:4] for each in document.entities] == [(0, 1, "A", "Hi"), (3, 5, "B", "ew\nYork")]
    assert (document[1:].spans, document[1:].metadata) == ([(10, 17, "B")], {"id": 1})


def test_parts_are_joined_with_offsets_into_the_whole_text():
    def create_parts():
        for is_continuation in False, True, True, False:
            sentence = Sentence(["a"], offsets=[(0, 1)])
            yield Document([sentence], "a ", spans=[(0, 1, "X")], is_continuation=is_continuation)

    first, second = merge_parts(create_parts())
    assert (first.text, second.text) == ("a a a ", "a ")
    assert [span.start_char for span in first.spans] == [0, 2, 4]
    for sentences in first + second, flatten_documents(create_parts()):
        assert [each.offsets[0][0] for each in sentences] == [0, 2, 4, 0]
    assert list(map(len, merge_parts(create_parts(), max_characters=4))) == [2, 1, 1]


def test_missing_labels_are_in_no_span_and_no_column():
    sentence = Sentence(list("abc"), upos=["_"] * 3, heads=[None] * 3, ner=["B-X", "_", "I-X"])
    assert [span[:2] for span in sentence.entities] == [(0, 1), (2, 3)]
    corpus = Corpus("partial", [Sentence(["a"]), sentence], [sentence])
    assert corpus.columns == ("ner",)
    corpus.require("ner")


def test_check_tree_accepts_partial_trees_without_cycles():
    check_tree(Sentence(list("abc"), heads=[2, None, None]))
    with pytest.raises(ZooError, match="has a cycle"):
        check_tree(Sentence(list("abc"), heads=[2, 1, None]))


class TestSpacy:
    @pytest.fixture(autouse=True)
    def spacy(self):
        return pytest.importorskip("spacy")

    def test_every_column_is_converted(self, sample):
        doc = sample.to_spacy()
        for sentence, span in zip(sample, doc.sents, strict=True):
            assert span.text == sentence.text
            assert sentence == Sentence(
                **{
                    name: getattr(sentence, name)
                    for name in ("misc", "comments", "multiword_tokens")
                },
                tokens=[word.text for word in span],
                lemmas=[word.lemma_ for word in span],
                upos=[word.pos_ for word in span],
                xpos=[word.tag_ for word in span],
                feats=[
                    "|".join(sorted(str(word.morph).split("|"), key=str.lower)) or "_"
                    for word in span
                ],
                heads=[0 if word.head == word else word.head.i - span.start + 1 for word in span],
                deprels=[word.dep_.replace("ROOT", "root") for word in span],
                ner=[f"{word.ent_iob_}-{word.ent_type_}".rstrip("-") for word in span],
            )
        assert [(e.start, e.end, e.label_, e.text) for e in doc.ents] == [
            span[:4] for span in sample.entities
        ]

    def test_sentences_may_differ_in_their_columns(self, raw, spacy):
        vocab = spacy.Vocab()
        doc = raw.to_spacy(vocab)
        assert doc.vocab is vocab
        assert [span.text for span in doc.sents] == ["Hi.", "See New York, AT&T"]
        assert [span.label_ for span in doc.ents] == ["LOC", "ORG"]
        assert doc[1].head == doc[0]

    def test_absent_columns_stay_absent(self):
        doc = Document([Sentence(["a", "b"]), Sentence([]), Sentence(["c"])]).to_spacy()
        assert [span.text for span in doc.sents] == ["a b", "c"]
        assert not any(map(doc.has_annotation, ["DEP", "TAG", "POS", "LEMMA", "ENT_IOB"]))
        assert len(Document().to_spacy()) == 0

    def test_root_relation_is_spacys_own(self, sample, raw):
        assert {span.root.dep_ for span in sample.to_spacy().sents} == {"ROOT"}
        assert [word.dep_ for word in raw.to_spacy()[:2]] == ["ROOT", "dep"]

    def test_missing_labels_are_unset(self):
        columns = {"lemmas": ["a", "_"], "heads": [0, None], "ner": ["B-X", "_"]}
        columns |= {"upos": ["X", "_"], "xpos": ["X", "_"], "feats": ["Case=Nom", "_"]}
        doc = Document(
            [Sentence(["a", "b"], **columns), Sentence(["c"])], metadata={"id": 7}
        ).to_spacy()
        assert (doc[1].lemma_, doc[1].has_head(), doc[1].ent_iob_) == ("", False, "")
        assert [(word.pos_, word.tag_) for word in doc] == [("X", "X"), ("", ""), ("", "")]
        assert doc.user_data == {"id": 7}

    def test_entity_without_type_gets_default_label(self):
        assert Sentence(["a"], ner=["B"]).to_spacy().ents[0].label_ == "ENTITY"

    def test_tag_rejected_by_spacy_raises_zoo_error(self):
        with pytest.raises(ZooError, match="NNP"):
            Sentence(["Ada"], upos=["NNP"]).to_spacy()
