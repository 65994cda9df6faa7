import pytest

import zoo


@pytest.mark.parametrize(
    "contents, message",
    [
        (None, "Cannot read"),
        (b'{"format": 1', "not a zoo report"),
        (b"\xff\x00\xfe", "not a zoo report"),
        (b"[1]", "not a zoo report"),
        (b'{"name": "package"}', "missing required field `format`"),
        (b'{"format": 99}', "newer report format"),
    ],
)
def test_load_error_names_the_file(tmp_path, contents, message):
    path = tmp_path / "run.json"
    if contents:
        path.write_bytes(contents)
    with pytest.raises(zoo.ZooError, match=message) as error:
        zoo.Report.load(path)
    assert str(path) in str(error.value)
