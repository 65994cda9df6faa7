"""From a `ZooModel` to the `ExportedModel` that predicts for it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from zoo.architectures import is_built_in
from zoo.corpora import Sentence
from zoo.export import ExportError, KerasEngine, export_network, reads_padding, verify_export
from zoo.features.base import Arrays
from zoo.inference.serialization import ExportedModel
from zoo.models.dataset import EncodedSentences

if TYPE_CHECKING:
    from zoo.models.model import ZooModel

# An export is checked on a batch chosen from this many sentences.
SAMPLE_SENTENCE_COUNT = 20
_CHECK_BATCH_SIZE = 3


class Exporter:
    """Exports one model's current weights. `error` is the reason for using the Keras engine."""

    def __init__(self, model: "ZooModel") -> None:
        self._model = model
        self._is_verified = False
        self._keras_engine: KerasEngine | None = None
        self.error: ExportError | None = None

    def export_model(self, sentences: Sequence[Sentence], verify: bool = False) -> ExportedModel:
        """The first export, and any with `verify`, is compared with Keras on some `sentences`."""
        model, quantize = self._model, self._model.config.options.quantize
        specs = model.config.input_specs
        batch = self._create_batch(sentences) if verify or not self._is_verified else None
        if batch:
            self._check_padding(batch)
            self._is_verified = True
        if self.error is None:
            try:
                graphs = export_network(model, specs, quantize=quantize)
                if batch:
                    verify_export(model, specs, graphs, batch, quantize=quantize)
                return ExportedModel(model.config, graphs, tokenizer=model.tokenizer)
            except ExportError as error:
                self.error, self._keras_engine = error, KerasEngine(model, specs)
        return ExportedModel(model.config, {}, self._keras_engine, model.tokenizer)

    def check_padding(self, sentences: Sequence[Sentence]) -> None:
        """Turn off `config.allow_padding` if padding would change a word's scores."""
        if not is_built_in(self._model.config.type) and (batch := self._create_batch(sentences)):
            self._check_padding(batch)

    def _check_padding(self, batch: Arrays) -> None:
        config = self._model.config
        is_unknown = config.allow_padding and not is_built_in(config.type)
        if is_unknown and reads_padding(self._model, config.input_specs, batch):
            self._model.config = replace(config, allow_padding=False)

    def _create_batch(self, sentences: Sequence[Sentence]) -> Arrays | None:
        """A few sentences of different lengths. Short ones, as the checks run eagerly."""
        sample = [sentence for sentence in sentences[:SAMPLE_SENTENCE_COUNT] if sentence.tokens]
        if not sample:
            return None
        encoded = EncodedSentences(self._model.config, sample)
        lengths, rows = np.unique(encoded.words.lengths, return_index=True)
        rows = rows[lengths > 2] if lengths[-1] > 2 else rows
        return encoded.create_batch(rows[:_CHECK_BATCH_SIZE][::-1])
