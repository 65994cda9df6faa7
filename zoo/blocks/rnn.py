"""Keras's LSTM and GRU, with cuDNN on a GPU and hand-derived gradients on a CPU.

Keras multiplies by every weight matrix at every step, in the forward and the backward pass. Here
only the recurrence stays in the loop: the input projection and the weights' gradients are one
matrix product each. `benchmarks/recurrent.py` measures the gain.
"""

from contextlib import suppress
from typing import Any

import keras
from keras import ops

from zoo.blocks.backend import has_gpu, run_cudnn, scan
from zoo.blocks.base import Tensor, batch_gather, project, serializable


class _SequenceRNN(keras.layers.RNN):
    """Returns every step's output. Padding may be on either side, and its outputs are zero.

    `weight_dropout` drops recurrent weights, the same ones for a whole batch (Merity et al. 2018).
    """

    def __init__(
        self, units: int, go_backwards: bool = False, weight_dropout: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(units, return_sequences=True, go_backwards=go_backwards, **kwargs)
        self.weight_dropout = weight_dropout
        self.supports_masking = True  # Keras 3.16's own recurrent layers drop the mask.

    def call(
        self,
        sequences: Tensor,
        initial_state: Tensor = None,
        mask: Tensor = None,
        training: bool = False,
    ) -> Tensor:
        if initial_state is not None:
            return super().call(sequences, initial_state, mask, training)
        mask = ops.ones_like(sequences[..., 0]) if mask is None else mask
        mask = ops.cast(mask, sequences.dtype)
        if self.go_backwards:
            sequences, mask = ops.flip(sequences, 1), ops.flip(mask, 1)
        kernel = ops.copy(self.cell.recurrent_kernel)
        if training and self.weight_dropout:
            kernel = keras.random.dropout(
                kernel, self.weight_dropout, seed=self.cell.seed_generator
            )
        if self.use_cudnn and has_gpu():
            with suppress(NotImplementedError):
                return self._run_cudnn(sequences, mask, kernel)
        projected = project(ops.swapaxes(sequences, 0, 1), self.cell.kernel)
        states = self._run_loop(projected, ops.transpose(mask)[..., None], kernel)
        return ops.swapaxes(states, 0, 1)

    def _run_cudnn(self, sequences: Tensor, mask: Tensor, kernel: Tensor) -> Tensor:
        """cuDNN rejects a mask with left padding or an all-padding row, so it is given none.

        Padding is moved to the end of each row instead, where no word's state depends on it.
        """
        length = ops.shape(mask)[1]
        order = ops.argsort(ops.arange(length) + length * ops.cast(mask == 0, "int32"), axis=1)
        states = run_cudnn(self.cell, batch_gather(sequences, order), kernel)
        states = ops.reshape(states, (-1, length, self.cell.units))
        return batch_gather(states, ops.argsort(order, axis=1)) * mask[..., None]

    def get_config(self) -> dict[str, Any]:
        config, keys = super().get_config(), ("name", "trainable", "dtype", "units", "go_backwards")
        return {key: config[key] for key in keys} | {"weight_dropout": self.weight_dropout}


@serializable
class LSTM(_SequenceRNN, keras.layers.LSTM):
    """`keras.layers.LSTM(units, return_sequences=True)`, with the same weights and outputs."""

    def _run_loop(self, projected: Tensor, mask: Tensor, kernel: Tensor) -> Tensor:
        return _run_lstm(projected + self.cell.bias, mask, kernel)


@serializable
class GRU(_SequenceRNN, keras.layers.GRU):
    """`keras.layers.GRU(units, return_sequences=True)`, with the same weights and outputs."""

    def _run_loop(self, projected: Tensor, mask: Tensor, kernel: Tensor) -> Tensor:
        return _run_gru(projected + self.cell.bias[0], mask, kernel, self.cell.bias[1])


@serializable
class Bidirectional(keras.layers.Bidirectional):
    """`keras.layers.Bidirectional` that propagates the mask."""

    def __init__(self, layer: keras.layers.RNN, **kwargs: Any) -> None:
        super().__init__(layer, **kwargs)
        self.supports_masking = True


@ops.custom_gradient
def _run_lstm(projected: Tensor, mask: Tensor, kernel: Tensor) -> Tensor:
    """`(steps, batch, 4 * units)` to `(steps, batch, units)`."""
    zeros = ops.zeros_like(projected[0, :, : kernel.shape[0]])

    def step_forward(previous: Tensor, inputs: Tensor) -> Tensor:
        (state, cell_state, *_), (step, step_mask) = previous, inputs
        parts = ops.split(step + ops.matmul(state, kernel), 4, axis=-1)
        input_gate, forget_gate, output_gate = (ops.sigmoid(parts[index]) for index in (0, 1, 3))
        candidate = ops.tanh(parts[2])
        cell_state = (input_gate * candidate + forget_gate * cell_state) * step_mask
        state = output_gate * ops.tanh(cell_state)
        return state, cell_state, input_gate, forget_gate, candidate, output_gate

    states, cell_states, *gates = scan(step_forward, (zeros,) * 6, (projected, mask))

    def compute_gradients(*args: Tensor, upstream: Tensor = None) -> Tensor:
        transposed = ops.transpose(kernel)
        # The local derivatives need no recurrence, so they are computed for all steps at once.
        input_gate, forget_gate, candidate, output_gate = gates
        gated_candidate = input_gate * candidate
        gate_derivatives = [
            gated_candidate * (1 - input_gate),
            (cell_states - gated_candidate) * (1 - forget_gate),
            input_gate - gated_candidate * candidate,
            states * (1 - output_gate),
        ]
        cell_derivatives = output_gate - states * ops.tanh(cell_states)

        def step_backward(following: Tensor, inputs: Tensor) -> Tensor:
            d_gates, d_cell = following
            d_state, step_mask, gate_derivative, cell_derivative, step_forget_gate = inputs
            d_state += ops.matmul(d_gates, transposed)
            d_cell = (d_cell + d_state * cell_derivative) * step_mask
            d_gates = ops.concatenate([d_cell, d_cell, d_cell, d_state], -1) * gate_derivative
            return d_gates, d_cell * step_forget_gate

        derivatives = ops.concatenate(gate_derivatives, -1), cell_derivatives, forget_gate
        steps = (args[0] if upstream is None else upstream, mask, *derivatives)
        d_gates, _ = scan(step_backward, (ops.zeros_like(projected[0]), zeros), steps, reverse=True)
        return d_gates, None, _compute_kernel_gradient(states, d_gates)

    return states, compute_gradients


@ops.custom_gradient
def _run_gru(projected: Tensor, mask: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """`(steps, batch, 3 * units)` to `(steps, batch, units)`."""
    zeros = ops.zeros_like(projected[0, :, : kernel.shape[0]])

    def step_forward(previous: Tensor, inputs: Tensor) -> Tensor:
        (state, *_), (step, step_mask) = previous, inputs
        input_update, input_reset, input_candidate = ops.split(step, 3, axis=-1)
        recurrent_update, recurrent_reset, recurrent_candidate = ops.split(
            ops.matmul(state, kernel) + bias, 3, axis=-1
        )
        update_gate = ops.sigmoid(input_update + recurrent_update)
        reset_gate = ops.sigmoid(input_reset + recurrent_reset)
        reset_candidate = reset_gate * recurrent_candidate
        candidate = ops.tanh(input_candidate + reset_candidate)
        gated_difference = update_gate * (state - candidate)
        state = (candidate + gated_difference) * step_mask
        return state, update_gate, reset_gate, candidate, reset_candidate, gated_difference

    states, *activations = scan(step_forward, (zeros,) * 6, (projected, mask))

    def compute_gradients(*args: Tensor, upstream: Tensor = None) -> Tensor:
        transposed = ops.transpose(kernel)

        def step_backward(following: Tensor, inputs: Tensor) -> Tensor:
            _, d_recurrent, d_carried = following
            d_state, step_mask, update_gate, reset_gate, *terms = inputs
            candidate, reset_candidate, gated_difference = terms
            d_state = (d_state + d_carried + ops.matmul(d_recurrent, transposed)) * step_mask
            d_updated = d_state * (1 - update_gate)
            d_candidate = d_updated * (1 - candidate * candidate)
            d_gates = d_updated * gated_difference, d_candidate * reset_candidate * (1 - reset_gate)
            d_step = ops.concatenate([*d_gates, d_candidate], -1)
            d_recurrent = ops.concatenate([*d_gates, d_candidate * reset_gate], -1)
            return d_step, d_recurrent, d_state * update_gate

        gate_zeros = ops.zeros_like(projected[0])
        steps = (args[0] if upstream is None else upstream, mask, *activations)
        d_steps, d_recurrent, _ = scan(
            step_backward, (gate_zeros, gate_zeros, zeros), steps, reverse=True
        )
        d_kernel = _compute_kernel_gradient(states, d_recurrent)
        return d_steps, None, d_kernel, ops.sum(d_recurrent, axis=(0, 1))

    return states, compute_gradients


def _compute_kernel_gradient(states: Tensor, d_gates: Tensor) -> Tensor:
    """Each step's gates read the previous state, and the first step's read zeros."""
    previous = ops.reshape(states[:-1], (-1, states.shape[-1]))
    return ops.matmul(ops.transpose(previous), ops.reshape(d_gates[1:], (-1, d_gates.shape[-1])))
