"""From a model's inputs to a vector for each word of each sentence."""

import keras
from keras import layers, ops

from zoo.blocks import backbone  # noqa: F401
from zoo.blocks.base import Shape, Tensor, serializable
from zoo.blocks.characters import Affixes, AffixLSTM, CharCNN, CharLSTM
from zoo.blocks.encoders import dropout, join
from zoo.blocks.features import embed_features
from zoo.config import ModelConfig
from zoo.features.base import Level
from zoo.features.lexical import AFFIX_COUNT, LexicalFeaturizer
from zoo.features.token_ids import TokenIdFeaturizer
from zoo.options import Options

_SHAPE_WIDTH = 16
_CHARACTER_ENCODERS = {"cnn": CharCNN, "lstm": CharLSTM, "affix-lstm": AffixLSTM}


def embed(config: ModelConfig, options: Options) -> Tensor:
    """Create the inputs of the config's featurizers, and embed them.

    The input `words` holds ids, with 0 for padding. For a model built on a corpus they index the
    batch's word types, so whatever depends on a word alone is computed once for each type.

    Args:
        config: The model's config.
        options: The architecture's options.

    Returns:
        `(batch, words, width)`, with a padding mask.

    >>> @zoo.register("linear")
    ... def linear(config, options):
    ...     return zoo.blocks.tag(embed(config, options), config, options)
    """
    words = keras.Input((None,), dtype="int32", name="words")
    token_parts = []
    if isinstance(config.features, TokenIdFeaturizer):
        parts = _embed_token_ids(words, config.features, options)
        token_parts.append(MaskPadding(name="embedded")([_combine_parts(parts, options), words]))
    else:
        parts = _embed_word_types(config.lexical_featurizer, options)
        if parts := parts + _embed_additional_features(config, options, {Level.WORD_TYPE}):
            token_parts.append(
                GatherWords(name="embedded")([_combine_parts(parts, options), words])
            )
    additional = _embed_additional_features(config, options, {Level.TOKEN, Level.SUBWORD})
    if not token_parts:
        return dropout(MaskPadding(name="embedded")([join(additional), words]), options.dropout)
    return dropout(join(token_parts + additional), options.dropout)


def _embed_additional_features(
    config: ModelConfig, options: Options, levels: set[Level]
) -> list[Tensor]:
    """A tensor for each featurizer after the first that has inputs at one of `levels`."""
    parts = []
    for featurizer in config.featurizers[1:]:
        inputs = {
            spec.name: keras.Input(batch_shape=spec.batch_shape, dtype=spec.dtype, name=spec.name)
            for spec in featurizer.input_specs
            if spec.level in levels
        }
        if inputs:
            parts.append(embed_features(featurizer, inputs, options))
    return parts


def _embed_word_types(features: LexicalFeaturizer, options: Options) -> list[Tensor]:
    parts = []
    if features.table is not None:
        parts.append(keras.Input((features.table.width,), name="vectors"))
    for name, vocabulary in features.vocabularies.items():
        shape = {"affixes": (AFFIX_COUNT,), "chars": (None,)}.get(name, ())
        ids = keras.Input(shape, dtype="int32", name=name)
        parts.append(_create_encoder(name, len(vocabulary), options)(ids))
    return parts


def _embed_token_ids(words: Tensor, sizes: TokenIdFeaturizer, options: Options) -> list[Tensor]:
    if (matrix := sizes.matrix) is None:
        parts = [_create_encoder("word_ids", sizes.n_words, options)(words)]
    else:
        frozen = layers.Embedding(*matrix.shape, weights=matrix, trainable=False, name="vectors")
        parts = [frozen(words)]
    if sizes.n_chars:
        chars = keras.Input((None, None), dtype="int32", name="chars")
        parts.append(_create_encoder("chars", sizes.n_chars, options)(chars))
    return parts


def _create_encoder(name: str, vocabulary_size: int, options: Options) -> keras.Layer:
    if name == "word_ids":
        return layers.Embedding(vocabulary_size, options.word_width or 100, name="word_embedding")
    if name == "shapes":
        return layers.Embedding(
            vocabulary_size, _SHAPE_WIDTH, "random_normal", name="shape_embedding"
        )
    if name == "affixes":
        return Affixes(vocabulary_size, options.char_width, name="affix_embedding")
    layer_type = _CHARACTER_ENCODERS.get(options.spelling, CharCNN)
    return layer_type(vocabulary_size, options.char_width, options.char_units)


def _combine_parts(parts: list[Tensor], options: Options) -> Tensor:
    combined = join(parts)
    if options.width and len(parts) > 1:
        combined = dropout(combined, options.input_dropout)
        combined = layers.LayerNormalization()(
            layers.Dense(options.width, name="projection")(combined)
        )
    for _ in range(options.embedding_layers):
        combined = layers.Dense(combined.shape[-1], "tanh")(combined)
    return combined


@serializable
class MaskPadding(keras.Layer):
    """Maps `[vectors, ids]` to the vectors, masked where the id is 0."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        return inputs[0]

    def compute_mask(self, inputs: list[Tensor], mask: Tensor = None) -> Tensor:
        return ops.not_equal(inputs[1], 0)

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[1], shapes[0][-1])


@serializable
class GatherWords(MaskPadding):
    """Maps `[a vector for each word type, ids]` to a vector for each token."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        return ops.take(inputs[0], inputs[1], axis=0)
