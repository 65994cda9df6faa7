"""The record of a training run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import msgspec

from zoo.errors import ZooError
from zoo.utils.filesystem import PathLike, write_atomically

REPORT_VERSION = 1
# In the label of a point of a learning curve, it precedes the number of training sentences.
TRAIN_SIZE_SEPARATOR = "+train="


class _Header(msgspec.Struct):
    format: int


class Report(dict[str, Any]):
    """The contents of `report.json`: settings, curves and scores, and no text of the corpus.

    >>> zoo.Report(format=1, type="gru").save("report.json")
    >>> zoo.Report.load("report.json")["type"]
    'gru'
    """

    def __repr__(self) -> str:
        from zoo.display.reports import summarize_report

        return f"<Report of {summarize_report(self)}>"

    def _repr_html_(self) -> str:
        from zoo.display.reports import draw_report

        return draw_report(self)

    def save(self, path: PathLike) -> None:
        """Write the report to `path` as JSON, atomically."""
        with write_atomically(Path(path).expanduser()) as temporary_path:
            temporary_path.write_text(json.dumps(self, separators=(",", ":")) + "\n", "utf-8")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a full or compact report.

        Args:
            path: The JSON file.

        Returns:
            The report.

        Raises:
            ZooError: The file is unreadable, is not a report, or has a newer format.
        """
        try:
            # Unlike msgspec's decoder, `json` accepts the NaN that a diverged loss is saved as.
            contents = json.loads(Path(path).expanduser().read_bytes())
            version = msgspec.convert(contents, _Header).format
        except OSError as error:
            raise ZooError(f"Cannot read {path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            raise ZooError(f"{path} is damaged or is not a zoo report: {error}") from error
        if version > REPORT_VERSION:
            raise ZooError(f"{path} is in a newer report format. Upgrade zoo to open it")
        return cls(contents)


def get_device(report: Mapping[str, Any]) -> str:
    """Return the device that trained the run: `cpu` or `gpu`. It is `cpu` if none is recorded."""
    return str(report.get("device", "cpu"))


def get_backend(report: Mapping[str, Any]) -> str:
    """Return the Keras backend that trained the run. It is `tensorflow` if none is recorded."""
    return str(report.get("backend", "tensorflow"))
