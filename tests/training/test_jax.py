"""A process has one Keras backend, so these tests run in subprocesses."""

from importlib.util import find_spec

import pytest

from tests.backbone_fixtures import write_checkpoint

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("jax"), reason="needs JAX")]
ENVIRONMENT = {"KERAS_BACKEND": "jax", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}


def test_training_on_jax_without_tensorflow(python):
    program = """if True:
        import sys
        sys.modules["tensorflow"] = None
        import keras, zoo, zoo.scoring
        corpus = zoo.load_corpus("sample")
        corpus.train[:] = [sentence for sentence in corpus.train if len(sentence) <= 8]
        for name, options in ("joint", {"size": "fast", "layers": 1}), ("gru", {"crf": True}):
            model = zoo.build_model(name, corpus, batch_sentences=8, **options)
            run = zoo.train(model, corpus, epochs=4)
            scores, curves = run.report["scores"]["dev"], run.report["curves"]
            print(keras.backend.backend(), scores["upos"]["score"] > 50, end=" ")
            print(zoo.scoring.headline(scores) == max(curves["dev"]), end=" ")
            print(curves["loss"][-1] < curves["loss"][0])
    """
    assert python("-c", program, env=ENVIRONMENT).stdout == "jax True True True\n" * 2


def test_fit_with_validation_and_then_evaluate_on_jax(python, tmp_path):
    program = """if True:
        import sys
        sys.modules["tensorflow"] = None
        import zoo
        corpus = zoo.load_corpus("sample")
        sentences = [sentence for sentence in corpus.train if 4 < len(sentence) <= 8][:24]
        model = zoo.build_model("window", corpus, backbone=sys.argv[1], trainable_layers=1)
        history = model.fit(sentences, validation_data=sentences, epochs=2, verbose=0).history
        loss = model.evaluate(sentences, verbose=0, return_dict=True)["loss"]
        resumed = model.fit(sentences, epochs=4, initial_epoch=2, verbose=0).history
        print(abs(loss - history["val_loss"][-1]) < 1e-5, resumed["loss"][-1] < history["loss"][0])
    """
    backbone = write_checkpoint(tmp_path, "bert")
    assert python("-c", program, backbone, env=ENVIRONMENT).stdout == "True True\n"
