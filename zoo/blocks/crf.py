"""A linear-chain conditional random field (Lafferty et al. 2001), as a Keras 3 layer."""

from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

import keras
from keras import ops

from zoo.blocks.backend import divide_among_replicas, get_mask, scan
from zoo.blocks.base import MASKED_SCORE, Shape, Tensor, project, serializable

# Keras deserializes a model's layers and then its loss, but gives the loss no access to them.
# So `CRFLoss.from_config` looks up the most recently created layer of its name here.
_CRF_LAYERS_BY_NAME: WeakValueDictionary[str, "CRF"] = WeakValueDictionary()


@serializable
class CRF(keras.Layer):
    """Maps `(batch, words, width)` to emission scores, and holds the transition scores.

    Train with `CRFLoss`, and decode the model's output with `viterbi` or `marginals`. Padding may
    be on either side. A masked word inside a row splits it into independent chains.

    Args:
        n_tags: The number of tags.

    >>> word_ids, tag_ids = ops.array([[4, 7, 2], [5, 3, 0]]), ops.array([[1, 0, 2], [2, 1, 0]])
    >>> crf = CRF(n_tags=9)
    >>> model = keras.Sequential([keras.layers.Embedding(1000, 32, mask_zero=True), crf])
    >>> model.compile("adam", CRFLoss(crf))
    >>> history = model.fit(word_ids, tag_ids, verbose=0)
    >>> tuple(crf.viterbi(model(word_ids), word_ids > 0).shape)
    (2, 3)
    """

    def __init__(self, n_tags: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        _CRF_LAYERS_BY_NAME[self.name] = self
        self.n_tags = n_tags
        self.transitions = self.add_weight((n_tags, n_tags), "zeros", name="transitions")
        self.start = self.add_weight((n_tags,), "zeros", name="start")
        self.end = self.add_weight((n_tags,), "zeros", name="end")

    def build(self, shape: Shape) -> None:
        self.kernel = self.add_weight((shape[-1], self.n_tags), name="kernel")
        self.bias = self.add_weight((self.n_tags,), "zeros", name="bias")

    def call(self, inputs: Tensor) -> Tensor:
        return project(inputs, self.kernel) + self.bias

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], self.n_tags)

    def log_likelihood(self, scores: Tensor, tags: Tensor, mask: Tensor = None) -> Tensor:
        """The log probability of each sentence's tags.

        Args:
            scores: The layer's output, `(batch, words, n_tags)`.
            tags: `(batch, words)`. The probability is marginalized over words whose tag is -1.
            mask: `(batch, words)`, false for padding.

        Returns:
            `(batch,)`.
        """
        scores, mask = self._add_boundary_scores(scores, mask)
        tags = ops.cast(tags, "int32")[..., None]
        is_allowed = ops.logical_or(tags < 0, tags == ops.arange(self.n_tags, dtype="int32"))
        # One forward pass sums over the paths that agree with `tags`, and over all paths.
        lattices = ops.concatenate([ops.where(is_allowed, scores, MASKED_SCORE), scores])
        forward = _compute_forward_scores(lattices, ops.tile(mask, (2, 1)), self.transitions)
        consistent, total = ops.split(ops.logsumexp(forward, -1), 2)
        is_last = ops.logical_and(mask, ops.logical_not(_shift_mask(mask, -1)))
        return ops.sum(ops.where(is_last, consistent - total, 0.0), 1)

    def marginals(self, scores: Tensor, mask: Tensor = None) -> Tensor:
        """The probability of each tag at each word.

        Args:
            scores: The layer's output, `(batch, words, n_tags)`.
            mask: `(batch, words)`, false for padding.

        Returns:
            `(batch, words, n_tags)`, with 0 for padding.
        """
        scores, mask = self._add_boundary_scores(scores, mask)
        forward = _compute_forward_scores(scores, mask, self.transitions)
        backward = _compute_forward_scores(
            ops.flip(scores, 1), ops.flip(mask, 1), ops.transpose(self.transitions)
        )
        probabilities = ops.softmax(forward + ops.flip(backward, 1) - scores)
        return ops.where(mask[..., None], probabilities, 0.0)

    def viterbi(self, scores: Tensor, mask: Tensor = None) -> Tensor:
        """The most probable tag sequence of each sentence.

        Args:
            scores: The layer's output, `(batch, words, n_tags)`.
            mask: `(batch, words)`, false for padding.

        Returns:
            `(batch, words)`, with 0 for padding.
        """
        scores, mask = self._add_boundary_scores(scores, mask)
        best_scores = _scan_chain(
            scores, mask, lambda previous: ops.max(previous[..., None] + self.transitions, 1)
        )

        def trace_back(next_tags: Tensor, inputs: Tensor) -> Tensor:
            path_scores, has_next = inputs
            transitions = ops.take(ops.transpose(self.transitions), next_tags, axis=0)
            return ops.cast(ops.argmax(path_scores + transitions * has_next[:, None], -1), "int32")

        has_next = ops.cast(ops.logical_and(mask, _shift_mask(mask, -1)), scores.dtype)
        steps = ops.swapaxes(best_scores, 0, 1), ops.transpose(has_next)
        tags = scan(trace_back, ops.zeros_like(mask[:, 0], "int32"), steps, reverse=True)
        return ops.where(mask, ops.transpose(tags), 0)

    def _add_boundary_scores(self, scores: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Add `start` and `end` to the scores of each sentence's first and last word."""
        scores = ops.convert_to_tensor(scores, self.compute_dtype)
        mask = ops.cast(ops.ones_like(scores[..., 0]) if mask is None else mask, "bool")
        for offset, weights in ((1, self.start), (-1, self.end)):
            is_boundary = ops.logical_and(mask, ops.logical_not(_shift_mask(mask, offset)))
            scores += ops.cast(is_boundary[..., None], scores.dtype) * weights
        return scores, mask


@serializable
class CRFLoss(keras.losses.Loss):
    """A `CRF`'s negative log-likelihood, divided by the number of labelled words in the batch.

    A tag of -1 is a missing label, and the likelihood is marginalized over it. If the scores have
    no mask, runs of -1 at the start and the end of a row are padding.

    Args:
        crf: The layer whose output is scored.
        has_context: Whether such runs are outside the sentence even where they are not masked, as
            the words of neighbouring sentences are.

    >>> crf = CRF(n_tags=2)
    >>> round(float(CRFLoss(crf)(ops.array([[0, -1, 1]]), ops.zeros((1, 3, 2)))), 3)
    0.693
    """

    def __init__(
        self, crf: CRF, name: str = "crf_loss", *, has_context: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(name=name, **kwargs)
        # Not the layer itself, or Keras would save its weights as the loss's.
        self._log_likelihood, self._crf_name = crf.log_likelihood, crf.name
        self.has_context = has_context

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> Tensor:
        # Not `call`: Keras removes the mask before that, to apply it to per-word losses.
        padding_mask = get_mask(y_pred)
        is_labelled = ops.greater_equal(y_true, 0)
        if padding_mask is not None:
            is_labelled = ops.logical_and(is_labelled, padding_mask)
        labelled_so_far = ops.cumsum(ops.cast(is_labelled, "int32"), axis=1)
        label_counts = labelled_so_far[:, -1:]
        mask = padding_mask
        if padding_mask is None or self.has_context:
            is_interior = ops.logical_and(labelled_so_far > 0, labelled_so_far < label_counts)
            mask = ops.logical_or(is_labelled, is_interior)
            mask = mask if padding_mask is None else ops.logical_and(mask, padding_mask)
        losses = -self._log_likelihood(y_pred, y_true, mask)
        if sample_weight is not None:
            if len(sample_weight.shape) != 1:
                raise ValueError(
                    "A CRF scores whole sentences, so sample_weight must have shape (batch,). "
                    f"Received: sample_weight.shape={tuple(sample_weight.shape)}"
                )
            losses *= ops.cast(sample_weight, losses.dtype)
        label_count = ops.cast(ops.maximum(ops.sum(label_counts), 1), losses.dtype)
        return divide_among_replicas(ops.sum(losses) / label_count)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "crf": self._crf_name, "has_context": self.has_context}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "CRFLoss":
        return cls(**config | {"crf": _CRF_LAYERS_BY_NAME[config["crf"]]})


def _shift_mask(mask: Tensor, offset: int) -> Tensor:
    """The mask of each word's predecessor (`offset` 1) or successor (-1)."""
    padded = ops.pad(mask, ((0, 0), (1, 1)))
    return padded[:, :-2] if offset == 1 else padded[:, 2:]


def _compute_forward_scores(scores: Tensor, mask: Tensor, transitions: Tensor) -> Tensor:
    """The forward algorithm: the log-sum-exp of the scores of the paths that end in each tag."""
    factors = ops.exp(transitions)

    def apply_transitions(previous: Tensor) -> Tensor:
        maximum = ops.stop_gradient(ops.max(previous, -1, keepdims=True))
        return maximum + ops.log(ops.matmul(ops.exp(previous - maximum), factors) + 1e-30)

    return _scan_chain(scores, mask, apply_transitions)


def _scan_chain(
    scores: Tensor, mask: Tensor, apply_transitions: Callable[[Tensor], Tensor]
) -> Tensor:
    """Each word's scores plus `apply_transitions` of the previous result, which padding repeats."""

    def step(previous: Tensor, inputs: Tensor) -> Tensor:
        emissions, is_word, has_previous = inputs
        return ops.where(is_word, emissions + apply_transitions(previous) * has_previous, previous)

    has_previous = ops.cast(_shift_mask(mask, 1), scores.dtype)
    steps = [
        ops.swapaxes(part, 0, 1) for part in (scores, mask[..., None], has_previous[..., None])
    ]
    return ops.swapaxes(scan(step, ops.zeros_like(scores[:, 0]), steps), 0, 1)
