"""Downloads, from a server on the loopback interface."""

import hashlib
import io
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from zoo.datasets.catalog import CORPORA
from zoo.datasets.loading import load_corpus
from zoo.errors import ZooError
from zoo.utils import download
from zoo.utils.download import fetch_file

archive = io.BytesIO()
with zipfile.ZipFile(archive, "w") as members:
    members.writestr("conll2000/train.txt", "Dogs NNS B-NP\n\n" * 10)
    members.writestr("conll2000/test.txt", "Cats NNS B-NP\n")
BODY = archive.getvalue()
DIGEST = hashlib.sha256(BODY).hexdigest()
ERROR_BODIES = {
    "html": b"\n<!DOCTYPE html>\n<title>Sign in</title>",
    "json": b'{"error": "quota exceeded"}',
    "empty": b"",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        behavior, _, suffix = self.path[1:].partition("/")
        if suffix == "twice" and len(self.server.requests) > 2:
            behavior = "success"
        if behavior == "concurrent":
            self.server.barrier.wait(60)
        if behavior == "disconnect":
            return
        body = ERROR_BODIES.get(behavior, BODY)
        self.send_response(int(behavior) if behavior.isdigit() else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:50] if behavior == "truncated" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ZOO_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_DELAYS_SECONDS", (0, 0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests = []
        server.barrier = threading.Barrier(2)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def list_files(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


@pytest.mark.parametrize("algorithm", ["sha256", "md5"])
def test_a_file_is_downloaded_once(server, algorithm, tmp_path):
    checksum = f"{algorithm}:{hashlib.new(algorithm, BODY).hexdigest()}"
    for _ in range(2):
        assert fetch_file("set", "a.zip", f"{server.url}/a", checksum).read_bytes() == BODY
    assert server.requests == ["/a"]
    assert list_files(tmp_path) == [tmp_path / "cache/set/a.zip"]


def test_zoo_data_takes_precedence(server, tmp_path):
    (tmp_path / "data/set").mkdir(parents=True)
    (tmp_path / "data/set/a.zip").write_text("mine")
    assert fetch_file("set", "a.zip", f"{server.url}/a", None).read_text() == "mine"
    assert server.requests == []


@pytest.mark.parametrize(
    ("path", "checksum", "cause"),
    [
        ("/truncated", None, "Error"),
        ("/disconnect", None, "ConnectionError"),
        ("/404", None, "HTTP 404"),
        ("/503", None, "HTTP 503"),
        ("/html", None, "HTML page"),
        ("/json", None, "not a complete zip"),
        ("/empty", None, "empty"),
        ("/a", "sha256:00", "checksum"),
    ],
)
def test_a_failure_caches_nothing_and_names_the_remedy(server, path, checksum, cause, tmp_path):
    with pytest.raises(ZooError, match=rf"{cause}.*Put a\.zip in .*data/set or .*cache/set"):
        fetch_file("set", "a.zip", server.url + path, checksum)
    assert list_files(tmp_path) == []


@pytest.mark.parametrize("failure", ["503", "429", "truncated", "disconnect"])
def test_a_transient_failure_is_retried(server, failure):
    assert fetch_file("set", "a.zip", f"{server.url}/{failure}/twice", None).read_bytes() == BODY
    assert len(server.requests) == 3


def test_a_permanent_failure_is_not_retried(server):
    with pytest.raises(ZooError, match="HTTP 404"):
        fetch_file("set", "a.zip", f"{server.url}/404", None)
    assert len(server.requests) == 1


def test_a_cached_error_page_is_downloaded_again(server, tmp_path):
    (tmp_path / "cache/set").mkdir(parents=True)
    (tmp_path / "cache/set/a.vec").write_bytes(ERROR_BODIES["html"])
    assert fetch_file("set", "a.vec", f"{server.url}/a", None).read_bytes() == BODY


def test_concurrent_processes_create_one_cache_entry(server, tmp_path):
    code = "from zoo.utils.download import fetch_file\n"
    code += f"fetch_file('set', 'a', '{server.url}/concurrent', None)"
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert [path.read_bytes() for path in list_files(tmp_path)] == [BODY]


def test_a_named_corpus_is_read_from_its_archive(server, monkeypatch):
    monkeypatch.setitem(CORPORA, "conll2000", replace(CORPORA["conll2000"], url=server.url))
    monkeypatch.setitem(CORPORA["conll2000"].checksums, "conll2000.zip", DIGEST)
    assert load_corpus("conll2000").test[0].chunks == ["B-NP"]
    assert server.requests == ["/conll2000.zip"]


def test_a_corpus_without_a_url_names_its_directory(server):
    with pytest.raises(ZooError, match=r"Put eng\.train in .*data/conll2003"):
        load_corpus("conll2003")
