"""`mask_padding`, which keeps padding out of the results of arbitrary Keras layers.

Keras's masks are unreliable: `Conv1D`, recurrent layers and `x + y` drop them, `Concatenate` ORs
them, and `MultiHeadAttention` deletes them from its inputs.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any
from warnings import catch_warnings, filterwarnings

import keras
from keras import layers, ops

from zoo.blocks.base import Shape, Tensor, batch_gather, serializable
from zoo.blocks.biaffine import Biaffine, GatherHeads
from zoo.blocks.convolution import MaskedConv1D
from zoo.blocks.crf import CRF
from zoo.blocks.embeddings import MaskPadding
from zoo.blocks.encoders import MaskedConcatenate, Reverse, Window
from zoo.blocks.feedforward import SlotProjection, SumBiasActivation, SumSlots
from zoo.blocks.graph import Call, get_operation_type, list_calls
from zoo.blocks.heads import Outputs
from zoo.blocks.language_model import AuxiliaryLanguageModel
from zoo.blocks.rnn import GRU, LSTM, Bidirectional
from zoo.blocks.time_distributed import FlatTimeDistributed
from zoo.blocks.transformer import RotarySelfAttention

# Given masked inputs, these ignore padding and propagate the first input's mask. The sets hold
# exact types, because a subclass may compute anything else.
_MASK_AWARE_TYPES = {
    layers.Activation,
    layers.BatchNormalization,
    layers.Dense,
    layers.Dropout,
    layers.LayerNormalization,
    AuxiliaryLanguageModel,
    Biaffine,
    Bidirectional,
    CRF,
    GatherHeads,
    GRU,
    LSTM,
    MaskedConcatenate,
    MaskedConv1D,
    RotarySelfAttention,
    SlotProjection,
    SumBiasActivation,
    SumSlots,
    Window,
}
# These read one position at a time, so they need neither a mask nor zeros.
_ELEMENTWISE_TYPES = {
    layers.Add,
    layers.Average,
    layers.Multiply,
    layers.Subtract,
    *(get_operation_type(function, 2) for function in (ops.add, ops.subtract, ops.multiply)),
}
FLIP_TYPE = get_operation_type(lambda x: ops.flip(x, 1))
GET_ITEM_TYPE = get_operation_type(lambda x: x[:, ::-1])
# Shape inference runs with this batch size and length, to find the tensors with a row per word.
_PROBE_SHAPE = (7, 1009)


def mask_padding(outputs: Outputs) -> Outputs:
    """Rebuild an architecture's graph so that no layer reads padding as words.

    Every layer after `embed` that is not known to be safe receives masked inputs with zeros for
    padding, and a reversal of the time axis reverses each sentence within its own length. A layer
    that ignores the mask and for which zeros are not neutral, such as a mean over the time axis,
    still depends on padding: `zoo.export.reads_padding` detects that.

    Args:
        outputs: What an architecture returns.

    Returns:
        Outputs of the same layers. For a graph of `zoo.blocks` alone, the same tensors.

    >>> ids = keras.Input((None,), dtype="int32")
    >>> words = MaskPadding()([layers.Embedding(9, 4)(ids), ids])
    >>> outputs = mask_padding(zoo.blocks.classify(ops.tanh(words), "upos", 17))
    >>> [type(layer).__name__ for layer in keras.Model(ids, outputs["upos"].scores).layers][-2:]
    ['ZeroPadding', 'Dense']
    """
    rewriter = _GraphRewriter()
    with ignore_mask_warnings():
        for call in list_calls(output.scores for output in outputs.values()):
            rewriter.replay_call(call)
    return {
        name: output._replace(scores=rewriter.get_masked_tensor(output.scores))
        for name, output in outputs.items()
    }


@contextmanager
def ignore_mask_warnings() -> Iterator[None]:
    """Silence Keras's warning that a layer drops the mask, which `mask_padding` restores."""
    with catch_warnings():
        filterwarnings("ignore", ".*does not support masking")
        yield


@serializable
class ZeroPadding(keras.Layer):
    """Maps `[states, word ids]` to the states, with zeros where the id is 0, and perhaps a mask."""

    def __init__(self, attach_mask: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.attach_mask = attach_mask

    def call(self, inputs: list[Tensor]) -> Tensor:
        states, ids = inputs
        mask = ops.reshape(ids != 0, (*ops.shape(ids), *[1] * (len(states.shape) - 2)))
        return ops.where(mask, states, ops.zeros((), states.dtype))

    def compute_mask(self, inputs: list[Tensor], mask: Tensor = None) -> Tensor:
        return ops.not_equal(inputs[1], 0) if self.attach_mask else None

    def compute_output_spec(self, inputs: list[Tensor]) -> Tensor:
        return keras.KerasTensor(inputs[0].shape, inputs[0].dtype)


@serializable
class AlignReversed(keras.Layer):
    """Maps `[states with a reversed time axis, word ids]` to states aligned with the ids' padding.

    Each sentence stays reversed: `0 c b a` becomes `c b a 0` for the ids `a b c 0`.
    """

    def call(self, inputs: list[Tensor]) -> Tensor:
        states, ids = inputs
        mask, length = ops.cast(ids != 0, "int32"), ops.shape(ids)[1]
        shifts = ops.argmax(ops.flip(mask, 1), axis=1) - ops.argmax(mask, axis=1)
        return batch_gather(states, (ops.arange(length) + shifts[:, None]) % length)

    def compute_mask(self, inputs: list[Tensor], mask: Tensor = None) -> None:
        return None

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return shapes[0]


@dataclass(frozen=True)
class _Replacement:
    """A tensor of the new graph. `probe` has its shape for a batch of `_PROBE_SHAPE`."""

    tensor: Tensor
    probe: Tensor
    is_masked: bool = False
    is_reversed: bool = False


class _GraphRewriter:
    """Replays calls in topological order, and tracks which tensors have a correct mask."""

    def __init__(self) -> None:
        self._word_ids: Tensor = None
        # By the `id` of an original tensor. Only `embed`'s output and its descendants have one.
        self._replacements: dict[int, _Replacement] = {}
        self._wrappers: dict[keras.Layer, FlatTimeDistributed] = {}

    def replay_call(self, call: Call) -> None:
        layer = call.layer
        if isinstance(layer, MaskPadding):
            self._word_ids, [output] = call.inputs[1], call.outputs
            probe = keras.KerasTensor((*_PROBE_SHAPE, output.shape[-1]), output.dtype)
            self._replacements[id(output)] = _Replacement(output, probe, is_masked=True)
            return
        if not any(id(tensor) in self._replacements for tensor in call.inputs):
            return

        if type(layer) is layers.TimeDistributed:
            layer = self._wrappers.setdefault(
                layer, FlatTimeDistributed(layer.layer, name=layer.name)
            )
        sources = [self._get_replacement(tensor) for tensor in call.inputs]
        is_reversed = getattr(layer, "go_backwards", False)
        if _reverses_time_axis(call) and _has_word_rows(sources[0].probe):
            is_reversed = not sources[0].is_reversed
            is_masked = sources[0].is_masked and type(layer) is Reverse
            get_input = self._get_tensor
        elif type(layer) in _MASK_AWARE_TYPES:
            is_masked, get_input = _has_word_rows(sources[0].probe), self.get_masked_tensor
        elif type(layer) in _ELEMENTWISE_TYPES:
            is_masked = isinstance(layer, keras.Layer) and all(
                source.is_masked and not source.is_reversed for source in sources
            )
            get_input = self._get_aligned_tensor
        else:
            is_masked = False
            get_input = partial(self._zero_padding, attach_mask=_accepts_mask(layer))

        inputs = {id(tensor): tensor for tensor in call.inputs}
        tensors = call.replay({key: get_input(tensor) for key, tensor in inputs.items()}, layer)
        probes = self._infer_shapes(call)
        for original, tensor, probe in zip(call.outputs, tensors, probes, strict=True):
            self._replacements[id(original)] = _Replacement(tensor, probe, is_masked, is_reversed)
        if type(layer) not in _MASK_AWARE_TYPES and _has_word_rows(probes[0]):
            declare_mask_support(layer)

    def get_masked_tensor(self, original: Tensor) -> Tensor:
        replacement = self._get_replacement(original)
        if replacement.is_masked and not replacement.is_reversed:
            return replacement.tensor
        return self._zero_padding(original)

    def _get_replacement(self, original: Tensor) -> _Replacement:
        return self._replacements.get(id(original)) or _Replacement(original, original)

    def _get_tensor(self, original: Tensor) -> Tensor:
        return self._get_replacement(original).tensor

    def _get_aligned_tensor(self, original: Tensor) -> Tensor:
        replacement = self._get_replacement(original)
        if replacement.is_reversed and replacement.probe.shape[:-1] == _PROBE_SHAPE:
            return AlignReversed()([replacement.tensor, self._word_ids])
        return replacement.tensor

    def _zero_padding(self, original: Tensor, attach_mask: bool = True) -> Tensor:
        """A new tensor for each consumer, which may delete the mask from its input."""
        tensor = self._get_aligned_tensor(original)
        if _has_word_rows(self._get_replacement(original).probe):
            return ZeroPadding(attach_mask)([tensor, self._word_ids])
        return tensor

    def _infer_shapes(self, call: Call) -> list[Any]:
        args, kwargs = call.map_arguments(lambda tensor: self._get_replacement(tensor).probe)
        try:
            return keras.tree.flatten(call.layer.compute_output_spec(*args, **kwargs))
        except (RuntimeError, TypeError, ValueError):  # The layer rejects the probe's shape.
            return call.outputs


def _has_word_rows(probe: Tensor) -> bool:
    return len(probe.shape) > 2 and probe.shape[:2] == _PROBE_SHAPE


def _accepts_mask(layer: keras.Operation) -> bool:
    if type(layer) is layers.Softmax:  # Its mask is for the classes.
        return False
    is_custom = not type(layer).__module__.startswith("keras.")
    return is_custom or any(name.endswith("mask") for name in signature(layer.call).parameters)


def declare_mask_support(layer: keras.Operation) -> None:
    """Stop Keras from warning, on each trace, that the layer drops the mask."""
    if isinstance(layer, layers.Bidirectional):
        layer.forward_layer.supports_masking = layer.backward_layer.supports_masking = True
    if isinstance(layer, keras.Layer) and _accepts_mask(layer):
        layer.supports_masking = True


def _reverses_time_axis(call: Call) -> bool:
    layer_type, rank = type(call.layer), len(call.inputs[0].shape)
    if layer_type is FLIP_TYPE:
        return call.layer.axis in (1, 1 - rank)
    if layer_type is GET_ITEM_TYPE:
        key = call.map_arguments(lambda tensor: None)[0][1]
        return isinstance(key, tuple) and key[:2] == (slice(None), slice(None, None, -1))
    return layer_type is Reverse
