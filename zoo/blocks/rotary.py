"""Rotary position embeddings (Su et al. 2021)."""

import numpy as np
from keras import ops

from zoo.blocks.base import Tensor


def compute_rotary_frequencies(width: int) -> np.ndarray:
    """Radians per word, for each of the `width // 2` pairs of coordinates."""
    return np.geomspace(1.5, 1e-3, width // 2, dtype=np.float32)


def apply_rotary_embedding(vectors: Tensor) -> Tensor:
    """Rotate `(..., words, width)` by position, so that dot products depend on signed distance."""
    positions = ops.arange(ops.shape(vectors)[-2], dtype="float32")
    angles = positions[:, None] * compute_rotary_frequencies(vectors.shape[-1])
    cos, sin = (ops.cast(function(angles), vectors.dtype) for function in (ops.cos, ops.sin))
    x, y = ops.split(vectors, 2, axis=-1)
    return ops.concatenate([x * cos - y * sin, x * sin + y * cos], axis=-1)
