"""A finished run."""

from dataclasses import dataclass
from functools import cached_property

from zoo.inference.output_directory import OutputDirectory
from zoo.inference.predictor import Predictor
from zoo.inference.serialization import REPORT, ExportedModel
from zoo.models.model import ZooModel
from zoo.models.saving import write_network
from zoo.reports.report import Report
from zoo.utils.filesystem import PathLike


@dataclass
class Run:
    """What `zoo.train` returns. `model` has the weights of the best epoch."""

    model: ZooModel
    exported_model: ExportedModel
    report: Report

    def __post_init__(self) -> None:
        self._weights = self.model.get_weights()  # `model` may be trained further before `save`.

    def __repr__(self) -> str:
        return f"<Run of {self.report['type']} on {self.report['corpus']}>"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()

    @cached_property
    def predictor(self) -> Predictor:
        """What `zoo.load` would return for the saved model."""
        return self.exported_model.create_predictor()

    def save(self, out: PathLike, *, overwrite: bool = False) -> None:
        """Write the model directory.

        Args:
            out: A new or empty directory.
            overwrite: Whether to replace a model that is already there.

        Raises:
            ZooError: If `out` is in use or cannot be written.
        """
        with OutputDirectory(out, overwrite).acquire_lock() as output:
            self.write(output)

    def write(self, output: OutputDirectory) -> None:
        """Like `save`, to a directory whose lock the caller holds."""
        current_weights = self.model.get_weights()
        self.model.set_weights(self._weights)
        try:
            with output.write_atomically() as directory:
                self.exported_model.write(directory)
                write_network(self.model, directory)
                self.report.save(directory / REPORT)
        finally:
            self.model.set_weights(current_weights)
