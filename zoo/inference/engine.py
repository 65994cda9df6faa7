"""Runs a network's stages on ONNX Runtime."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import onnxruntime

from zoo.features.base import Arrays

_EXTERNAL_DATA_DIRECTORY = "session.model_external_initializers_file_folder_path"

# The variable has no effect if the host application imported ONNX Runtime before the zoo.
if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":
    onnxruntime.disable_telemetry_events()


class OnnxEngine:
    """One inference session for each stage. A call uses one thread, and is thread-safe.

    Args:
        graphs: The serialized ONNX graph of each stage, by stage name.
    """

    def __init__(self, graphs: Mapping[str, bytes]) -> None:
        _register_shared_allocator()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Failures are raised, so they need no log line.
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False  # It plans for one shape, and batch shapes vary.
        # A graph may take its weights from other files. Under this path there are none.
        options.add_session_config_entry(_EXTERNAL_DATA_DIRECTORY, os.devnull)
        self._graphs = dict(graphs)
        self._sessions = {
            stage: onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            for stage, graph in graphs.items()
        }
        self._input_names, self._output_names = {}, {}
        for stage, session in self._sessions.items():
            self._input_names[stage] = [value.name for value in session.get_inputs()]
            self._output_names[stage] = [value.name for value in session.get_outputs()]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the graphs, from which the other process creates its own sessions."""
        return type(self), (self._graphs,)

    def get_input_names(self, stage: str) -> Sequence[str]:
        """Return the names of the arrays that `stage` reads."""
        return self._input_names[stage]

    def run(self, stage: str, arrays: Arrays) -> Arrays:
        """Run `stage` on those of `arrays` that it reads, and return its outputs by name."""
        names = self._output_names[stage]
        inputs = {name: arrays[name] for name in self._input_names[stage]}
        return dict(zip(names, self._sessions[stage].run(names, inputs), strict=True))


@cache
def _register_shared_allocator() -> None:
    """Give all sessions one memory arena. Each would otherwise keep its own."""
    memory_info = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    # ONNX Runtime 1.22 raises if the host application has registered one, which serves as well.
    with suppress(RuntimeError):
        onnxruntime.create_and_register_allocator(memory_info, None)
