import pickle
from unittest.mock import Mock

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

from zoo.inference import engine
from zoo.inference.engine import OnnxEngine


@pytest.fixture
def graphs():
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "negate", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return {"stage": model.SerializeToString()}


def assert_negates(onnx_engine):
    assert onnx_engine.run("stage", {"x": np.float32([1, -2])})["y"].tolist() == [-1, 2]


def test_pickle_round_trip_preserves_outputs(graphs):
    assert_negates(pickle.loads(pickle.dumps(OnnxEngine(graphs))))


def test_an_allocator_that_the_host_registered_is_accepted(graphs, monkeypatch):
    OnnxEngine(graphs)
    error = RuntimeError("An allocator for this device has already been registered for sharing.")
    register = Mock(side_effect=error)  # The behavior of ONNX Runtime 1.22.
    monkeypatch.setattr(onnxruntime, "create_and_register_allocator", register)
    engine._register_shared_allocator.cache_clear()
    assert_negates(OnnxEngine(graphs))
    register.assert_called_once()
