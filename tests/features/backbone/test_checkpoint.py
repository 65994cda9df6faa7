import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tests.backbone_fixtures import write_checkpoint
from zoo import ZooError
from zoo.features.backbone import BackboneFeaturizer
from zoo.features.backbone.checkpoint import Checkpoint
from zoo.features.backbone.source import resolve_backbone

LOAD_SCRIPT = """
import sys, zoo
from zoo.features.backbone import BackboneFeaturizer
try:
    BackboneFeaturizer.from_pretrained("example/backbone")
except zoo.ZooError as error:
    sys.exit(str(error))
"""


def assert_one_line_error(name, message):
    with pytest.raises(ZooError, match=message) as error:
        BackboneFeaturizer.from_pretrained(name)
    assert "\n" not in str(error.value)


def get_download_error(port, directory):
    """The standard error of a process whose Hub is the test's own `port`."""
    variables = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(directory)}
    environment = os.environ | variables | {"HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
    command = [sys.executable, "-c", LOAD_SCRIPT]
    [line] = subprocess.run(
        command, env=environment, capture_output=True, text=True
    ).stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model_type": "gpt2"}, "unsupported model_type 'gpt2'. Supported: bert, distilbert"),
        ({"position_embedding_type": "relative_key"}, "position_embedding_type='relative_key'"),
        ({"hidden_act": "swish"}, "hidden_act='swish'"),
        ({"num_hidden_layers": 5}, "lacks 'encoder.layer.4"),
        ({"hidden_size": 32}, "does not match"),
        ({"num_attention_heads": 3}, "does not match"),
    ],
)
def test_unsupported_config_is_rejected(tmp_path, overrides, message):
    assert_one_line_error(write_checkpoint(tmp_path, **overrides), message)


@pytest.mark.parametrize("file_name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_truncated_or_missing_file_is_named(tmp_path, file_name):
    os.truncate(write_checkpoint(tmp_path) / file_name, 50)
    assert_one_line_error(tmp_path, file_name)
    (tmp_path / file_name).unlink()
    assert_one_line_error(tmp_path, file_name)


def test_pickled_weights_are_refused(tmp_path):
    (write_checkpoint(tmp_path) / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    assert_one_line_error(tmp_path, "pytorch_model.bin are never loaded")


def test_remote_code_is_not_run(tmp_path):
    write_checkpoint(tmp_path, auto_map={"AutoModel": "modeling.Model"})
    (tmp_path / "modeling.py").write_text("raise SystemExit")
    assert BackboneFeaturizer.from_pretrained(tmp_path).frozen_layers == 4


def test_tokenizer_of_another_model_is_rejected(tmp_path):
    tensors = load_file(path := write_checkpoint(tmp_path) / "model.safetensors")
    name = "bert.embeddings.word_embeddings.weight"
    save_file(tensors | {name: tensors[name][:50]}, path)
    assert_one_line_error(tmp_path, "only 50 embeddings")


def test_invalid_path_is_rejected(tmp_path):
    assert_one_line_error(tmp_path / "missing", "neither a directory nor a valid")
    assert_one_line_error(write_checkpoint(tmp_path) / "model.safetensors", "is a file")


def test_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert_one_line_error(write_checkpoint(tmp_path), r"\[backbones\]")


def test_unknown_name_gives_one_line(tmp_path):
    class NotFoundHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), NotFoundHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        line = get_download_error(server.server_port, tmp_path)
        server.shutdown()
    assert "'example/backbone' is not a directory, and was not found" in line


def test_no_network_gives_one_line(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Check the network" in get_download_error(closed.getsockname()[1], tmp_path)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_sharded_half_precision_weights_with_legacy_names_load(tmp_path, dtype):
    expected = Checkpoint(write_checkpoint(tmp_path / "original"), "original").read_layer(3)
    path = write_checkpoint(tmp_path) / "model.safetensors"
    items = [
        (name.removeprefix("bert.").replace("Norm.weight", "Norm.gamma"), array.astype(dtype))
        for name, array in load_file(path).items()
    ]
    path.unlink()
    for shard in range(2):
        save_file(dict(items[shard::2]), tmp_path / f"model-0000{shard + 1}-of-00002.safetensors")
    for name, actual in Checkpoint(tmp_path, "sharded").read_layer(3).items():
        np.testing.assert_allclose(actual, expected[name], atol=0.01)


@pytest.mark.parametrize(
    ("model_card", "expected"),
    [
        ('---\r\nlicense: "cc-by-4.0"\r\n---\r\n', "cc-by-4.0"),
        ("---\nlicense:\n- mit\n---\n", "mit"),
        ("---\nlanguage: en\n---\nlicense: mit\n", None),
    ],
)
def test_license_is_read_from_the_front_matter(tmp_path, model_card, expected):
    (write_checkpoint(tmp_path) / "README.md").write_bytes(model_card.encode())
    assert resolve_backbone(tmp_path).license == expected
