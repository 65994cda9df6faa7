"""What a saved model reveals of its training text."""

from dataclasses import replace

import pytest

from zoo import Sentence
from zoo.architectures import get_architecture
from zoo.features.redaction import HashedWords, is_address
from zoo.inference.presets import PRESETS, get_presets_directory
from zoo.inference.serialization import ExportedModel
from zoo.models.configuration import configure_for_corpus
from zoo.tasks import LemmatizationTask

ONCE, THRICE = "zanzibar.quux@secret.org", "Wombat@private.net"


@pytest.mark.parametrize(
    ("name", "options"), [("joint", {}), ("lstm", {"spelling": "none"}), ("tokenizer", {})]
)
def test_config_has_no_address_and_no_row_for_one_seen_once(name, options, sample, tmp_path):
    def make_sentence(word, lemma):
        return Sentence(["Mail", word], upos=["VERB", "X"], lemmas=["mail", lemma])

    extra = [make_sentence(ONCE, ONCE.upper()), *[make_sentence("Kay", f"Kay{THRICE}")] * 3]
    if name != "tokenizer":  # A tokenizer's vocabulary has the parts of a repeated address.
        extra += [make_sentence(THRICE, THRICE)] * 3
    corpus = replace(sample, train=[*sample.train, *extra])
    architecture = get_architecture(name)
    config = configure_for_corpus(architecture, architecture.resolve(options), corpus, None, ())
    ExportedModel(replace(config, known_words=HashedWords().add_words([ONCE]))).write(tmp_path)
    text = (tmp_path / "config.json").read_text("utf-8").lower()
    assert not [part for part in ("zanzibar", "secret", "wombat", "private") if part in text]

    loaded = ExportedModel.read(tmp_path).config
    assert ONCE in loaded.known_words and THRICE not in loaded.known_words
    once_id, thrice_id = loaded.encode_word_types([ONCE, THRICE])["word_ids"]
    assert once_id == 1 and (thrice_id > 1 or name == "tokenizer")


@pytest.mark.parametrize("name", PRESETS)
def test_presets_hold_no_address(name):
    config = ExportedModel.read(get_presets_directory() / name).config
    entries = [*config.features.vocabularies["word_ids"].ids]
    for task in config.get_tasks(LemmatizationTask):
        entries += [*task.labels, *task.exceptions, *task.exceptions.values()]
    assert not list(filter(is_address, entries))


@pytest.mark.parametrize("word", ["a@b.co", "@handle", "http://x", "www.example.com", "Kay@ECT"])
def test_addresses_are_recognized(word):
    assert is_address(word)


@pytest.mark.parametrize("word", ["@", "e.g.", "U.S.", "Ph.D.", "3.14", "and/or"])
def test_other_words_are_not_addresses(word):
    assert not is_address(word)
