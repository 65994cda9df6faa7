"""Loads weights that were saved before layers were renamed (model directory format 1)."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import keras

from zoo.blocks.base import Tensor
from zoo.blocks.graph import list_calls
from zoo.blocks.masking import AlignReversed, ZeroPadding, ignore_mask_warnings
from zoo.utils.filesystem import PathLike

# Keras keys a layer by its class name in snake case, and a sublayer by its attribute's name.
_RENAMED_LAYERS = {
    "hidden": "sum_bias_activation",
    "pick_heads": "gather_heads",
    "precompute": "slot_projection",
    "predict_neighbours": "auxiliary_language_model",
}
_RENAMED_ATTRIBUTES = {"char_lstm": {"forwards": "forward_layer", "backwards": "backward_layer"}}


def load_format_1_weights(network: keras.Model, path: PathLike) -> None:
    """Load a format 1 `model.weights.h5` into a network. The file is not changed.

    Args:
        network: A functional model of the architecture and options that the file was saved from.
        path: The weights file.

    Raises:
        OSError: If the file cannot be read as HDF5.
        ValueError: If its weights do not match the network's.

    >>> load_format_1_weights(network, "old/model.weights.h5")  # doctest: +SKIP
    """
    with TemporaryDirectory() as directory:
        migrated_path = shutil.copyfile(path, Path(directory, "model.weights.h5"))
        with h5py.File(migrated_path, "r+") as file:
            _rename_groups(file.require_group("layers"))
        _remove_masking_layers(network).load_weights(migrated_path)


def _rename_groups(layers: h5py.Group) -> None:
    for key in list(layers):
        name = re.sub(r"_\d+$", "", key)
        for old, new in _RENAMED_ATTRIBUTES.get(name, {}).items():
            if old in layers[key]:
                layers[key].move(old, new)
        if name in _RENAMED_LAYERS:
            # A copy, because a layer of the user's own may have the old class name.
            layers.copy(key, key.replace(name, _RENAMED_LAYERS[name]))


def _remove_masking_layers(network: keras.Model) -> keras.Model:
    """A plain model of the same layers, without those that `mask_padding` has inserted.

    Keras numbers the layers of a class by their depth in the graph, which insertions change.
    """
    tensors: dict[int, Tensor] = {id(tensor): tensor for tensor in network.inputs}
    for call in list_calls(network.outputs):
        if isinstance(call.layer, ZeroPadding | AlignReversed):
            outputs = [tensors[id(call.inputs[0])]]
        else:
            with ignore_mask_warnings():
                outputs = call.replay(tensors, call.layer)
        tensors.update(zip(map(id, call.outputs), outputs, strict=True))
    outputs = keras.tree.map_structure(lambda tensor: tensors[id(tensor)], network.output)
    return keras.Model(network.input, outputs)
