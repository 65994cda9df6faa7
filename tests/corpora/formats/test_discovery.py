import pytest

from zoo import ZooError
from zoo.corpora.formats.discovery import find_data_files

DATA = [
    *("license-agreement.txt", "license-plates/a.txt", "__2020/a.txt", "__a.txt", "license/a.txt"),
    *("readme-first.txt", "license.conll", "licenses.csv", "License plates.txt", "thumbs.txt"),
]
NOT_DATA = [
    *("README", "readme.md", "README.de.md", "LICENSE.txt", "LICENSE-MIT", "Licence", "COPYING"),
    *("SHA256SUMS", "a.conllu.md5", ".DS_Store", "._a.txt", "desktop.ini", "sub/Thumbs.db"),
    *("~$rows.xlsx", "model.checkpoint.h5"),
]


def test_only_documentation_hidden_and_system_files_are_skipped(create_file, tmp_path):
    directories = {".git": "config", "__MACOSX": "a.txt", "model": "model.weights.h5"}
    for name in (*DATA, *NOT_DATA, *(f"{key}/{value}" for key, value in directories.items())):
        create_file(name, "")
    files, skipped = find_data_files(tmp_path)
    assert files == sorted(tmp_path / name for name in DATA)
    assert skipped == sorted(tmp_path / name for name in (*NOT_DATA, *directories))


def test_brat_annotations_are_not_listed(create_file, tmp_path):
    for name in ("a.txt", "a.ann", "annotation.conf"):
        create_file(name, "")
    assert find_data_files(tmp_path) == ([tmp_path / "a.txt"], [])


def test_named_file_is_never_skipped(create_file, tmp_path):
    path = create_file("README.md", "")
    assert find_data_files(path).files == [path]
    with pytest.raises(ZooError, match="contains no data files"):
        find_data_files(tmp_path)
