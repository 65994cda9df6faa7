"""Fixtures that several test packages share."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import zoo
import zoo.utils.environment

pytest_plugins = ["tests.report_fixtures"]


def pytest_collection_modifyitems(items):
    """Slow tests run first. Run last, they would leave all workers but one idle."""
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)


@pytest.fixture(scope="session")
def sample():
    return zoo.load_corpus("sample")


@pytest.fixture(scope="session")
def format_1_directory():
    """A tiny model of every type, a pipeline and a checkpoint, as format 1 saved them."""
    return Path(__file__).parent / "formats/1"


@pytest.fixture(scope="session")
def vector_file(sample, tmp_path_factory):
    """Random vectors for most training words, and for `zebra`, which the sample lacks."""
    words = sorted({word.lower() for sentence in sample.train for word in sentence.tokens})
    words = ["zebra", *words[::2], *words[1::4]]
    rows = np.random.default_rng(0).normal(size=(len(words), 10))
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, rows, strict=True))
    path.write_text("".join(lines), "utf-8")
    return path


@pytest.fixture(scope="session")
def trained(sample, vector_file, tmp_path_factory):
    """`trained(type, **options)` returns a run on the sample, and its model directory."""

    @cache
    def train_model(type, **options):
        directory = tmp_path_factory.mktemp("model") / type
        vectors = None if type == "tokenizer" else vector_file
        # The sample has so few entities that a model finds none in its first epochs.
        epochs = 16 if type == "char-word" or options.get("target") == "ner" else 5
        model = zoo.build_model(type, sample, vectors=vectors, **{"epochs": epochs} | options)
        return zoo.train(model, sample, out=directory, verbose=False), directory

    return train_model


@pytest.fixture(scope="session")
def python():
    """Runs Python in a fresh process. With `check`, it must succeed."""

    def run_python(*arguments, input="", env=None, check=True, **settings):
        process = subprocess.run(
            [sys.executable, *map(str, arguments)],
            input=input,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | (env or {}),
            **settings,
        )
        assert not (check and process.returncode), process.stderr
        return process

    return run_python


@pytest.fixture(scope="session")
def validate(python, tmp_path_factory):
    """Asserts that CoNLL-U text passes the official validator at level 2."""

    def validate_conllu(conllu):
        path = tmp_path_factory.mktemp("validate") / "file.conllu"
        path.write_text(conllu, "utf-8", newline="\n")
        validator = Path(sys.executable).with_name("udvalidate")
        python(validator, "--lang", "ud", "--level", "2", path)

    return validate_conllu


@pytest.fixture(scope="session")
def real_corpus():
    if not os.environ.get("ZOO_DATA"):
        pytest.skip("needs ZOO_DATA")
    return cache(zoo.load_corpus)
