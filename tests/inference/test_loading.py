"""`zoo.load` and `zoo.chain`, on the committed tiny models."""

import json
import pickle
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from itertools import islice, repeat
from pathlib import Path

import onnx
import pytest

import zoo
from zoo import ZooError
from zoo.inference.loading import resolve_model_directory

FORMAT_1 = Path(__file__).parents[1] / "formats/1"
MODELS = FORMAT_1 / "models"
TEXT = "Dr. Lee doesn't live in the U.S. anymore (since 1999). E-mail lee@example.com!"


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(MODELS / "bilstm", tmp_path / "copy")


@pytest.fixture(scope="module")
def parser():
    return zoo.load(MODELS / "joint")


def edit_config(directory, **changes):
    path = directory / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def get_tokens(document):
    return [sentence.tokens for sentence in document]


def test_prediction_imports_no_tensorflow(directory, python):
    program = (
        "import sys, zoo; zoo.load(sys.argv[1]).predict([['Hi']]);"
        "print({'tensorflow', 'keras'} & set(sys.modules))"
    )
    assert python("-c", program, directory).stdout == "set()\n"


def test_a_long_sentence_is_not_truncated():
    [sentence] = zoo.load("en-pos").predict([["The", "dog", "."] * 3000])
    assert sentence.upos[-3::2] == ["DET", "PUNCT"]
    assert len(sentence.upos) == 9000


def test_a_parser_rejects_a_sentence_over_its_limit(parser):
    with pytest.raises(ZooError, match="limit of 3,000"):
        parser.predict([["a"] * 3001])


def test_input_is_streamed(directory):
    assert len(list(islice(zoo.load(directory).stream(repeat(["on", "and", "on"])), 5))) == 5


@pytest.mark.parametrize("sentences", ["Time flies", ["Time", "flies"], [[1, 2]], [None]])
def test_predict_rejects_anything_but_word_lists(directory, sentences):
    with pytest.raises(ZooError, match="list of words"):
        zoo.load(directory).predict(sentences)


def test_a_predictor_is_thread_safe(sample):
    expected = zoo.load(MODELS / "joint", threads=1).predict(sample.train)
    shared = zoo.load(MODELS / "joint", threads=2)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared.predict, [sample.train] * 8)) == [expected] * 8


def test_nfd_input_gets_the_nfc_prediction_and_keeps_its_form(parser):
    composed = ["Zoë", "visited", "cafés", "in", "Málaga"]
    decomposed = [unicodedata.normalize("NFD", word) for word in composed]
    first, second = parser.predict([composed, decomposed])
    assert first.annotation == second.annotation
    assert second.tokens == decomposed


def test_word_lists_give_valid_conllu(parser, sample, validate):
    zoo.write(parser.predict(sentence.tokens for sentence in sample.test), text := StringIO())
    validate(text.getvalue())


@pytest.mark.parametrize("name", ["config.json", "vectors.h5", "sentences.onnx"])
@pytest.mark.parametrize("damage", ["missing", "truncated"])
def test_a_damaged_directory_raises_zoo_error(directory, name, damage):
    data = (directory / name).read_bytes()
    (directory / name).unlink()
    if damage == "truncated":
        (directory / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(ZooError, match="copy is damaged"):
        zoo.load(directory)


def test_a_newer_format_version_asks_for_an_upgrade(directory):
    edit_config(directory, format=99)
    with pytest.raises(ZooError, match="Upgrade zoo"):
        zoo.load(directory)


def test_a_config_cannot_name_a_file_outside_the_directory(directory):
    shutil.copy(directory / "words.onnx", directory.parent)
    edit_config(directory, stages=["../words"])
    with pytest.raises(ZooError, match="outside the model"):
        zoo.load(directory)


def test_a_graph_cannot_take_weights_from_another_file(directory, monkeypatch):
    graph = onnx.load(directory / "words.onnx")
    onnx.save(graph, directory.parent / "graph.onnx", save_as_external_data=True, location="x.bin")
    (directory.parent / "graph.onnx").replace(directory / "words.onnx")
    monkeypatch.chdir(directory.parent)
    with pytest.raises(ZooError, match="damaged"):
        zoo.load(directory)


def test_a_loaded_model_is_unaffected_by_changes_to_its_files(directory, sample):
    expected = zoo.load(directory).predict(sample.dev)
    predictor = zoo.load(directory)
    for path in directory.iterdir():
        path.write_bytes(b"")
    assert predictor.predict(sample.dev) == expected


def test_a_preset_pickles_without_the_shared_vectors():
    predictor = zoo.load("en-pos")
    data = pickle.dumps(predictor)
    assert len(data) < 5_000_000  # The vectors alone are 21 MB.
    assert pickle.loads(data)(TEXT) == predictor(TEXT)


def test_a_models_own_tokenizer_runs_first_unless_chain_names_another(directory, tmp_path):
    shutil.copytree(MODELS / "tokenizer", directory / "tokenizer")
    own_tokens = get_tokens(zoo.load(MODELS / "tokenizer")(TEXT))
    preset_tokens = get_tokens(zoo.load("en-tokenizer")(TEXT))
    assert own_tokens != preset_tokens

    assert zoo.load(directory)(TEXT)[0].upos
    assert get_tokens(zoo.load(directory)(TEXT)) == own_tokens
    assert resolve_model_directory(directory) == directory
    assert get_tokens(zoo.chain(MODELS / "gru", directory, out=tmp_path / "a")(TEXT)) == own_tokens
    assert (
        get_tokens(zoo.chain(directory, "en-tokenizer", out=tmp_path / "b")(TEXT)) == preset_tokens
    )


@pytest.mark.parametrize("out", ["pipeline", "pipeline/2"])
def test_chain_rejects_an_output_that_is_one_of_its_inputs(tmp_path, out):
    pipeline = shutil.copytree(FORMAT_1 / "pipeline", tmp_path / "pipeline")
    with pytest.raises(ZooError, match="is also the input"):
        zoo.chain(pipeline, MODELS / "gru", out=tmp_path / out, overwrite=True)


def test_a_format_1_pipeline_and_report_load(tmp_path):
    expected = (FORMAT_1 / "expected.conllu").read_text("utf-8")
    text = " ".join(sentence.text for sentence in zoo.read(FORMAT_1 / "expected.conllu"))
    assert zoo.load(FORMAT_1 / "pipeline")(text).to_conllu() == expected
    assert zoo.chain(FORMAT_1 / "pipeline", out=tmp_path / "copy")(text).to_conllu() == expected
    report = zoo.Report.load(FORMAT_1 / "pipeline/2/report.json")
    for pipeline in (FORMAT_1 / "pipeline", tmp_path / "copy"):
        assert zoo.load_keras(pipeline / "2").count_params() == report["parameters"]
    assert "97.96" in repr(zoo.compare(FORMAT_1 / "pipeline/2", split="dev"))
