"""`ZooModel` as a Keras model."""

import csv
import json
import pickle
import shutil
from dataclasses import dataclass, replace

import keras
import numpy as np
import pytest
from keras import callbacks

import zoo
from zoo import ZooError

TINY = {"units": 32, "width": 16, "word_width": 16, "char_width": 4, "previous_tags": False}
TINY |= {"dropout": 0.05, "input_dropout": 0}


def build_tiny_model(corpus, **options):
    keras.utils.set_random_seed(0)
    return zoo.build_model("window", corpus, **TINY | options)


def get_tags(model, sentences):
    return [sentence.upos for sentence in model.predict([each.tokens for each in sentences])]


@pytest.fixture(scope="module")
def fitted(sample, vector_file, tmp_path_factory):
    """One `fit` with Keras's logging and saving callbacks, on their default settings."""
    directory = tmp_path_factory.mktemp("callbacks")
    model = build_tiny_model(sample, vectors=vector_file, learning_rate=0.02)
    logging_callbacks = [
        callbacks.CSVLogger(directory / "log.csv"),
        callbacks.ModelCheckpoint(str(directory / "epoch-{epoch}.keras")),
        callbacks.TensorBoard(directory / "tensorboard"),
        callbacks.EarlyStopping(monitor="dev_score", patience=5),
    ]
    history = model.fit(
        sample.train, validation_data=sample.dev, epochs=3, callbacks=logging_callbacks
    )
    return model, history, directory


def test_fit_returns_a_history_whose_last_epoch_matches_evaluate(fitted, sample):
    model, history, _ = fitted
    assert isinstance(model, zoo.ZooModel) and isinstance(history, callbacks.History)
    assert {name: len(values) for name, values in history.history.items()} == dict.fromkeys(
        ["loss", "val_loss", "dev_score"], 3
    )
    loss, score = model.evaluate(sample.dev, verbose=0)
    assert (loss, score) == pytest.approx(
        (history.history["val_loss"][-1], history.history["dev_score"][-1])
    )
    assert model.evaluate(sample.dev, return_dict=True, verbose=0) == {"loss": loss, "score": score}
    expected = np.concatenate([sentence.upos for sentence in sample.dev])
    assert score == pytest.approx(
        100 * np.mean(np.concatenate(get_tags(model, sample.dev)) == expected)
    )
    assert score > 70


def test_logging_callbacks_write_every_epoch(fitted, sample):
    _, history, directory = fitted
    with (directory / "log.csv").open() as file:
        scores = [float(row["dev_score"]) for row in csv.DictReader(file)]
    assert scores == history.history["dev_score"]
    assert {path.parent.name for path in directory.glob("tensorboard/*/events.*")} == {
        "train",
        "validation",
    }
    assert (
        zoo.load_keras(directory / "epoch-1.keras").evaluate(sample.dev, verbose=0)[1] == scores[0]
    )


@pytest.mark.slow
def test_keras_file_predicts_the_same_and_trains_further_in_a_fresh_process(
    fitted, sample, python, tmp_path
):
    """The same process also trains on two replicas, which must be set up before TensorFlow runs."""
    model = fitted[0]
    model.save(tmp_path / "model.keras")
    program = """if True:
        import json, sys, keras, tensorflow as tf, zoo
        from zoo import ZooModel
        [cpu] = tf.config.list_physical_devices("CPU")
        devices = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(cpu, devices)
        corpus, model = zoo.load_corpus("sample"), keras.models.load_model(sys.argv[1])
        tags = [sentence.upos for sentence in model.predict(corpus.test)]
        before = model.evaluate(corpus.train, verbose=0)[0]
        model.fit(corpus.train, epochs=2, verbose=0)
        after = model.evaluate(corpus.train, verbose=0)[0]

        with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
            model = zoo.build_model("window", corpus, learning_rate=0.01)
        val_losses = []
        record = keras.callbacks.LambdaCallback(
            on_epoch_end=lambda epoch, logs: val_losses.append(logs["val_loss"])
        )
        run = zoo.train(model, corpus, epochs=2, callbacks=[record], verbose=False)
        replicas = len(run.model.trainable_weights[0].value.values)
        print(json.dumps([tags, before, after, replicas, run.report["curves"]["dev"], val_losses]))
    """
    output = json.loads(python("-c", program, tmp_path / "model.keras").stdout)
    tags, loss_before, loss_after, replica_count, dev_scores, val_losses = output
    assert tags == get_tags(model, sample.test)
    assert loss_after < loss_before
    assert replica_count == 2 and dev_scores[-1] > 70 and val_losses[1] < val_losses[0]


def test_model_pickles(fitted, sample):
    assert get_tags(pickle.loads(pickle.dumps(fitted[0])), sample.test) == get_tags(
        fitted[0], sample.test
    )


def test_learning_rate_callbacks_replace_the_schedule_and_early_stopping_stops(sample):
    model = build_tiny_model(sample, averaging=0)
    rates = [0.02, 0.0, 0.0, 0.0]
    history = model.fit(
        sample.train[:40],
        validation_data=sample.dev,
        epochs=4,
        callbacks=[callbacks.LearningRateScheduler(rates.__getitem__), callbacks.EarlyStopping()],
        verbose=0,
    ).history
    assert history["learning_rate"] == pytest.approx(rates[:2])
    assert history["val_loss"][0] == history["val_loss"][1]

    model.optimizer.learning_rate = 1e-9
    plateau = callbacks.ReduceLROnPlateau()
    history = model.fit(
        sample.train[:5], validation_data=sample.dev[:2], epochs=12, callbacks=[plateau], verbose=0
    ).history
    assert history["learning_rate"] == pytest.approx([1e-9] * 11 + [1e-10], rel=1e-3, abs=0)


def test_backup_and_restore_continues_after_an_interrupt(sample, tmp_path):
    def interrupt(epoch, logs):
        if epoch == 2:
            raise KeyboardInterrupt

    def fit(*extra_callbacks):
        model, backup = build_tiny_model(sample), callbacks.BackupAndRestore(str(tmp_path / "b"))
        return model, model.fit(
            sample.train, epochs=3, callbacks=[backup, *extra_callbacks], verbose=0
        )

    with pytest.raises(KeyboardInterrupt):
        fit(callbacks.LambdaCallback(on_epoch_begin=interrupt))
    model, history = fit()
    assert history.epoch == [2]
    assert int(model.optimizer.iterations.numpy()) == 3 * history.params["steps"]


def test_compiled_optimizer_is_used_and_frozen_layers_stay_frozen(sample):
    model = build_tiny_model(sample)
    frozen, optimizer = model.get_layer("word_embedding"), keras.optimizers.SGD(0.5)
    frozen.trainable = False
    model.compile(optimizer)
    [embeddings] = frozen.get_weights()
    with pytest.raises(ZooError, match="compiled with SGD"):
        zoo.train(model, sample, schedule="constant")
    run = zoo.train(model, sample, epochs=2, verbose=False)
    assert run.model.optimizer is optimizer and int(optimizer.iterations.numpy()) > 0
    np.testing.assert_array_equal(frozen.get_weights()[0], embeddings)
    assert run.report["curves"]["loss"][1] < run.report["curves"]["loss"][0]

    larger = model.extend_vocabulary([zoo.Sentence(["glorp", "glorp"], upos=["NOUN", "NOUN"])])
    assert isinstance(larger.optimizer, keras.optimizers.SGD)
    assert not larger.get_layer("word_embedding").trainable


def test_own_loss_and_metric_ignore_padding_and_missing_labels(fitted, sample):
    sentences = [replace(each, upos=["_", *each.upos[1:]]) for each in sample.dev]
    model = pickle.loads(pickle.dumps(fitted[0]))
    expected_loss, score = model.evaluate(sentences, verbose=0)
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    loss, accuracy = model.evaluate(sentences, verbose=0)
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    assert 100 * accuracy == pytest.approx(score, abs=1)  # The score is that of int8 weights.


def test_assigned_weights_survive_seeding(sample):
    model = build_tiny_model(sample)
    layer, projection = model.get_layer("word_embedding"), model.get_layer("projection")
    layer.set_weights([np.ones_like(layer.get_weights()[0])])
    kernel = projection.get_weights()[0]
    model.reinitialize_weights(seed=7)
    assert layer.get_weights()[0].min() == 1
    assert not np.array_equal(projection.get_weights()[0], kernel)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_plot_model_draws_every_layer(sample, tmp_path):
    model = zoo.build_model("joint", sample, size="fast")
    keras.utils.plot_model(model, str(tmp_path / "model.png"))
    assert (tmp_path / "model.png").read_bytes().startswith(b"\x89PNG")
    drawing = keras.utils.model_to_dot(model, show_layer_names=True).to_string()
    assert all(layer.name in drawing for layer in model.layers)


@dataclass
class ColumnFlag(zoo.Featurizer):
    tag: str
    input_specs = (zoo.InputSpec("has_tag"),)

    def encode_sentence(self, sentence):
        return {"has_tag": [tag == self.tag for tag in sentence.xpos]}


@pytest.mark.parametrize("context", [0, 2])
def test_own_featurizer_reaches_the_network_and_is_saved(context, tmp_path):
    rng = np.random.default_rng(0)
    sentences = [
        zoo.Sentence(
            ["word"] * len(tags), xpos=tags, upos=[{"A": "NOUN", "B": "VERB"}[t] for t in tags]
        )
        for tags in (rng.choice(["A", "B"], rng.integers(1, 9)).tolist() for _ in range(400))
    ]
    corpus = zoo.Corpus("flags", sentences[40:], sentences[:40])
    options = {"units": 8, "width": 8, "dropout": 0, "learning_rate": 0.05, "context": context}
    model = zoo.build_model("lstm", corpus, featurizers=[ColumnFlag("A")], **options)
    run = zoo.train(model, corpus, epochs=3, out=tmp_path / "model", verbose=False)
    assert run.exported_model.graphs
    assert zoo.load(tmp_path / "model").evaluate(corpus.dev)["upos"]["accuracy"] == 100


def test_featurizer_error_during_fit_keeps_its_message(sample):
    class OneRow(ColumnFlag):
        def encode_sentence(self, sentence):
            return {"has_tag": [True]}

    model = build_tiny_model(sample, featurizers=[OneRow("NN")])
    with pytest.raises(ZooError, match=r"OneRow\.encode_sentence must return 'has_tag'"):
        model.fit(sample.train[:1], verbose=0)


def test_lists_of_words_and_tags_and_validation_split(sample):
    words, tags = zip(*((each.tokens, each.upos) for each in sample.train[:20]), strict=True)
    history = build_tiny_model(sample).fit(words, tags, 4, validation_split=0.2, verbose=0)
    assert history.params["steps"] == 4
    assert "dev_score" in history.history


def test_invalid_fit_input_names_the_remedy(sample):
    model = build_tiny_model(sample)
    for data, arguments, message in [
        ([zoo.Sentence(["a"], upos=["ALIEN"])], {}, "ALIEN.*extend_vocabulary"),
        ([zoo.Sentence(["a"], xpos=["DT"])], {}, "no upos"),
        (sample, {}, "corpus.train"),
        (sample.train, {"class_weight": {0: 2}}, "arrays only"),
    ]:
        with pytest.raises(ZooError, match=message):
            model.fit(data, **arguments)
    with pytest.raises(ZooError, match="without a corpus"):
        zoo.build_model("window").fit(sample.train)


def test_keras_file_restores_the_optimizer_after_an_assigned_learning_rate(sample, tmp_path):
    model = zoo.build_model("window", sample, units=4)
    model.optimizer.learning_rate = 0.002
    model.fit(sample.train[:5], verbose=0)
    model.save(tmp_path / "model.keras")
    optimizer = zoo.load_keras(tmp_path / "model.keras").optimizer
    assert int(optimizer.iterations) == int(model.optimizer.iterations) > 0
    assert float(optimizer.learning_rate) == pytest.approx(0.002)
