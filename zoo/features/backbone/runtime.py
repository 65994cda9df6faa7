"""Runs the frozen layers on ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import onnxruntime

from zoo.errors import ZooError
from zoo.features.subwords import SubwordWindows

# Larger batches are no faster, because their activations no longer fit the processor's cache.
_BATCH_SUBWORDS = 128


def create_session(graph: bytes) -> onnxruntime.InferenceSession:
    """A session in which a call uses one thread. Many threads may call it at once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False
    # A graph may name external weight files. Under this directory there are none.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions have no other common base class.
        reason = str(error).partition("\n")[0]
        raise ZooError(f"ONNX Runtime cannot load the backbone's graph: {reason}") from error


def iterate_frozen_states(
    session: onnxruntime.InferenceSession, sentences: Sequence[SubwordWindows]
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield each sentence's index, `group_states` and `last_states`, in no particular order.

    Only sentences of equal length share a batch. There is no padding to compute, and the states
    do not depend on the batch even in their rounding, which int8 would amplify.
    """
    indices_by_shape = defaultdict(list)
    for index, windows in enumerate(sentences):
        indices_by_shape[windows.subword_ids.shape].append(index)
    for (window_count, length), indices in indices_by_shape.items():
        batch_size = max(1, _BATCH_SUBWORDS // (window_count * length))
        for start in range(0, len(indices), batch_size):
            batch = indices[start : start + batch_size]
            subword_ids = np.stack([sentences[index].subword_ids for index in batch], axis=1)
            # One call for each window position bounds the memory that a long sentence needs.
            outputs = [session.run(None, {"subword_ids": ids}) for ids in subword_ids]
            group_states, last_states = (
                np.stack(arrays, axis=1) for arrays in zip(*outputs, strict=True)
            )
            yield from zip(batch, group_states, last_states, strict=True)
