import random

from scripts.presets import mention_replacement
from scripts.presets.entity_corpus import convert_entity_types
from zoo.corpora import Sentence, to_spans


def test_entity_types_are_mapped_or_masked():
    words = "the Dutch band Focus played Jazz and rock in 1971 for the Germans , a German crowd"
    tags = "O B-LOC O B-band O B-musicgenre O B-musicgenre O B-TIME O B-LOC I-LOC O O B-LOC O"
    sentence = Sentence(words.split(), ner=tags.split())

    def tag_adjectives(sentences):
        return [
            Sentence(each, upos=["ADJ" if w in ("Dutch", "German") else "X" for w in each])
            for each in sentences
        ]

    [converted] = convert_entity_types([sentence], tag_adjectives)
    assert " ".join(converted.ner) == "O B-MISC O B-ORG O _ O O O O O O B-MISC O O B-MISC O"


def test_replaced_names_keep_the_tree_and_the_other_words(sample):
    locales, rng, replaced_count = mention_replacement.load_locales(), random.Random(0), 0

    def list_other_arcs(sentence):
        """Each word outside the mentions, with its head, or that head's entity type."""
        labels = [
            word if tag == "O" else tag[2:]
            for word, tag in zip(*get_columns(sentence), strict=True)
        ]
        return [
            (word, deprel, ["root", *labels][head])
            for word, tag, head, deprel in zip(
                *get_columns(sentence), sentence.heads, sentence.deprels, strict=True
            )
            if tag == "O"
        ]

    def get_columns(sentence):
        return sentence.tokens, sentence.ner

    for original in sample.train:
        replaced = mention_replacement.replace_mentions(original, locales, 1.0, rng)
        replaced_count += len(replaced) != len(original)
        assert list_other_arcs(replaced) == list_other_arcs(original)
        assert replaced.heads.count(0) == 1
        assert [each[2] for each in to_spans(replaced.ner)] == [
            each[2] for each in to_spans(original.ner)
        ]
    assert replaced_count > 3
