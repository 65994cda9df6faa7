"""The state of a run, and the checkpoint file that keeps it."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import h5py
import keras
import numpy as np

from zoo.errors import ZooError
from zoo.inference.serialization import FORMAT_VERSION, wrap_load_errors
from zoo.reports.run_spec import RunSpec, read_checkpoint_spec
from zoo.utils.filesystem import write_atomically


@dataclass
class TrainingState:
    """`curves` has a loss, a dev score and the elapsed seconds for each finished epoch.

    With several heads, it also has each one's dev score, such as `dev_upos`. `variables` are the
    values to resume from: weights, dropout's generators, and the optimizer's state.
    """

    curves: dict[str, list[float]] = field(
        default_factory=lambda: {"loss": [], "dev": [], "seconds": []}
    )
    best_weights: list[np.ndarray] = field(default_factory=list)
    variables: list[np.ndarray] = field(default_factory=list)
    format: int = FORMAT_VERSION

    @property
    def epoch_count(self) -> int:
        return len(self.curves["dev"])

    @property
    def best_epoch(self) -> int:
        """Counted from 1. Of equal scores, the latest: it has trained the most."""
        return self.epoch_count - int(np.argmax(self.curves["dev"][::-1]))

    @property
    def seconds(self) -> float:
        return self.curves["seconds"][-1] if self.epoch_count else 0.0

    def should_stop_early(self, patience: int) -> bool:
        return self.epoch_count > 0 and self.epoch_count - self.best_epoch >= patience


def list_variables(model: keras.Model) -> list[keras.Variable]:
    return [*model.variables, *model.optimizer.variables]


def write_checkpoint(path: Path, spec: RunSpec, state: TrainingState) -> None:
    run = {"format": FORMAT_VERSION, "settings": spec.to_dict(), "curves": state.curves}
    try:
        with (
            write_atomically(path) as temporary_path,
            temporary_path.open("w+b") as stream,
            h5py.File(stream, "w") as file,
        ):
            file["run"] = json.dumps(run)
            for group, arrays in {"state": state.variables, "best": state.best_weights}.items():
                for index, array in enumerate(arrays):
                    file[f"{group}/{index}"] = array
    except OSError as error:
        raise ZooError(f"Cannot save to {path}: {error.strerror or error}") from error


def read_checkpoint(path: Path, spec: RunSpec) -> TrainingState:
    """Raises `ZooError` if the checkpoint is damaged, or is that of a run other than `spec`."""
    with wrap_load_errors(path), h5py.File(path, "r") as file:
        run = json.loads(file["run"][()])
        best_weights, variables = (
            [file[f"{group}/{index}"][()] for index in range(len(file[group]))]
            for group in ("best", "state")
        )
    state = TrainingState(run["curves"], best_weights, variables, run.get("format", 1))
    saved_spec = read_checkpoint_spec(path)
    if state.format == 1 and spec.starting_weights and saved_spec.starting_weights:
        # Format 1 hashed them together with the random rows of new words.
        spec = replace(spec, starting_weights=saved_spec.starting_weights)
    if differences := spec.list_differences(saved_spec):
        raise ZooError(f"{path} is from a run with other {', '.join(differences)}")
    return state
