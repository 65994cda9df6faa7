"""A model directory's Keras files: writing them, and loading them as a `ZooModel`."""

import json
from contextlib import suppress
from pathlib import Path

import keras

from zoo.architectures import ARCHITECTURES, is_built_in
from zoo.blocks.migration import load_format_1_weights
from zoo.errors import ZooError
from zoo.export import KerasEngine
from zoo.inference.loading import is_preset, resolve_model_directory
from zoo.inference.serialization import NETWORK, WEIGHTS, ExportedModel, wrap_load_errors
from zoo.models.assets import load_tokenizer, read_tokenizer, restore_option_types
from zoo.models.model import ZooModel
from zoo.utils.filesystem import PathLike


def load_keras(model: PathLike) -> ZooModel:
    """Open a saved model as a compiled Keras model, to inspect it or train it further.

    Args:
        model: A preset, a model directory, or a `.keras` file.

    Returns:
        A `ZooModel`. A preset's has the preset's tokenizer, which is saved with it.

    Raises:
        ZooError: If the model is damaged, is a pipeline, or has a layer that is not defined.

    >>> list(zoo.load_keras("en-pos").output)
    ['upos']
    """
    if (path := Path(model).expanduser()).suffix == ".keras" and not path.is_dir():
        with wrap_load_errors(path):
            loaded = keras.models.load_model(path)
        if not isinstance(loaded, ZooModel):
            raise ZooError(f"{path} holds a Keras model that is not a zoo.ZooModel")
        return loaded
    directory = resolve_model_directory(model)
    loaded = _load_model(directory, ExportedModel.read(directory, load_engine=False))
    if is_preset(model) and loaded.config.columns:
        loaded.tokenizer = load_tokenizer(str(model))
    return loaded


def load_keras_engine(directory: Path, exported: ExportedModel) -> KerasEngine:
    """The engine of a model that has no ONNX graphs. `zoo.load` imports this on demand."""
    return KerasEngine(_load_model(directory, exported), exported.config.input_specs)


def write_network(model: ZooModel, directory: Path) -> None:
    """Write the weights and, for the user's own architecture, its graph of layers."""
    # A model of the same layers has no optimizer state, which would triple the file.
    keras.Model(model.input, model.output).save_weights(directory / WEIGHTS)
    if not is_built_in(model.config.type):
        # A graph that cannot be stored without code is built by its architecture instead.
        with suppress(NotImplementedError, TypeError):
            if "__lambda__" not in (graph := json.dumps(model.get_config())):
                (directory / NETWORK).write_text(graph, "utf-8")


def _load_model(directory: Path, exported: ExportedModel) -> ZooModel:
    model = _build_network(directory, exported)
    with wrap_load_errors(directory):
        if exported.weights_format == 1:
            load_format_1_weights(model, directory / WEIGHTS)
        else:
            keras.Model(model.input, model.output).load_weights(directory / WEIGHTS)
    model.is_trained, model.tokenizer = True, read_tokenizer(directory)
    return model


def _build_network(directory: Path, exported: ExportedModel) -> ZooModel:
    """The saved graph comes first: the function of the same name may have been edited since."""
    if (directory / NETWORK).exists():
        try:
            with wrap_load_errors(directory):
                graph = json.loads((directory / NETWORK).read_bytes())
            serialized = {
                "class_name": "ZooModel",
                "registered_name": "zoo>ZooModel",
                "config": graph,
            }
            model = keras.saving.deserialize_keras_object(serialized, safe_mode=True)
        except (TypeError, ValueError) as error:
            if exported.config.type not in ARCHITECTURES:
                cause = str(error).rpartition("Exception encountered: ")[2].partition(". ")[0]
                raise ZooError(
                    f"{directory} has layers of your own. Define them, or register the type "
                    f"{exported.config.type!r}, before loading it ({cause[:200]})"
                ) from error
        else:
            model.config = restore_option_types(exported.config)
            model.compile()
            return model
    return ZooModel.from_model_config(exported.config)
