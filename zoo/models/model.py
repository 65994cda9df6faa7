"""`ZooModel`: a Keras model that owns its preprocessing and decoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import keras

from zoo.architectures import get_architecture
from zoo.blocks.base import serializable
from zoo.blocks.graph import find_model_inputs
from zoo.blocks.masking import declare_mask_support, ignore_mask_warnings, mask_padding
from zoo.config import ModelConfig
from zoo.corpora import Sentence
from zoo.errors import ZooError
from zoo.features.token_ids import TokenIdFeaturizer
from zoo.inference.predictor import Predictor
from zoo.inference.serialization import ExportedModel
from zoo.models import assets, fine_tuning, inputs
from zoo.models.data_adapter import get_strategy, optimize_step_function
from zoo.models.exporting import Exporter
from zoo.models.fitting import evaluate_sentences, fit_sentences
from zoo.models.losses import mask_targets, resolve_losses
from zoo.models.optimizers import ScheduledAdam
from zoo.models.weights import hash_weight, reseed_dropout, seed_keras, transfer_weights


@dataclass
class _Compilation:
    """What `compile` falls back on, and what it was last given. Keras does not track these."""

    losses: Any
    loss_weights: Any
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass
class _Hashes:
    """Each weight's checksum when it was drawn. Keras would track and walk a plain list."""

    values: list[int | None]


@serializable
class ZooModel(keras.Model):
    """A functional Keras model whose `fit`, `evaluate` and `predict` also take sentences.

    Get one from `zoo.build_model` or `zoo.load_keras`.

    Attributes:
        config: The `ModelConfig`: options, featurizers and tasks.
        is_trained: Whether the weights were fitted or loaded.
        takes_sentences: False for a model that was built without a corpus, and takes ids.
        tokenizer: The tokenizer that split the training text, if that came as raw text.

    >>> corpus = zoo.load_corpus("sample")
    >>> model = zoo.build_model("window", corpus)
    >>> history = model.fit(corpus.train, validation_data=corpus.dev, epochs=2, verbose=0)
    >>> sorted(history.history)
    ['dev_score', 'loss', 'val_loss']
    >>> [sentence] = model.predict([["The", "dog", "barked", "."]])
    >>> len(sentence.upos)
    4
    """

    config: ModelConfig
    train_function: Any
    test_function: Any
    is_trained = False
    takes_sentences = False
    tokenizer: ExportedModel | None = None
    # The columns whose heads `extend_vocabulary` has added, or reset for another tag set.
    untrained_columns: frozenset[str] = frozenset()
    # The layers that `extend_vocabulary` has added, reset or given more outputs.
    new_layers: frozenset[str] = frozenset()

    def __init__(self, inputs: Any, outputs: Any, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(inputs, outputs, name=name, **kwargs)
        self.exporter = Exporter(self)

    @classmethod
    def from_model_config(cls, config: ModelConfig) -> Self:
        """Build and compile the network that `config` describes, with new weights."""
        architecture = get_architecture(config.type)
        config = replace(config, options=architecture.resolve(config.options.to_dict()))
        with ignore_mask_warnings():
            outputs = mask_padding(architecture.build(config, config.options))
        input_tensors = find_model_inputs([output.scores for output in outputs.values()])
        if undeclared := sorted(input_tensors.keys() - config.input_specs.keys()):
            raise ZooError(f"No featurizer declares the inputs {undeclared} in its input_specs")
        takes_ids = isinstance(config.features, TokenIdFeaturizer)

        def unwrap_single(values: dict[str, Any]) -> Any:
            """A model for arrays takes and returns a plain array where there is only one."""
            return next(iter(values.values())) if takes_ids and len(values) == 1 else values

        scores, losses, loss_weights = (
            unwrap_single(dict(zip(outputs, values, strict=True)))
            for values in zip(*outputs.values(), strict=True)
        )
        model = cls(unwrap_single(input_tensors), scores, name=config.type)
        model.config, model.takes_sentences = config, not takes_ids
        model._compilation = _Compilation(losses, loss_weights)
        model._initial_hashes = _Hashes(list(map(hash_weight, model.weights)))
        model.compile(metrics=None if isinstance(scores, dict) else ["sparse_categorical_accuracy"])
        return model

    def compile(self, optimizer: Any = None, loss: Any = None, **arguments: Any) -> None:
        """Keras's `compile`. The optimizer, loss and loss weights default to the model's own."""
        self._compilation.arguments = arguments | {"loss": loss}
        defaults = self._compilation
        if arguments.get("loss_weights") is None:
            arguments["loss_weights"] = defaults.loss_weights
        if self.takes_sentences:
            loss = resolve_losses(loss or {}, defaults.losses)
            # Only weighted metrics can leave out padding and missing labels.
            arguments["weighted_metrics"] = arguments.pop("metrics", None) or arguments.get(
                "weighted_metrics"
            )
            # XLA compiles for each batch shape, which pays only on a backend that requires it.
            arguments.setdefault("jit_compile", keras.backend.backend() == "jax")
        with get_strategy(self).scope():
            optimizer = optimizer or ScheduledAdam.from_options(self.config.options)
            super().compile(optimizer, loss or defaults.losses, **arguments)
            if self.takes_sentences:
                # TensorFlow traces a step twice if it creates variables, as each loss's mean does.
                self._compile_loss.build(self.output, self.output)

    def replace_optimizer(self, optimizer: keras.Optimizer | None) -> None:
        """Compile with `optimizer`, and the other arguments of the last `compile`."""
        self.compile(optimizer, **self._compilation.arguments)

    def fit(self, x: Any = None, y: Any = None, *args: Any, **arguments: Any) -> Any:
        """Keras's `fit`, which also takes labelled sentences as `x` and `validation_data`.

        With sentences, `batch_size` limits the sentences in a batch, `validation_steps=0` skips
        `val_loss`, and the logs gain `dev_score`. There are two more keywords.

        Args:
            x: Sentences, anything else that `zoo.load_corpus` takes as a split, or arrays.
            y: For arrays, the targets. For lists of words, their lists of labels.
            *args: As in Keras.
            **arguments: As in Keras, and also `seed`, which determines the batches, and
                `extra_data`: lists of sentences, of which each epoch trains on the next one too.

        Returns:
            A `keras.callbacks.History`.

        Raises:
            ZooError: If the data lacks the model's columns, or has labels that it does not know.
        """
        arguments = inputs.name_arguments(keras.Model.fit, args, arguments)
        if inputs.is_array_data(self, x):
            self.is_trained = True
            return super().fit(x, y, **arguments)
        return fit_sentences(self, **inputs.prepare_fit_arguments(self, x, y, arguments))

    def evaluate(self, x: Any = None, y: Any = None, *args: Any, **arguments: Any) -> Any:
        """Keras's `evaluate`, which also takes labelled sentences.

        Returns:
            The loss and the metrics, as a list or, with `return_dict=True`, by name. For
            sentences the metric is `score`: accuracy, F1 or LAS in percent, as in `dev_score`.
            With several heads, each one's loss and score is included too.
        """
        arguments = inputs.name_arguments(keras.Model.evaluate, args, arguments)
        if inputs.is_array_data(self, x):
            return super().evaluate(x, y, **arguments)
        return_dict = arguments.pop("return_dict", False)
        inputs.reject_weights(arguments)
        logs, scores = evaluate_sentences(self, inputs.load_sentences(self, x, y), **arguments)
        if return_dict:
            return logs | scores
        has_own_metrics = self._compilation.arguments.get("metrics")
        return list((logs if has_own_metrics else logs | scores).values())

    def predict(self, x: Any, *args: Any, **arguments: Any) -> Any:
        """Keras's `predict` for arrays, and `Predictor.predict` for sentences or lists of words.

        Each call exports the current weights. For many calls, use `create_predictor` once.
        """
        if inputs.is_array_data(self, x):
            return super().predict(x, *args, **arguments)
        x = x if isinstance(x, list | str) else list(x)
        return self.create_predictor(inputs.sample_sentences(x)).predict(x)

    def create_predictor(self, sentences: Sequence[Sentence]) -> Predictor:
        """A predictor with the current weights. Its export is checked on some of `sentences`."""
        return self.exporter.export_model(sentences).create_predictor()

    def extend_vocabulary(self, sentences: Sequence[Sentence]) -> Self:
        """This model or, if the sentences have new words, labels or columns, a larger copy.

        The copy predicts the same, unless the sentences use another tag set for some column.
        """
        replaced_columns = fine_tuning.find_replaced_columns(self, sentences)
        config = fine_tuning.add_tasks(self, sentences)
        config = fine_tuning.clear_labels(config, replaced_columns).extend_vocabulary(sentences)
        added_columns = set(config.columns).difference(self.config.columns)
        if not replaced_columns and _list_sizes(config) == _list_sizes(self.config):
            self.config = config
            return self
        with get_strategy(self).scope():
            model = self.from_model_config(config)
            model.new_layers = transfer_weights(self, model, skipped_layers=replaced_columns)
            model.is_trained, model.tokenizer = self.is_trained, self.tokenizer
            model.untrained_columns = self.untrained_columns | replaced_columns | added_columns
            model._compile_like(self)
        return model

    def reinitialize_weights(self, seed: int) -> None:
        """Redraw dropout's generators and the weights of `list_initial_weights` from `seed`."""
        with seed_keras(seed), get_strategy(self).scope():
            if initial_ids := set(map(id, self.list_initial_weights())):
                new_weights = self.from_model_config(self.config).weights
                hashes = self._initial_hashes.values
                for index, (weight, new) in enumerate(zip(self.weights, new_weights, strict=True)):
                    if id(weight) in initial_ids:
                        weight.assign(new.numpy())
                        hashes[index] = hash_weight(weight)
            reseed_dropout(self)

    def list_initial_weights(self) -> list[keras.Variable]:
        """The trainable weights that are neither trained nor assigned by the user."""
        if self.is_trained:
            return []
        pairs = zip(self.weights, self._initial_hashes.values, strict=True)
        return [
            weight for weight, value in pairs if weight.trainable and hash_weight(weight) == value
        ]

    def load_weights(self, *args: Any, **arguments: Any) -> None:
        super().load_weights(*args, **arguments)
        self.is_trained = True

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        if self.takes_sentences and sample_weight is None:
            y, sample_weight = mask_targets(y)
        return super().compute_metrics(x, y, y_pred, sample_weight)

    def make_train_function(self, force: bool = False) -> None:
        if force or self.train_function is None:
            super().make_train_function(force)
            self.train_function = optimize_step_function(self, self.train_step, self.train_function)

    def make_test_function(self, force: bool = False) -> None:
        if force or self.test_function is None:
            super().make_test_function(force)
            self.test_function = optimize_step_function(self, self.test_step, self.test_function)

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        # Keras would average the replicas' first batches, which differ in shape here.
        if (
            self.takes_sentences
            and iterator is not None
            and get_strategy(self).num_replicas_in_sync > 1
        ):
            batches = next(next(iter(iterator))[2])
            iterator, data_batch = None, get_strategy(self).experimental_local_results(batches)[0]
        super()._maybe_symbolic_build(iterator, data_batch)

    def get_config(self) -> dict[str, Any]:
        """The network and its losses. Vocabularies and vectors are assets."""
        defaults = [self._compilation.losses, self._compilation.loss_weights]
        return super().get_config() | {
            "default_losses": keras.saving.serialize_keras_object(defaults),
            "takes_sentences": self.takes_sentences,
            "is_trained": self.is_trained,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        config = dict(config)
        names = "default_losses", "takes_sentences", "is_trained"
        defaults, takes_sentences, is_trained = map(config.pop, names)
        custom_objects = assets.find_user_layers() | (custom_objects or {})
        with keras.saving.custom_object_scope(custom_objects), ignore_mask_warnings():
            model = super().from_config(config)
            model._compilation = _Compilation(*keras.saving.deserialize_keras_object(defaults))
        for layer in model.layers:
            declare_mask_support(layer)
        model.takes_sentences, model.is_trained = takes_sentences, is_trained
        model._initial_hashes = _Hashes([None] * len(model.weights))
        return model

    def get_compile_config(self) -> dict[str, Any]:
        if not self.compiled:
            return {}
        arguments = self._compilation.arguments | {"optimizer": self.optimizer}
        arguments = keras.saving.serialize_keras_object(arguments)
        return {"arguments": arguments, "is_optimizer_built": self.optimizer.built}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config["arguments"]))
        if config["is_optimizer_built"]:
            self.optimizer.build(self.trainable_variables)

    def save_assets(self, dir_path: str) -> None:
        ExportedModel(self.config, tokenizer=self.tokenizer).write(Path(dir_path))

    def load_assets(self, dir_path: str) -> None:
        self.config = assets.restore_option_types(ExportedModel.read(Path(dir_path)).config)
        self.tokenizer = assets.read_tokenizer(Path(dir_path))

    def _compile_like(self, model: "ZooModel") -> None:
        """Compile as `model` was, with an optimizer that has no state."""
        if not model.compiled:
            return
        arguments = dict(model._compilation.arguments)
        if arguments["loss"] == model._compilation.losses:
            arguments["loss"] = None  # A CRF's loss belongs to its layer.
        optimizer = model.optimizer.from_config(model.optimizer.get_config())
        if getattr(model.optimizer, "is_learning_rate_assigned", False):
            optimizer.learning_rate = float(model.optimizer.learning_rate)
        self.compile(optimizer, **arguments)


def _list_sizes(config: ModelConfig) -> list[Any]:
    """The sizes on which the shapes of the network's weights depend."""
    vocabularies = config.lexical_featurizer.vocabularies.values()
    label_counts = [len(task.labels) for task in config.tasks]
    return [*map(len, vocabularies), *label_counts, *config.input_specs.values()]
