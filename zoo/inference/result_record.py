"""The hidden file beside each result of `zoo annotate --out`, which says what produced it."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from zoo.utils.filesystem import write_atomically

RECORD_SUFFIX = ".zoo"


@dataclass(frozen=True)
class ResultRecord:
    """The origin of one result file.

    Attributes:
        input_path: The resolved path of the file that was annotated.
        input_hash: The hash of its contents.
        fingerprint: The hash of its contents, the model and the options.
        result_hash: The hash of the result as it was written.
        previous_result_hash: The hash of the result that it replaced. The record is written
            first, so that result is still there if the process was killed in between.
    """

    input_path: Path
    input_hash: str
    fingerprint: str
    result_hash: str
    previous_result_hash: str | None

    @classmethod
    def read(cls, result_path: Path) -> "ResultRecord | None":
        """Return the record of `result_path`, or `None` if it has no valid one."""
        try:
            fields = json.loads(_get_record_path(result_path).read_bytes())
            input_path = (result_path.parent / fields["input_path"]).resolve()
            return cls(**fields | {"input_path": input_path})
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, result_path: Path) -> None:
        """Save the record beside `result_path`."""
        input_path = str(self.input_path)
        # A relative path stays valid when the project moves. Windows has none between drives.
        with suppress(ValueError):
            input_path = os.path.relpath(input_path, result_path.parent.resolve())
        with write_atomically(_get_record_path(result_path)) as path:
            path.write_text(json.dumps(vars(self) | {"input_path": input_path}), "utf-8")


def _get_record_path(result_path: Path) -> Path:
    return result_path.parent / f".{result_path.name}{RECORD_SUFFIX}"
