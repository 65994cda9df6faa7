from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest

import zoo
from zoo import ZooError, blocks
from zoo.architectures import ARCHITECTURES

FAULTS = Path(__file__).parents[1] / "cases/faults"


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_type_alone_gives_a_compiled_model_that_keras_reloads(name, tmp_path):
    model = zoo.build_model(name, n_words=20, units=4, width=4)
    assert isinstance(model, keras.Model) and model.compiled
    lines = []
    model.summary(print_fn=lines.append)
    assert "Total params" in "".join(lines)
    model.save(tmp_path / "model.keras")
    reloaded = keras.models.load_model(tmp_path / "model.keras")
    assert reloaded.compiled and reloaded.config.options == model.config.options
    inputs = keras.tree.map_structure(
        lambda tensor: np.ones([size or 3 for size in tensor.shape], tensor.dtype), model.input
    )
    np.testing.assert_equal(
        *(keras.tree.map_structure(np.array, each(inputs)) for each in (reloaded, model))
    )


def test_alias_resolves_to_the_short_name():
    assert zoo.build_model("Bidirectional LSTM Model with 2 Dense").name == "2-dense"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bilstn", {}, "Did you mean 'bilstm'.*window"),
        ("gru", {"unit": 3}, "Unknown option 'unit'.*dropout"),
        ("gru", {"units": 2.5}, "units is an integer"),
        ("gru", {"dropout": "1"}, "below 1"),
        ("gru", {"crf": "perhaps"}, "true or false"),
        ("window", {"activation": "swish"}, "relu, tanh, logistic"),
        ("gru", {"target": "chunks"}, "train.conllu, line 1.*no chunks.*upos"),
        ("joint", {"targets": "upos,tree"}, "Unknown column 'tree'"),
    ],
)
def test_invalid_options_name_the_valid_choices(sample, name, options, message):
    with pytest.raises(ZooError, match=message):
        zoo.build_model(name, sample, **options)


def test_padded_arrays_train_with_fit_and_padding_does_not_count():
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(20, 8)).astype("float32")
    words = rng.integers(1, 20, (64, 6)) * (np.arange(6) < rng.integers(1, 7, (64, 1)))
    tags = words % 3
    model = zoo.build_model(
        "2-lstm", n_labels=3, embedding_matrix=matrix, units=16, dropout=0, learning_rate=0.03
    )
    model.fit(words, tags, batch_size=16, epochs=10, verbose=0)
    loss, accuracy = model.evaluate(words, tags, verbose=0)
    assert accuracy > 0.9
    assert model.evaluate(words, np.where(words, tags, 2), verbose=0) == pytest.approx(
        [loss, accuracy]
    )
    np.testing.assert_array_equal(model.get_layer("vectors").get_weights()[0], matrix)
    np.testing.assert_allclose(model.predict(words, verbose=0).sum(-1), 1, atol=1e-5)


@pytest.mark.parametrize(("wiring", "total"), [("stacked", 1_858_910), ("parallel", 2_098_910)])
def test_reference_entity_tagger_has_its_published_parameter_count(wiring, total):
    model = zoo.build_model(
        "char-word",
        embedding_matrix=np.zeros((23, 300)),
        n_chars=28,
        n_labels=10,
        spelling="lstm",
        char_width=100,
        char_units=100,
        width=0,
        units=300,
        wiring=wiring,
        language_model=0,
    )
    assert model.count_params() == total
    assert sum(np.prod(weight.shape) for weight in model.non_trainable_weights) == 6900


def test_window_tagger_initializes_its_hidden_bias_to_0_2():
    [hidden] = [layer for layer in zoo.build_model("window").layers if "sum_bias" in layer.name]
    assert np.array(hidden.bias) == pytest.approx(0.2)


def test_joint_learns_the_columns_that_the_corpus_has_or_the_targets_option(sample):
    partly_labelled = [replace(each, feats=["_"] * len(each), ner=None) for each in sample.train]
    model = zoo.build_model("joint", zoo.load_corpus(train=partly_labelled), size="fast")
    assert set(model.output) == {"lemmas", "upos", "xpos", "heads", "deprels"}
    assert set(zoo.build_model("joint", sample, size="fast", targets=["heads"]).output) == {"heads"}


def test_unlabelled_trees_take_three_transitions(sample):
    corpus = zoo.load_corpus(train=[replace(each, deprels=None) for each in sample.train])
    model = zoo.build_model("transition-parser", corpus, features="words")
    assert model.output["moves"].shape[-1] == 3
    scores = zoo.train(model, corpus, epochs=4, verbose=False).report["scores"]["dev"]
    assert list(scores) == ["heads"]
    assert scores["heads"]["uas"] > 35


def test_invalid_tree_is_rejected_with_its_location(sample):
    invalid = replace(sample.train[3], heads=[2, 1] + [0] * (len(sample.train[3]) - 2))
    corpus = zoo.load_corpus(train=[*sample.train[:3], invalid], dev=sample.dev)
    with pytest.raises(ZooError, match=rf"train\.conllu, line {invalid.origin[1]}"):
        zoo.build_model("joint", corpus)


def test_head_with_a_single_class_trains_and_a_tagger_with_only_o_is_rejected(sample):
    corpus = zoo.load_corpus(train=FAULTS / "lemma-is-word.conllu")
    model = zoo.build_model("joint", corpus, size="fast", layers=1, targets="lemmas")
    run = zoo.train(model, corpus, epochs=1, verbose=False)
    assert run.report["scores"]["dev"]["lemmas"]["score"] == 100
    with pytest.raises(ZooError, match=r"only label of ner .* is O"):
        zoo.build_model("bilstm", zoo.load_corpus(train=FAULTS / "no-entities.conll"))


def test_own_architecture_loads_where_it_is_not_registered(restore_registry, sample, tmp_path):
    @zoo.register("window-dense", units=32)
    def build_window_dense(config, options):
        words = blocks.embed(config, options)
        states = keras.layers.Dense(options.units, "gelu")(blocks.Window(reach=1)(words))
        return blocks.tag(states, config, options)

    model = zoo.build_model("window-dense", sample)
    run = zoo.train(model, sample, epochs=2, out=tmp_path / "model", verbose=False)
    del ARCHITECTURES["window-dense"]
    expected = run.predictor.predict(sample.test)
    assert zoo.load(tmp_path / "model").predict(sample.test) == expected
    assert zoo.load_keras(tmp_path / "model").predict(sample.test) == expected


def test_wrong_export_rule_falls_back_to_the_keras_engine(
    restore_registry, sample, caplog, tmp_path
):
    class Negation(keras.Layer):
        def call(self, inputs):
            return -inputs

    @zoo.export_rule.register
    def _(layer: Negation, graph: zoo.Graph, inputs: zoo.Value) -> zoo.Value:
        return inputs

    @zoo.register("negated")
    def build_negated(config, options):
        return blocks.tag(Negation()(blocks.embed(config, options)), config, options)

    model = zoo.build_model("negated", sample)
    run = zoo.train(model, sample, epochs=3, out=tmp_path / "model", verbose=False)
    assert "Keras engine" in caplog.text and "differs" in caplog.text
    del ARCHITECTURES["negated"]
    scores = zoo.load(tmp_path / "model").evaluate(sample.dev)
    assert scores == run.report["scores"]["dev"] and scores["upos"]["score"] > 60


def test_undeclared_input_is_rejected(restore_registry, sample):
    @zoo.register("extra-input")
    def build_extra_input(config, options):
        states = blocks.join([blocks.embed(config, options), keras.Input((None, 2), name="extra")])
        return blocks.tag(states, config, options)

    with pytest.raises(ZooError, match=r"declares the inputs \['extra'\]"):
        zoo.build_model("extra-input", sample)


def test_vocabulary_limits_keep_the_most_frequent_entries(sample, vector_file):
    model = zoo.build_model("char-word", sample, vectors=vector_file, max_words=5, max_chars=7)
    features = model.config.extend_vocabulary(sample.dev).features
    assert [len(features.vocabularies[name].ids) for name in ("word_ids", "chars")] == [5, 7]
    assert "the" in features.vocabularies["word_ids"].ids
    assert 0 < len(features.table.keys) <= 5
    assert not features.encode_word_types(["zebra"])["vectors"].any()
