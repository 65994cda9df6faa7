import json
from dataclasses import replace

import h5py
import pytest

from zoo import ZooError
from zoo.inference.presets import load_preset_vectors
from zoo.reports.run_spec import LEGACY_OPTION_VALUES, RunSpec, VectorSpec, read_checkpoint_spec


@pytest.fixture
def spec(sample):
    return RunSpec.create("gru", {"units": 8, "sizes": (1, 2)}, sample, 1, load_preset_vectors())


def test_json_round_trip_preserves_equality(spec):
    saved = json.loads(json.dumps(spec.to_dict()))
    assert list(saved) == ["type", "options", "seed", "data", "vectors"]
    assert {RunSpec.from_dict(saved | {"scores": {}})} == {spec}
    fine_tuned = replace(spec, starting_weights="ab")
    assert RunSpec.from_dict(fine_tuned.to_dict()) == fine_tuned


@pytest.mark.parametrize(
    "changes, expected",
    [
        ({"type": "lstm"}, "type"),
        ({"seed": 2}, "seed"),
        ({"data": {"train": "0"}}, "data"),
        ({"extra_data": "ab"}, "extra_data"),
        ({"vectors": None}, "vectors"),
        ({"vectors": VectorSpec("glove.txt", "0", 2)}, "vectors"),
        ({"options": {"units": 9, "sizes": [1, 2]}}, "options (units)"),
        ({"options": {"units": 8, "sizes": [1, 2], "backbone": "a"}}, "options (backbone)"),
    ],
)
def test_each_setting_is_compared(spec, changes, expected):
    other = replace(spec, **changes)
    assert spec.list_differences(other) == other.list_differences(spec) == [expected]
    assert spec != other
    assert (spec.variant_key == other.variant_key) == (expected == "seed")


def test_vectors_are_compared_by_checksum_and_bits(spec):
    checksum = spec.vectors.checksum
    assert spec == replace(spec, vectors=VectorSpec("renamed.txt", checksum, 2))
    assert spec == replace(spec, vectors=VectorSpec("format-1.txt", checksum))
    assert spec != replace(spec, vectors=VectorSpec("glove.txt", checksum, 4))


def test_missing_options_take_their_legacy_values(spec):
    current = replace(spec, options=spec.options | dict(LEGACY_OPTION_VALUES))
    assert current == spec
    assert current.variant_key == spec.variant_key


def test_rehearsal_is_compared_only_when_fine_tuning(spec):
    other = replace(spec, options=spec.options | {"rehearsal": 0.0})
    assert spec == other
    first, second = (replace(each, starting_weights="ab") for each in (spec, other))
    assert first.list_differences(second) == ["options (rehearsal)"]


def test_read_checkpoint_spec_imports_no_keras(spec, tmp_path, python):
    path = tmp_path / "run.checkpoint.h5"
    with h5py.File(path, "w") as file:
        file["run"] = json.dumps({"settings": spec.to_dict(), "curves": {}})
    assert read_checkpoint_spec(path) == spec
    script = (
        "import sys; from zoo.reports.run_spec import read_checkpoint_spec as read\n"
        "print(read(sys.argv[1]).type, 'keras' in sys.modules)"
    )
    assert python("-c", script, path).stdout == "gru False\n"


def test_damaged_checkpoint_error_names_the_file(tmp_path):
    path = tmp_path / "run.checkpoint.h5"
    path.write_bytes(b"truncated")
    with pytest.raises(ZooError, match=r"run\.checkpoint\.h5 is damaged"):
        read_checkpoint_spec(path)
