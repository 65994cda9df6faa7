from dataclasses import replace

import numpy as np
import pytest

import zoo
from zoo.corpora import Sentence
from zoo.inference.serialization import ExportedModel
from zoo.tasks import LemmatizationTask, create_tagging_task
from zoo.tasks.base import Batch
from zoo.tasks.lexicon import Lexicon, SuffixTable

LEXICON = Lexicon(
    "xpos",
    [
        SuffixTable(["NNS"], {"": "", "s": "", "ies": "y", "^mice": "^mouse", "^leaves": "^leaf"}),
        SuffixTable(["VBZ"], {"": "", "s": ""}),
        SuffixTable(["NNPS"], {"s": ""}, is_capitalized=True),
        SuffixTable([], {"^'re": "^be"}),
    ],
    "A licence notice",
)


def parse_sentence(text):
    tokens, tags, lemmas = zip(*(word.split("/") for word in text.split()), strict=True)
    return Sentence(list(tokens), xpos=list(tags), lemmas=list(lemmas))


def annotate_words(task, words, label_id=0):
    sentence = Sentence(words)
    scores = np.eye(len(task.labels))[[[label_id] * len(words)]]
    task.annotate(Batch([sentence], np.array([len(words)]), {"lemmas": scores}, None))
    return sentence.lemmas


@pytest.mark.parametrize(
    ("word", "tag", "expected"),
    [
        ("Ponies", "NNS", "pony"),
        ("PONIES", "NNS", "pony"),
        ("po\u00adnies", "NNS", "pony"),
        ("field-mice", "NNS", "field-mouse"),
        ("pumice", "NNS", "pumice"),
        ("leaves", "NNS", "leaf"),
        ("leaves", "VBZ", "leave"),
        ("leaves", "JJ", None),
        ("’RE", "JJ", "be"),
        ("Danes", "NNPS", "Dane"),
        ("danes", "NNPS", None),
        ("CDs", "NNS", None),
        ("1990s", "NNS", None),
        ("#cats", "NNS", None),
        ("is", "VBZ", None),
        ("ex-", "NNS", None),
        ("", "NNS", None),
    ],
)
def test_lexicon_applies_the_longest_suffix_rule_of_the_tag(word, tag, expected):
    assert LEXICON.find_lemma(word, tag) == expected


@pytest.mark.parametrize(
    ("examples", "expected_noun", "expected_verb"),
    [
        ("Leaves/NNS/leave", None, "leave"),
        ("leaves/NNS/leave " + "leaves/NNS/leaf " * 9, "leaf", "leave"),
        ("leaves/NNS/_", "leaf", "leave"),
        ("leaves/_/leaf", "leaf", "leave"),
        ("leaves/_/foliage", None, None),
    ],
)
def test_lexicon_omits_words_that_training_data_contradicts(examples, expected_noun, expected_verb):
    task = LemmatizationTask("lemmas", lexicon=LEXICON).extend_labels([parse_sentence(examples)])
    assert task.lexicon.find_lemma("leaves", "NNS") == expected_noun
    assert task.lexicon.find_lemma("leaves", "VBZ") == expected_verb
    assert task.lexicon.find_lemma("cats", "NNS") == "cat"


def test_training_data_removes_the_exceptions_that_it_contradicts():
    exceptions = {"mice": "mouse", "data": "datum", "oxen": "ox"}
    task = LemmatizationTask("lemmas", exceptions=exceptions)
    task = task.remove_contradicted_rules([parse_sentence("data/_/data mice/_/mouse oxen/_/_")])
    assert task.exceptions == {"mice": "mouse", "oxen": "ox"}


def test_edit_rule_fits_a_word_with_another_apostrophe():
    task = create_tagging_task("lemmas").extend_labels([parse_sentence("'ve/V/have " * 3)])
    assert annotate_words(task, ["’ve", "ʼve", "eve"], label_id=1) == ["have", "have", "eve"]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("inter\u00adnational", "international"),
        ("train\u200b", "train"),
        ("\u200etrain", "train"),
        ("shelf\u200cful", "shelfful"),
        ("\u200b", "\u200b"),
        ("می\u200cرود", "می\u200cرود"),  # In Persian, the non-joiner is part of the spelling.
    ],
)
def test_lemma_has_no_invisible_character_that_is_not_spelling(word, expected):
    task = create_tagging_task("lemmas").extend_labels([])
    assert annotate_words(task, [word]) == [expected]


def test_lexicon_reads_predicted_tags_and_survives_saving(tmp_path, request):
    model = ExportedModel.read(request.config.rootpath / "tests/formats/1/models/joint")
    upos_task = next(task for task in model.config.tasks if task.columns == ("upos",))
    tables = [SuffixTable([tag], {"": f"+{tag}"}) for tag in upos_task.labels]
    lexicon = Lexicon("upos", tables, "A licence notice")
    tasks = [
        replace(task, lexicon=lexicon) if isinstance(task, LemmatizationTask) else task
        for task in model.config.tasks
    ]
    replace(model, config=replace(model.config, tasks=tuple(tasks))).write(tmp_path / "model")

    predictor = zoo.load(tmp_path / "model")
    [sentence] = predictor.predict([["the", "dogs", "bark"]])
    assert sentence.lemmas == list(map("{}+{}".format, sentence.tokens, sentence.upos))
    assert predictor.parts[-1].config.get_tasks(LemmatizationTask)[0].lexicon == lexicon
