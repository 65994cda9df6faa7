"""Loading and pickling the quantized table."""

import pickle
from dataclasses import replace

import numpy as np
import psutil
import pytest

from zoo.features.vectors.loading import load_vectors
from zoo.features.vectors.table import VectorTable, load_packaged_table

WORDS = ["the", "Zebra", "qwxz"]


@pytest.fixture
def table_path(vector_file, tmp_path):
    VectorTable.select(load_vectors(vector_file), 10_000, ()).save(tmp_path / "vectors.h5")
    return tmp_path / "vectors.h5"


def test_a_loaded_table_does_not_depend_on_its_file(table_path):
    table = VectorTable.load(table_path)
    expected = table.look_up(WORDS)
    process = psutil.Process()
    held_files = [*process.open_files(), *getattr(process, "memory_maps", list)()]
    assert str(table_path) not in {file.path for file in held_files}
    table_path.write_bytes(b"")
    np.testing.assert_array_equal(table.look_up(WORDS), expected)


def test_a_table_pickles_by_value(table_path):
    table = VectorTable.load(table_path)
    data = pickle.dumps(table)
    table_path.unlink()
    np.testing.assert_array_equal(pickle.loads(data).look_up(WORDS), table.look_up(WORDS))


def test_a_packaged_table_is_memory_mapped_and_pickles_by_name():
    table = load_packaged_table("zoo_presets", "en-vectors.h5")
    assert isinstance(table.codes.base, np.memmap)
    assert len(pickle.dumps(table)) < 200
    assert pickle.loads(pickle.dumps(table)) is table


def test_a_table_derived_from_a_packaged_one_pickles_by_value():
    subset = load_packaged_table("zoo_presets", "en-vectors.h5").select_words(["the"])
    restored = pickle.loads(pickle.dumps(replace(subset, name="subset")))
    assert (restored.name, len(restored.keys)) == ("subset", 1)
