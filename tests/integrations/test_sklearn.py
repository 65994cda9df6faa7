import json
import pickle
import random

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_val_predict

import zoo


@pytest.fixture(scope="module")
def data(sample):
    sentences = sample.train[:40]
    return [sentence.tokens for sentence in sentences], [sentence.upos for sentence in sentences]


@pytest.fixture(scope="module")
def search(data):
    """A fitted search, and what the global generators returned after it, from seed 7."""
    estimator = zoo.TaggerEstimator("window", epochs=1, seed=np.int64(3))
    search = GridSearchCV(estimator, {"units": np.array([16])}, cv=ShuffleSplit(1, random_state=0))
    random.seed(7)
    np.random.seed(7)
    search.fit(*data)
    return search, (random.random(), np.random.random())


def test_options_are_parameters():
    original = zoo.TaggerEstimator("gru", units=8)
    changed = clone(original).set_params(type="lstm", dropout=0.1)
    shared = {"target": "upos", "vectors": None, "seed": 1, "units": 8}
    assert original.get_params() == shared | {"type": "gru"}
    assert clone(changed).get_params() == shared | {"type": "lstm", "dropout": 0.1}
    assert "units=8" in repr(changed)


def test_options_are_attributes():
    estimator = zoo.TaggerEstimator("gru", units=8).set_params(dropout=0.1)
    assert (estimator.units, estimator.dropout, estimator.crf) == (8, 0.1, False)
    estimator.crf = True
    assert clone(estimator).get_params()["crf"] is True
    assert zoo.TaggerEstimator("joint", size="fast").units == 94
    assert not hasattr(estimator, "predict_proba")
    assert not hasattr(zoo.TaggerEstimator("unknown"), "units")


@pytest.mark.parametrize(
    "options, X, y, message",
    [
        ({}, ["a b", "c d"], [["X", "X"]] * 2, "list of words"),
        ({}, [["a"], ["b"]], [[1], [2]], "list of tags"),
        ({}, [["a"], ["b"]], [["X"]], "X has 2 sentences, but y has 1"),
        ({}, [["a"], ["b"]], [["X"], ["X", "X"]], "1 words, but 2 values"),
        ({"unit": 3}, [["a"], ["b"]], [["X"], ["X"]], "Did you mean 'units'"),
    ],
)
def test_fit_rejects_invalid_input(options, X, y, message):
    with pytest.raises(zoo.ZooError, match=message):
        zoo.TaggerEstimator(**options).fit(X, y)


def test_predict_requires_fit():
    with pytest.raises(NotFittedError):
        zoo.TaggerEstimator().predict([["a"]])


def test_grid_search_accepts_numpy_integers_and_pickles(search, data, sample):
    X, y = data
    best = pickle.loads(pickle.dumps(search[0].best_estimator_))
    assert (best.report_["options"]["units"], best.report_["seed"]) == (16, 3)
    json.dumps(best.report_)
    flat = [[tag for tags in rows for tag in tags] for rows in (y, best.predict(X))]
    assert best.score(X, y) == best.score(sample.train[:40]) == pytest.approx(accuracy_score(*flat))


def test_fit_preserves_global_random_state(search):
    assert search[1] == (random.Random(7).random(), np.random.RandomState(7).random())


@pytest.mark.parametrize("max_length", [None, 2], ids=["ragged", "equal-length"])
def test_cross_val_predict_returns_tags_in_input_order(search, data, monkeypatch, max_length):
    best = search[0].best_estimator_

    def copy_fitted_model(self, X, y):
        self.exported_model_ = best.exported_model_

    monkeypatch.setattr(zoo.TaggerEstimator, "fit", copy_fitted_model)
    X, y = ([row[:max_length] for row in rows] for rows in data)
    predicted = cross_val_predict(zoo.TaggerEstimator(), X, y, cv=3)
    assert list(predicted) == best.predict(X) == json.loads(json.dumps(best.predict(X)))
