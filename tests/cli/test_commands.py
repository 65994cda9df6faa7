import csv
import io
import json
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import pytest

import zoo
from zoo.cli.output import SUFFIX_BY_FORMAT, print_documents
from zoo.corpora import Document, Sentence
from zoo.inference.output_directory import OutputDirectory

CASES = Path(__file__).parents[1] / "cases"
MODELS = Path(__file__).parents[1] / "formats/1/models"
SAMPLE = files("zoo_sample")


def read_report(directory):
    return json.loads(Path(directory, "report.json").read_text())


def test_train_evaluate_annotate_and_fine_tune(run_zoo, vector_file):
    data = "--train", SAMPLE / "train.conllu", "--test", SAMPLE / "test.conllu"
    options = "--target", "xpos", "--epochs", 2, "--set", "units=32", "--vectors", vector_file
    result = run_zoo("train", "window", *data, *options)
    assert "holding out 24" in result.stderr
    assert "dev (held out from the training data)" in result.stdout
    assert "xpos" in result.stdout
    [directory] = Path("weights").iterdir()
    report = read_report(directory)
    assert report["options"]["units"] == 32
    config = zoo.load(directory).parts[0].config
    assert "zebra" not in config.known_words
    assert config.lexical_featurizer.table.look_up(["Zebra"]).any()

    scores = json.loads(run_zoo("evaluate", directory, SAMPLE / "test.conllu", "--json").stdout)
    assert scores["xpos"]["accuracy"] == report["scores"]["test"]["xpos"]["accuracy"]
    result = run_zoo("annotate", directory, "--format", "words", "--to", "jsonl", input="the dog .")
    assert json.loads(result.stdout)["xpos"][::2] == ["DT", "."]

    # Without --out, --overwrite must not choose the directory of the model being fine-tuned.
    base_model = directory.rename("weights/window-sample-debug")
    result = run_zoo("train", base_model, "--corpus", "sample", "--debug", "--overwrite")
    assert "because of --debug" in result.stdout
    assert read_report(base_model) == report
    assert read_report(f"{base_model}-2")["options"]["target"] == "xpos"


def test_the_default_output_directory_avoids_other_runs(run_zoo, monkeypatch):
    def reject(model, corpus, out, **options):
        raise zoo.ZooError(out.name)

    monkeypatch.setitem(vars(zoo), "build_model", lambda *_, **__: SimpleNamespace(name="gru"))
    monkeypatch.setitem(vars(zoo), "train", reject)
    shutil.copytree("tagger", "weights/gru-sample")
    Path("weights/gru-sample-3.checkpoint.h5").touch()
    arguments = "train", "gru", "--corpus", "sample"
    with OutputDirectory("weights/gru-sample-2").acquire_lock():
        assert run_zoo(*arguments, exit_code=1).stderr.endswith("gru-sample-4\n")
        assert run_zoo(*arguments, "--resume", exit_code=1).stderr.endswith("gru-sample-3\n")
    assert "no checkpoint to resume" in run_zoo(*arguments, "--resume", exit_code=1).stderr


def test_labelled_raw_text_is_tokenized_by_the_models_own_tokenizer(run_zoo):
    text = "Dr. Lee doesn't live in the U.S. anymore (since 1999). E-mail lee@example.com!"
    Path("export.jsonl").write_text(json.dumps({"text": text, "label": [[0, len(text), "PER"]]}))
    shutil.copytree(MODELS / "char-word", "ner")
    shutil.copytree(MODELS / "tokenizer", "ner/tokenizer")
    default, own, preset = (
        run_zoo("errors", "ner", "export.jsonl", *options).stdout
        for options in ([], ["--tokenizer", "ner/tokenizer"], ["--tokenizer", "en-tokenizer"])
    )
    assert default == own != preset


def test_backbone_flag_sets_the_option(run_zoo, monkeypatch):
    def reject(type, corpus, **options):
        raise zoo.ZooError(options["backbone"])

    monkeypatch.setitem(vars(zoo), "build_model", reject)
    arguments = "char-word", "--corpus", "sample", "--backbone", "my/bert"
    assert run_zoo("train", *arguments, exit_code=1).stderr.endswith("zoo: my/bert\n")


def test_annotating_conllu_changes_only_the_predicted_columns(run_zoo):
    def drop_upos(text):
        rows = [line.split("\t") for line in text.split("\n")]
        return [row[:3] + row[4:] if row[0].isdigit() else row for row in rows]

    actual = run_zoo("annotate", "tagger", CASES / "ranges.conllu").stdout
    assert drop_upos(actual) == drop_upos((CASES / "ranges.conllu").read_text("utf-8"))


@pytest.fixture
def annotate_rows(run_zoo):
    Path("rows.csv").write_text("id,title,body\n007,A title,I saw Take That play.\n008,Another,\n")
    Path("names.tsv").write_text("Take That\tBAND\n")
    run_zoo("chain", "en-tokenizer", "tagger", "--out", "pipeline")
    arguments = "pipeline", "rows.csv", "--text-column", "body", "--gazetteer", "names.tsv"
    return lambda *options: run_zoo("annotate", *arguments, *options).stdout


def test_rows_keep_their_metadata_and_get_gazetteer_entities(annotate_rows, run_zoo):
    output = annotate_rows("--to", "documents")
    first, second = map(json.loads, output.splitlines())
    assert first["metadata"] == {"id": "007", "title": "A title"}
    assert [(each["text"], each["type"]) for each in first["entities"]] == [("Take That", "BAND")]
    assert (second["metadata"]["id"], second["sentences"]) == ("008", [])
    [row] = csv.DictReader(io.StringIO(run_zoo("convert", "--to", "entities", input=output).stdout))
    assert {"007", "Take That", "BAND"} <= set(row.values())


def test_every_output_format_is_written_under_its_suffix(annotate_rows):
    for name, suffix in SUFFIX_BY_FORMAT.items():
        annotate_rows("--to", name, "--out", name)
        assert "BAND" in Path(name, f"rows.csv{suffix}").read_text("utf-8"), name


def test_convert_writes_utf8_in_any_locale(python):
    arguments = CASES / "latin1.conll", "--encoding", "latin-1", "--to", "jsonl"
    result = python("-m", "zoo", "convert", *arguments, env={"PYTHONIOENCODING": "ascii"})
    assert json.loads(result.stdout)["tokens"] == ["Vive", "en", "Málaga"]


def test_chain_saves_a_pipeline_that_annotates_raw_text(run_zoo):
    result = run_zoo("chain", "en-tokenizer", "tagger", "--out", "pipeline")
    assert "tokenizer + bilstm" in result.stderr
    actual = run_zoo("annotate", "pipeline", "--to", "jsonl", input="The dog barks.").stdout
    [expected] = zoo.load("tagger").predict([["The", "dog", "barks", "."]])
    assert json.loads(actual)["upos"] == expected.upos

    Path("pipeline/2/notes.md").write_text("mine")
    assert "--overwrite" in run_zoo("chain", "tagger", "--out", "pipeline", exit_code=1).stderr
    run_zoo("chain", "tagger", "--out", "pipeline", "--overwrite")
    assert len(zoo.load("pipeline").parts) == 1
    assert [path.name for path in Path("pipeline/2").iterdir()] == ["notes.md"]


@pytest.mark.parametrize("command", ["chain tagger", "train window --corpus sample"])
def test_a_second_writer_to_one_directory_is_rejected(run_zoo, command):
    with OutputDirectory("new").acquire_lock() as output:
        output.checkpoint_path.touch()
        result = run_zoo(*command.split(), "--out", "new", exit_code=1)
    assert "Another run is saving" in result.stderr
    assert not Path("new").exists()


def test_errors_prints_and_saves_the_analysis(run_zoo):
    gold_path = SAMPLE / "test.conllu"
    result = run_zoo("errors", "tagger", gold_path, "--top", 3, "--out", "errors.md")
    expected = zoo.analyze_errors("tagger", zoo.read(gold_path), top=3)
    assert result.stdout == f"{expected}\n"
    expected.save("expected.md")
    assert Path("errors.md").read_text("utf-8") == Path("expected.md").read_text("utf-8")
    without_text = run_zoo("errors", "tagger", gold_path, "--top", 3, "--no-text").stdout
    assert without_text == f"{zoo.analyze_errors('tagger', gold_path, top=3, text=False)}\n"


def test_compare_prints_and_saves_the_comparison(run_zoo, experiment):
    errors = "--errors", "tagger", SAMPLE / "test.conllu"
    result = run_zoo("compare", experiment, "--split", "dev", "--out", "actual.md", *errors)
    expected = zoo.compare(experiment, split="dev")
    assert result.stdout == f"{expected}\n"
    expected.save("expected.md", errors=zoo.analyze_errors(*errors[1:]))
    assert Path("actual.md").read_text("utf-8") == Path("expected.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["convert", CASES / "missing-label.conll"], "missing-label.conll, line 3"),
        (["convert", "nowhere.conll"], "Cannot read nowhere.conll"),
        (["convert", "\x1b[2J.conll"], "Cannot read \\x1b[2J.conll"),
        (["annotate", "nowhere"], "neither a model directory nor a preset"),
        (["annotate", "tagger", "a", "b", "--format", "conl"], "Did you mean 'conll'"),
        (["annotate", "tagger"], "no tokenizer"),
        (["annotate", "tagger", "--out", "out"], "give both the files and --out"),
        (["annotate", "tagger", "a.txt", "--ray", "auto"], "give both the files and --out"),
        (["annotate", "tagger", "a.txt", "--out", "tagger/config.json"], "is a file"),
        (["annotate", "tagger", "--gazetteer", "nowhere.tsv"], "nowhere.tsv"),
        (["evaluate", "tagger", CASES / "iob1.conll"], "iob1.conll, line 1"),
        (["chain", "en-tokenizer", MODELS / "tokenizer", "--out", "out"], "at most one"),
        (["compare", "tagger", "--errors", "tagger", "a.conllu"], "requires --out"),
        (["train", "gru", "--corpus", "sample", "--set", "unit=1"], "Did you mean 'units'"),
        (["train", "gru", "--corpus", "sample", "--set", "units"], "KEY=VALUE"),
        (["train", "gru", "--corpus", "sample", "--out", "tagger"], "--overwrite"),
        (["train", "tagger", "--corpus", "sample", "--backbone", "bert"], "omit --backbone"),
        (["train", "joint", "--train", CASES / "bad-head.conllu"], "bad-head.conllu, line 1"),
        (["list", "nothing"], "bilstm"),
    ],
)
def test_bad_input_is_reported_in_one_line(run_zoo, arguments, message):
    stderr = run_zoo(*arguments, input="Some raw text.\n", exit_code=1).stderr
    *notes, error = stderr.splitlines()
    assert error.startswith("zoo: ")
    assert message in error
    assert len(notes) <= 1  # The detected format.


def test_an_unknown_output_format_lists_the_valid_ones(run_zoo):
    assert "documents" in run_zoo("convert", "--to", "document", exit_code=2).stderr


def test_only_training_imports_tensorflow(python):
    gold_path = str(SAMPLE / "dev.conllu")
    commands = [["--help"], ["list"], ["list", "joint"], ["chain", "tagger", "--out", "pipeline"]]
    commands += [[name, "tagger", gold_path] for name in ("annotate", "evaluate", "errors")]
    program = (
        "import sys; from zoo.cli.app import app\n"
        f"assert not any(app(command, standalone_mode=False) for command in {commands!r})\n"
        "print({'tensorflow', 'keras'} & set(sys.modules))"
    )
    assert python("-c", program).stdout.endswith("\nset()\n")


def test_a_broken_pipe_prints_no_error():
    command = [sys.executable, "-m", "zoo", "annotate", "tagger"]
    command += [SAMPLE / "train.conllu"] * 5
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"#")
        process.stdout.close()
        assert all(b": reading as conllu" in line for line in process.stderr)


@pytest.mark.parametrize("to", ["conllu", "conll", "jsonl", "documents"])
@pytest.mark.parametrize("is_terminal", [True, False])
def test_control_characters_are_escaped_only_on_tty(to, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    print_documents([Document([Sentence(["\x9b31mred"], upos=["ADJ"])])], stream, to)
    assert ("\\x9b31mred" if is_terminal else "\x9b31mred") in stream.getvalue()
    assert stream.getvalue().endswith("\n")
