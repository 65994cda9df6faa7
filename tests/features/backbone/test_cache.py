import os

import numpy as np
import pytest

from tests.backbone_fixtures import write_checkpoint
from zoo import ZooError
from zoo.features.backbone import BackboneFeaturizer
from zoo.features.backbone import featurizer as featurizer_module
from zoo.features.backbone.cache import CacheFullError, StateCache


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(featurizer_module, "_SHARD_SUBWORDS", 300)
    return tmp_path / "cache"


@pytest.fixture
def computed(monkeypatch):
    """The sentences that the frozen layers have been run on."""
    sentences, iterate_states = [], featurizer_module.iterate_frozen_states

    def record_sentences(session, windows):
        sentences.extend(windows)
        return iterate_states(session, windows)

    monkeypatch.setattr(featurizer_module, "iterate_frozen_states", record_sentences)
    return sentences


@pytest.fixture
def sentences(sample):
    return list({tuple(sentence.tokens): sentence for sentence in sample.train[:30]}.values())


@pytest.fixture
def load_featurizer(tmp_path):
    def load(seed=0, **options):
        directory = write_checkpoint(tmp_path / "checkpoint", seed=seed)
        return BackboneFeaturizer.from_pretrained(directory, **options)

    return load


def list_shards(directory):
    return sorted(directory.rglob("*.safetensors"))


@pytest.mark.parametrize("trainable_layers", [0, 1])
def test_states_are_computed_once_and_shared(
    load_featurizer, sentences, computed, trainable_layers
):
    expected = load_featurizer(trainable_layers=trainable_layers).encode_sentences(sentences)
    computed.clear()
    for _ in range(2):
        featurizer = load_featurizer(trainable_layers=trainable_layers)
        featurizer.precompute_features(sentences * 2, verbose=False)
        for name, actual in featurizer.encode_sentences(sentences).items():
            np.testing.assert_array_equal(actual.values, expected[name].values, strict=True)
    assert len(computed) == len(sentences)


@pytest.mark.parametrize("change", [{"seed": 1}, {"quantize": False}, {"backbone_layers": 2}])
def test_other_weights_or_options_do_not_share_states(load_featurizer, sentences, computed, change):
    load_featurizer().precompute_features(sentences, verbose=False)
    load_featurizer(**change).precompute_features(sentences, verbose=False)
    assert len(computed) == 2 * len(sentences)


def test_prediction_text_is_not_cached(load_featurizer, sentences, cache_directory):
    featurizer = load_featurizer()
    featurizer.precompute_features(sentences[:1], verbose=False)
    shards = list_shards(cache_directory)
    featurizer.encode_sentences(sentences)
    assert list_shards(cache_directory) == shards


def test_interrupted_fill_resumes(load_featurizer, sentences, computed, monkeypatch):
    written, write_shard = [], StateCache.write_shard

    def write_then_interrupt(cache, entries):
        write_shard(cache, entries)
        written.extend(entries)
        (cache.directory / "partial").write_bytes(b"half of the next shard")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(StateCache, "write_shard", write_then_interrupt)
        load_featurizer().precompute_features(sentences, verbose=False)
    computed.clear()
    load_featurizer().precompute_features(sentences, verbose=False)
    assert 0 < len(computed) == len(sentences) - len(written) < len(sentences)


def test_truncated_shard_is_computed_again(load_featurizer, sentences, computed, cache_directory):
    load_featurizer().precompute_features(sentences, verbose=False)
    os.truncate(shard := list_shards(cache_directory)[0], shard.stat().st_size - 1)
    computed.clear()
    load_featurizer().precompute_features(sentences, verbose=False)
    assert 0 < len(computed) < len(sentences)


def test_least_recently_used_shard_is_evicted(monkeypatch):
    monkeypatch.setenv("ZOO_BACKBONE_CACHE_GB", "2.5e-5")

    def write_entry(cache, key):
        with cache.acquire_write_lock():
            cache.write_shard({key: {"states": np.zeros(10_000, np.int8)}})

    for age, namespace in enumerate("ab"):
        write_entry(cache := StateCache(namespace), "key")
        os.utime(list_shards(cache.directory)[0], (age, age))
    assert StateCache("a").retain_entry("key")
    write_entry(cache := StateCache("c"), "key")
    assert [StateCache(name).retain_entry("key") for name in "abc"] == [True, False, True]
    write_entry(cache, "second")
    with pytest.raises(CacheFullError):
        write_entry(cache, "third")


@pytest.mark.parametrize("problem", ["size limit", "unwritable"])
def test_states_that_cannot_be_cached_are_recomputed(
    load_featurizer, sentences, cache_directory, monkeypatch, caplog, problem
):
    monkeypatch.setenv("ZOO_BACKBONE_CACHE_GB", "2e-5")
    if problem == "unwritable":
        cache_directory.write_text("not a directory")
    featurizer = load_featurizer()
    expected = featurizer.encode_sentences(sentences)["backbone_states"].values
    featurizer.precompute_features(sentences, verbose=False)
    assert "Cannot cache all backbone states" in caplog.text
    assert sum(path.stat().st_size for path in list_shards(cache_directory)) <= 20_000
    actual = featurizer.encode_sentences(sentences)["backbone_states"].values
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("value", ["10GB", "-1", "nan"])
def test_invalid_size_limit_is_rejected(monkeypatch, value):
    monkeypatch.setenv("ZOO_BACKBONE_CACHE_GB", value)
    with pytest.raises(ZooError, match="ZOO_BACKBONE_CACHE_GB must be"):
        StateCache("a")


def test_progress_bar_is_shown_on_a_terminal(load_featurizer, sentences, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    load_featurizer().precompute_features(sentences[:5], verbose=False)
    assert capsys.readouterr().err == ""
    load_featurizer().precompute_features(sentences, verbose=True)
    assert "100%" in capsys.readouterr().err
