import gzip
import hashlib
import os
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

from zoo.errors import ZooError
from zoo.features.vectors import formats as vector_formats
from zoo.features.vectors import loading as vector_loading
from zoo.features.vectors.loading import load_vectors

WORDS = ["año", "2010", "#", '"', "a\u2028b", "\u00a0", *(f"w{n}" for n in range(1200))]
MATRIX = np.random.default_rng(0).normal(size=(len(WORDS), 7)).astype(np.float32)
HEADER = b"%d %d\n" % MATRIX.shape


def format_text_rows(end="\n", separator=" "):
    rows = zip(WORDS, MATRIX, strict=True)
    return "".join(word + separator + " ".join(map(str, row)) + end for word, row in rows).encode()


def format_binary_rows(end=b""):
    rows = zip(WORDS, MATRIX, strict=True)
    return b"".join(word.encode() + b" " + row.tobytes() + end for word, row in rows)


FORMATS = {
    "glove": format_text_rows(),
    "glove from windows": b"\xef\xbb\xbf" + format_text_rows("\r\n") + b"\r\n",
    "glove with tabs": format_text_rows(separator="\t"),
    "word2vec": HEADER + format_text_rows(),
    "fasttext": HEADER + format_text_rows(" \n"),
    "binary": HEADER + format_binary_rows(),
    "binary with newlines": HEADER + format_binary_rows(b"\n"),
}


@pytest.fixture(autouse=True)
def isolate_directories(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ZOO_DATA", str(tmp_path / "data"))


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("vectors/inner", content)
            archive.writestr("__MACOSX/._inner", b"\0")
    else:
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def to_dict(vectors):
    return dict(zip(vectors.words, vectors.matrix.tolist(), strict=True))


@pytest.mark.parametrize("name", ["v.txt", "v.gz", "v.zip"])
@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_vectors(tmp_path, monkeypatch, kind, name):
    monkeypatch.setattr(vector_formats, "_BINARY_CHUNK_BYTES", 1000)  # Rows then straddle chunks.
    path = write_file(tmp_path / name, FORMATS[kind])
    vectors = load_vectors(path)
    assert (vectors.name, vectors.words) == (name, WORDS)
    assert vectors.checksum == hashlib.sha256(path.read_bytes()).hexdigest()
    assert isinstance(vectors.matrix, np.memmap)
    np.testing.assert_array_equal(vectors.matrix, MATRIX, strict=True)


@pytest.mark.parametrize("binary", [False, True])
def test_reads_what_gensim_writes(tmp_path, binary):
    reference = pytest.importorskip("gensim.models").KeyedVectors(7)
    reference.add_vectors(WORDS, MATRIX)
    reference.save_word2vec_format(tmp_path / "v", binary=binary)
    vectors = load_vectors(tmp_path / "v")
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


def test_words_may_contain_spaces_and_the_first_duplicate_is_used(tmp_path):
    path = write_file(tmp_path / "v.txt", b". . . 1 2\n7 3 4\nat home 5 6\n7 9 9\nend 0 1")
    expected = {". . .": [1, 2], "7": [3, 4], "at home": [5, 6], "end": [0, 1]}
    assert to_dict(load_vectors(path)) == expected


def test_a_first_word_with_spaces_and_accents_is_not_detected_as_binary(tmp_path):
    path = write_file(tmp_path / "v.vec", "1 2\nhà nội 1 2\n".encode())
    assert to_dict(load_vectors(path)) == {"hà nội": [1, 2]}


def test_a_block_of_duplicates_adds_no_row(tmp_path):
    path = write_file(tmp_path / "v.txt", b"a 1 2\n" * 2000 + b"b 3 4\n")
    assert to_dict(load_vectors(path)) == {"a": [1, 2], "b": [3, 4]}


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("truncated_word", [b"caf\xc3", "日本".encode()[:-1], "😀".encode()[:3]])
def test_a_word_truncated_in_mid_character_is_skipped_and_counted(
    tmp_path, caplog, binary, truncated_word
):
    rows = [(truncated_word, [1, 2]), ("año".encode(), [3, 4]), (truncated_word, [5, 6])]
    lines = (
        b"%s %s\n" % (word, np.float32(row).tobytes() if binary else b"%d %d" % tuple(row))
        for word, row in rows
    )
    path = write_file(tmp_path / "v", b"3 2\n" + b"".join(lines))
    for _ in range(2):  # The second load is from the cache.
        caplog.clear()
        assert to_dict(load_vectors(path)) == {"año": [3, 4]}
        assert "skipped 2 word(s)" in caplog.text


INVALID_FILES = {
    "latin-1 inside a word": (b"a 1 2\na\xf1o 3 4\n", "line 2: the word is not UTF-8"),
    "truncated word only": (b"caf\xc3 1 2\n", "no vectors"),
    "empty": (b"", "line 1"),
    "prose": (b"no vectors here\n", "line 1"),
    "header only": (b"0 300\n", "no vectors"),
    "truncated in a row": (b"3 3\na 1 2 3\nb 4 0.", "line 3: expected 3 numbers, found 2"),
    "truncated after a row": (b"3 2\na 1 2\nb 3 4\n", "declares 3 vectors, but the file has 2"),
    "too many rows": (b"1 2\na 1 2\nb 3 4\n", "declares 1"),
    "wider row": (b"a 1 2\nb 3 4 5\n", "line 2: expected 2 numbers, found 3"),
    "word only": (b"a 1 2\nb\n", "line 2: expected 2 numbers, found 0"),
    "nan": (b"a 1 2\n\nb nan 4\n", "line 3: a value is not a finite"),
    "overflow": (b"a 1 2\nb 1e99 4\n", "line 2: a value is not a finite"),
    "letters": (b"a 1 2\nb 3 x\n", "line 2: a value is not a finite"),
    "latin-1": (b"a 1 2\n\xf1 3 4\n", "line 2: the word is not UTF-8"),
    "oversized line": (b"a 1 2\n" + b"x" * (2 << 20), "line 2: longer than"),
    "binary latin-1": (b"2 2\na " + bytes(8) + b"\xf1 " + bytes(8), "vector 2: the word is not"),
    "binary nan": (b"1 2\na " + np.float32([1, np.nan]).tobytes(), "vector 1: a value is not"),
    "binary truncated": (FORMATS["binary"][:-5], f"vector {len(WORDS)}"),
    "random bytes": (np.random.default_rng(1).bytes(5000), "line 1"),
    "zeros after a header": (HEADER + b"\0" * (3 << 20), "vector 1"),
}


@pytest.mark.parametrize("kind", INVALID_FILES)
def test_an_invalid_file_is_rejected_and_not_cached(tmp_path, kind):
    content, message = INVALID_FILES[kind]
    with pytest.raises(ZooError, match=rf"bad\.vec.*{message}"):
        load_vectors(write_file(tmp_path / "bad.vec", content))
    assert not list((tmp_path / "cache").rglob("matrix*"))


@pytest.mark.parametrize("name", ["v.gz", "v.zip"])
def test_a_truncated_archive_is_rejected(tmp_path, name):
    path = write_file(tmp_path / name, FORMATS["glove"])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ZooError, match=name):
        load_vectors(path)


def test_a_second_load_uses_the_cache(tmp_path, monkeypatch):
    path = write_file(tmp_path / "v.txt", FORMATS["glove"])
    first = to_dict(load_vectors(path))
    monkeypatch.delattr(vector_loading, "_write_cache")
    assert to_dict(load_vectors(path)) == first


def test_a_changed_file_replaces_its_cache(tmp_path):
    path = write_file(tmp_path / "v.txt", b"a 1 2\n")
    os.utime(path, (1, 1))
    old = load_vectors(path)
    assert to_dict(load_vectors(write_file(path, b"b 3 4\n"))) == {"b": [3, 4]}
    assert to_dict(old) == {"a": [1, 2]}
    assert len(list((tmp_path / "cache").rglob("matrix*"))) == 1


def test_concurrent_processes_create_one_cache_entry(tmp_path):
    path = write_file(tmp_path / "v.txt", FORMATS["glove"] * 30)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for vectors in pool.map(load_vectors, [path, path]):
            np.testing.assert_array_equal(vectors.matrix, MATRIX)
    assert len(list((tmp_path / "cache").rglob("matrix*"))) == 1


def test_names_resolve_to_a_file_and_an_archive_member(tmp_path):
    directory = tmp_path / "data" / "vectors"
    write_file(directory / "cc.es.300.vec.gz", b"1 2\nsol 1 2 \n")
    with zipfile.ZipFile(directory / "glove.6B.zip", "w") as archive:
        archive.writestr("glove.6B.50d.txt", "sun 3 4\n")
        archive.writestr("glove.6B.100d.txt", "sun 5 6\n")
    assert load_vectors("fasttext-es").name == "fasttext-es"
    assert to_dict(load_vectors("fasttext-es")) == {"sol": [1, 2]}
    assert to_dict(load_vectors("glove-6b-50")) == {"sun": [3, 4]}
    assert to_dict(load_vectors("glove-6b-100")) == {"sun": [5, 6]}
    with pytest.raises(ZooError, match=r"holds 2 files.*glove\.6B\.50d"):
        load_vectors(directory / "glove.6B.zip")


@pytest.mark.parametrize("name", ["glove-7b", "fasttext-LANG"])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(ZooError, match=r"no such file.*glove-wiki-gigaword-300"):
        load_vectors(name)
