"""Checks exported graphs against Keras, and networks for dependence on padding."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from warnings import catch_warnings

import keras
import numpy as np

from zoo.blocks.backend import has_gpu
from zoo.blocks.base import MASKED_SCORE
from zoo.export.conversion import export_network
from zoo.export.onnx_graph import MAX_GRAPH_BYTES
from zoo.export.registry import ExportError
from zoo.features.base import Arrays, InputSpec, Level
from zoo.inference.engine import OnnxEngine

# Tolerances, as fractions of the largest absolute score of a step.
_FLOAT32_TOLERANCE = 1e-3
_REDUCED_PRECISION_TOLERANCE = 5e-2
_INT8_MEDIAN_TOLERANCE = 0.5
_MIN_SCALE = 1e-2
_MAX_SENTENCES = 4
# Short sentences show padding most clearly, and run fastest.
_PROBE_LENGTHS = (2, 7)
_PADDED_PROBE_LENGTH = 12


def verify_export(
    network: keras.Model,
    input_specs: Mapping[str, InputSpec],
    graphs: Mapping[str, bytes],
    batch: Arrays,
    *,
    quantize: bool,
) -> None:
    """Check that ONNX graphs compute what the network does, batched and one sentence at a time.

    Quantization error has no useful upper bound. So the export rules are checked on a float32
    export, at every step, and int8 graphs only have to be close at the median step.

    Args:
        network: A functional model with dict inputs and outputs.
        input_specs: The spec of each input, by name.
        graphs: The result of `export_network`.
        batch: A padded array for each input, a decoder's included. A few sentences are used.
        quantize: Whether `graphs` are quantized.

    Raises:
        ExportError: If the graphs do not run, or their outputs differ.

    >>> words = keras.Input((None,), dtype="int32", name="words")
    >>> network = keras.Model({"words": words}, {"upos": keras.layers.Embedding(9, 4)(words)})
    >>> specs = {"words": InputSpec("words", (), "int32")}
    >>> graphs = export_network(network, specs, quantize=True)
    >>> verify_export(network, specs, graphs, {"words": np.array([[1, 2], [3, 0]])}, quantize=True)
    """
    batch = _sample_sentences({name: batch[name] for name in network.input}, input_specs)
    sentences = _split_batch(batch, input_specs)
    expected = _run_keras(network, batch)
    verify = partial(_verify_graphs, batch=batch, sentences=sentences, expected=expected)
    if not quantize:
        verify(graphs, np.max, _get_tolerance(network))
        return
    if 4 * network.count_params() < MAX_GRAPH_BYTES:
        float_graphs = export_network(network, input_specs, quantize=False)
        verify(float_graphs, np.max, _get_tolerance(network))
    verify(graphs, np.median, _INT8_MEDIAN_TOLERANCE)


def reads_padding(
    network: keras.Model, input_specs: Mapping[str, InputSpec], batch: Arrays
) -> bool:
    """Whether padding changes the network's scores for a word, as a mean over the time axis does.

    Args:
        network: A functional model with dict inputs and outputs.
        input_specs: The spec of each input, by name.
        batch: An array for each input, a decoder's included. It need not have padding.

    Returns:
        True if only sentences of equal length may share a batch.

    >>> words = keras.Input((None,), dtype="int32", name="words")
    >>> vectors = keras.layers.Embedding(9, 4)(words)
    >>> centered = vectors - keras.ops.mean(vectors, axis=1, keepdims=True)
    >>> network = keras.Model({"words": words}, {"upos": centered})
    >>> specs = {"words": InputSpec("words", (), "int32")}
    >>> reads_padding(network, specs, {"words": np.array([[1, 2]])})
    True
    """
    probe = _build_probe_batch({name: batch[name] for name in network.input}, input_specs)
    singles = [_run_keras(network, sentence) for sentence in _split_batch(probe, input_specs)]
    # Stricter than for an export: an untrained network's scores depend little on any input.
    tolerance = _get_tolerance(network) / 20
    for name, padded in _run_keras(network, probe).items():
        unpadded = [outputs[name][0] for outputs in singles]
        if not _compute_errors(_unpad_scores(padded, unpadded), unpadded).max() <= tolerance:
            return True
    return False


def _build_probe_batch(batch: Arrays, input_specs: Mapping[str, InputSpec]) -> Arrays:
    """Padded prefixes of the batch's longest sentence, with no decoder decisions."""
    row = int(_count_words(batch).argmax())
    probe = _select_rows(batch, input_specs, [row] * len(_PROBE_LENGTHS))
    for name, array in probe.items():
        spec = input_specs[name]
        if spec.level in (Level.TOKEN, Level.DECODER_STEP):
            shape = len(array), _PADDED_PROBE_LENGTH, *array.shape[2:]
            probe[name] = np.full(shape, spec.pad_value, array.dtype)
        if spec.level is Level.TOKEN:
            for index, length in enumerate(np.minimum(_PROBE_LENGTHS, array.shape[1])):
                probe[name][index, :length] = array[index, :length]
    return probe


def _verify_graphs(
    graphs: Mapping[str, bytes],
    aggregate: Callable[[np.ndarray], float],
    tolerance: float,
    *,
    batch: Arrays,
    sentences: list[Arrays],
    expected: Arrays,
) -> None:
    try:
        engine = OnnxEngine(graphs)
        actual, *singles = (_run_onnx(engine, graphs, each) for each in (batch, *sentences))
    except Exception as error:  # ONNX Runtime's exceptions have no other common base class.
        raise ExportError(f"ONNX Runtime cannot run the exported graphs: {error}") from error
    for name, expected_scores in expected.items():
        if actual[name].shape != expected_scores.shape:
            raise ExportError(
                f"The ONNX output {name!r} has shape {actual[name].shape}, but Keras's has "
                f"{expected_scores.shape}. Check the export rules"
            )
        single = [outputs[name][0] for outputs in singles]
        batched = _unpad_scores(actual[name], single)
        references = {"Keras": _unpad_scores(expected_scores, single), "unbatched": single}
        for description, reference in references.items():
            relative_error = aggregate(_compute_errors(batched, reference))
            if not relative_error <= tolerance:
                raise ExportError(
                    f"The ONNX output {name!r} differs from the {description} output: relative "
                    f"error {relative_error:.2g}, tolerance {tolerance:.2g}. Check the export rules"
                )


def _get_tolerance(network: keras.Model) -> float:
    # A GPU multiplies float32 matrices in TF32.
    is_float32 = all(layer.compute_dtype not in ("float16", "bfloat16") for layer in network.layers)
    return _FLOAT32_TOLERANCE if is_float32 and not has_gpu() else _REDUCED_PRECISION_TOLERANCE


def _run_keras(network: keras.Model, batch: Arrays) -> Arrays:
    # Eagerly, which is faster than tracing for a single call.
    inputs = keras.tree.map_structure(keras.ops.convert_to_tensor, batch)
    # Keras warns about shapes that only these checks use, such as a softmax over one word.
    with catch_warnings(action="ignore", category=UserWarning):
        outputs = network(inputs, training=False)
    return {name: keras.ops.convert_to_numpy(scores) for name, scores in outputs.items()}


def _run_onnx(engine: OnnxEngine, stages: Iterable[str], batch: Arrays) -> Arrays:
    arrays = batch | {"lengths": _count_words(batch)}
    for stage in stages:
        arrays |= engine.run(stage, arrays)
    return arrays


def _count_words(batch: Arrays) -> np.ndarray:
    return np.count_nonzero(batch["words"], axis=1).astype(np.int32)


def _select_rows(batch: Arrays, input_specs: Mapping[str, InputSpec], rows: list[int]) -> Arrays:
    return {
        name: np.asarray(array if spec.level is Level.WORD_TYPE else array[rows], spec.dtype)
        for name, array in batch.items()
        for spec in [input_specs[name]]
    }


def _sample_sentences(batch: Arrays, input_specs: Mapping[str, InputSpec]) -> Arrays:
    """A batch of a few sentences, among them the shortest and the longest."""
    lengths = _count_words(batch)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    indices = np.linspace(0, len(order) - 1, min(len(order), _MAX_SENTENCES)).round().astype(int)
    return _select_rows(batch, input_specs, order[indices].tolist())


def _list_token_inputs(batch: Arrays, input_specs: Mapping[str, InputSpec]) -> list[str]:
    """The inputs with a row for each token, as those of some decoders have."""
    return [
        name
        for name, array in batch.items()
        if input_specs[name].level in (Level.TOKEN, Level.DECODER_STEP)
        and array.shape[1] == batch["words"].shape[1]
    ]


def _split_batch(batch: Arrays, input_specs: Mapping[str, InputSpec]) -> list[Arrays]:
    """Each sentence as a batch of one, without padding tokens."""
    token_inputs = _list_token_inputs(batch, input_specs)
    sentences = []
    for row, length in enumerate(_count_words(batch)):
        sentence = _select_rows(batch, input_specs, [row])
        sentences.append(sentence | {name: sentence[name][:, :length] for name in token_inputs})
    return sentences


def _unpad_scores(padded: np.ndarray, unpadded: list[np.ndarray]) -> list[np.ndarray]:
    """The rows of `padded`, cropped to the shapes of `unpadded`."""
    return [row[tuple(map(slice, each.shape))] for row, each in zip(padded, unpadded, strict=True)]


def _compute_errors(actual: list[np.ndarray], expected: list[np.ndarray]) -> np.ndarray:
    """For each step of each sentence, the largest error relative to its largest score."""
    errors = []
    for actual_scores, expected_scores in zip(actual, expected, strict=True):
        is_masked = np.maximum(expected_scores, actual_scores) < MASKED_SCORE / 10
        is_ignored = is_masked | (np.isnan(expected_scores) & np.isnan(actual_scores))
        difference = np.where(is_ignored, 0, np.abs(actual_scores - expected_scores)).max(-1)
        scale = np.where(is_ignored, 0, np.abs(expected_scores)).max(-1)
        errors.append(np.ravel(difference / np.maximum(scale, _MIN_SCALE)))
    return np.concatenate(errors)
