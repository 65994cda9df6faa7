"""Locates a corpus or vector file: in `ZOO_DATA`, in the cache, or on the network."""

import logging
import os
import re
import time
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from zoo.errors import ZooError
from zoo.utils.filesystem import get_cache_directory, write_atomically

if TYPE_CHECKING:
    from rich.progress import Progress

logger = logging.getLogger("zoo")

RETRY_DELAYS_SECONDS = (0.5, 2, 5)
TIMEOUT_SECONDS = 30
_TRANSIENT_STATUS_CODES = {408, 429, 500, 502, 503, 504}
_HTML_START = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml.*?>\s*|<!--.*?-->\s*)*<(!doctype\s+html|html|head|body)\b",
    re.IGNORECASE | re.DOTALL,
)


def fetch_file(directory: str, filename: str, url: str | None, checksum: str | None) -> Path:
    """Return the path of `directory/filename`, downloading the file if this machine lacks it.

    Args:
        directory: The subdirectory of `ZOO_DATA` and of the cache.
        filename: The file's name in that subdirectory.
        url: Its address, or `None` if the user must supply the file.
        checksum: `"sha256:..."` or `"md5:..."`. Only a download is verified against it.

    Raises:
        ZooError: If the file is absent and cannot be downloaded. Nothing is cached then.
    """
    cached_path = get_cache_directory() / directory / filename
    locations = [cached_path.parent]
    if data_directory := os.environ.get("ZOO_DATA"):
        locations.insert(0, Path(data_directory).expanduser() / directory)
        if (locations[0] / filename).is_file():
            return locations[0] / filename
    if cached_path.is_file() and not (url and _describe_invalid_content(cached_path)):
        return cached_path

    remedy = f"Put {filename} in {' or '.join(map(str, locations))}"
    if url is None:
        raise ZooError(f"{directory} has no download, so you supply its files. {remedy}")
    try:
        with write_atomically(cached_path) as path:
            _download_with_retries(url, path)
            _verify_download(path, checksum)
    except OSError as error:  # The exceptions of `requests` are subclasses of it.
        raise ZooError(f"Cannot download {url} ({_describe_error(error)}). {remedy}") from None
    return cached_path


def _download_with_retries(url: str, path: Path) -> None:
    logger.info("Downloading %s", url)
    for delay in RETRY_DELAYS_SECONDS:
        try:
            return _download_file(url, path)
        except OSError as error:
            if not _is_transient(error):
                raise
            logger.info("%s; retrying in %g s", _describe_error(error), delay)
            time.sleep(delay)
    _download_file(url, path)


def _download_file(url: str, path: Path) -> None:
    import pooch
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        downloader = pooch.HTTPDownloader(
            progressbar=_ProgressBar(progress), chunk_size=1 << 16, timeout=TIMEOUT_SECONDS
        )
        downloader(url, str(path), None)


def _verify_download(path: Path, checksum: str | None) -> None:
    import pooch

    if cause := _describe_invalid_content(path):
        raise OSError(None, cause)
    if checksum:
        algorithm, _, expected = checksum.partition(":")
        if pooch.file_hash(str(path), algorithm) != expected.lower():
            raise OSError(None, f"its {algorithm} checksum is not {expected}")


def _describe_invalid_content(path: Path) -> str | None:
    """Detect an error or login page that a server or proxy sent with status 200."""
    with path.open("rb") as file:
        head = file.read(256)
    if not head:
        return "the response is empty"
    if _HTML_START.match(head):
        return "the response is an HTML page"
    if path.suffix == ".zip" and not zipfile.is_zipfile(path):
        return "the response is not a complete zip archive"
    if path.suffix == ".gz" and not head.startswith(b"\x1f\x8b"):
        return "the response is not a gzip file"
    return None


def _is_transient(error: OSError) -> bool:
    from requests import exceptions

    if (response := getattr(error, "response", None)) is not None:
        return response.status_code in _TRANSIENT_STATUS_CODES
    return isinstance(
        error, exceptions.ConnectionError | exceptions.Timeout | exceptions.ChunkedEncodingError
    )


def _describe_error(error: OSError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code}"
    return error.strerror if isinstance(error.strerror, str) else type(error).__name__


class _ProgressBar:
    """Adapts a Rich progress bar to the interface that Pooch calls."""

    total = 0

    def __init__(self, progress: "Progress") -> None:
        self._progress = progress
        self._task = progress.add_task("", total=None)

    def update(self, byte_count: int) -> None:
        self._progress.update(self._task, advance=byte_count, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.refresh()
