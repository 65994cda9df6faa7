"""`zoo annotate` on directories: counts, failures, and current, stale and edited results."""

import shutil
import stat
from pathlib import Path

import pytest

from zoo.inference.result_record import ResultRecord

MODELS = Path(__file__).parents[1] / "formats/1/models"
RESULT = Path("out/a.txt.conllu")


def write_files(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


def list_visible_files(directory):
    paths = (path for path in Path(directory).rglob("[!.]*") if path.is_file())
    return sorted(path.relative_to(directory).as_posix() for path in paths)


def get_summary(result):
    return result.stderr.splitlines()[-1]


@pytest.fixture
def annotate(run_zoo):
    write_files({"in/a.txt": b"Dogs bark .\n"})
    return lambda *arguments, **options: run_zoo(
        "annotate", "tagger", "--format", "words", *arguments, **options
    )


@pytest.mark.parametrize("has_out", [False, True])
def test_a_bad_file_is_reported_and_the_others_are_annotated(annotate, has_out):
    names = ["__2020/b.txt", "license-agreement.txt", "license-plates/c.txt", "z.txt"]
    write_files({f"in/{name}": f"word{index}\n".encode() for index, name in enumerate(names)})
    write_files({"in/bad.txt": b"caf\xe9 au lait\n", "in/desktop.ini": b"[x]", "in/.hidden": b"x"})
    result = annotate("in", *["--out", "out"] * has_out, exit_code=1)
    assert get_summary(result) == "5 done, 1 skipped, 1 failed"
    assert "bad.txt, line 1" in result.stderr
    assert "desktop.ini" in result.stderr
    for index, name in enumerate(names):
        output = Path(f"out/{name}.conllu").read_text() if has_out else result.stdout
        assert f"\tword{index}\t" in output
    assert not Path("out/bad.txt.conllu").exists()


@pytest.mark.parametrize("has_out", [False, True])
def test_a_missing_file_and_an_empty_directory_count_as_failures(annotate, has_out):
    Path("empty").mkdir()
    result = annotate("missing.txt", "empty", "in", *["--out", "out"] * has_out, exit_code=1)
    assert get_summary(result) == "1 done, 0 skipped, 2 failed"


def test_a_result_equals_standard_output_and_is_skipped_while_current(annotate):
    assert get_summary(annotate("in", "--out", "out")) == "1 done, 0 skipped, 0 failed"
    assert RESULT.read_text() == annotate("in/a.txt").stdout
    Path("in/a.txt").touch()
    result = annotate("./in", "--out", "out", "--threads", 1)
    assert get_summary(result) == "0 done, 1 skipped, 0 failed"


@pytest.mark.parametrize("change", ["input", "model", "option", "gazetteer"])
def test_a_stale_result_is_replaced(annotate, change):
    write_files({"names.tsv": b"Dogs\tANIMAL\n"})
    options = ["--gazetteer", "names.tsv"]
    annotate("in", "--out", "out", *options)
    old_result = RESULT.read_text()
    RESULT.chmod(0o600)
    if change == "input":
        write_files({"in/a.txt": b"Cats purr .\n"})
    elif change == "model":
        shutil.copytree(MODELS / "gru", "tagger", dirs_exist_ok=True)
    elif change == "option":
        options += ["--encoding", "cp037"]
    else:
        write_files({"names.tsv": b"Dogs\tPET\n"})
    assert get_summary(annotate("in", "--out", "out", *options)) == "1 done, 0 skipped, 0 failed"
    assert old_result != RESULT.read_text() == annotate("in", *options).stdout
    assert stat.S_IMODE(RESULT.stat().st_mode) == 0o600


def test_an_edited_result_is_kept_and_fails_once_it_is_stale(annotate):
    annotate("in", "--out", "out")
    RESULT.write_text("corrected")
    assert get_summary(annotate("in", "--out", "out")) == "0 done, 1 skipped, 0 failed"
    write_files({"in/a.txt": b"Cats purr .\n"})
    assert "has been edited" in annotate("in", "--out", "out", exit_code=1).stderr
    assert RESULT.read_text() == "corrected"
    RESULT.unlink()
    annotate("in", "--out", "out")
    assert "Cats" in RESULT.read_text()


def test_a_users_file_at_a_result_path_is_kept(annotate):
    write_files({RESULT: b"mine"})
    assert "already exists" in annotate("in", "--out", "out").stderr
    assert RESULT.read_text() == "mine"


def test_a_second_directorys_file_of_the_same_name_is_not_skipped_as_done(annotate):
    write_files({"second/a.txt": b"Cats purr .\n"})
    assert "would both be written" in annotate("in", "second", "--out", "out", exit_code=1).stderr
    annotate("in", "--out", "out")
    result = annotate("second", "--out", "out", exit_code=1)
    assert "is the result of another file" in result.stderr
    assert "Dogs" in RESULT.read_text()


def test_results_stay_valid_when_the_project_moves(annotate):
    annotate("in", "--out", "out")
    for name in ("in", "out"):
        shutil.move(name, Path("moved", name))
    write_files({"moved/in/a.txt": b"Cats purr .\n"})
    assert get_summary(annotate("moved/in", "--out", "moved/out")) == "1 done, 0 skipped, 0 failed"


def test_a_kill_between_the_record_and_the_result_is_repaired(annotate, monkeypatch):
    def write_then_interrupt(record, path, write=ResultRecord.write):
        write(record, path)
        raise SystemExit(9)

    annotate("in", "--out", "out")
    write_files({"in/a.txt": b"Cats purr .\n"})
    with monkeypatch.context() as patch:
        patch.setattr(ResultRecord, "write", write_then_interrupt)
        annotate("in", "--out", "out", exit_code=9)
    assert "Dogs" in RESULT.read_text()
    annotate("in", "--out", "out")
    assert "Cats" in RESULT.read_text()


@pytest.mark.parametrize("out", ["in", "in/results", "link"])
def test_a_rerun_does_not_read_its_own_results(annotate, out):
    Path("link").symlink_to("in")
    annotate("in", "--out", out)
    expected = list_visible_files("in")
    for paths in (["in"], list(Path("in").glob("[!.]*.*"))):
        assert get_summary(annotate(*paths, "--out", out)) == "0 done, 1 skipped, 0 failed"
    assert list_visible_files("in") == expected
    assert annotate("in").stdout == annotate("in/a.txt").stdout


def test_results_can_be_the_input_of_another_run(annotate, run_zoo):
    annotate("in", "--out", "out")
    run_zoo("annotate", MODELS / "gru", "out", "--out", "second")
    assert list_visible_files("second") == ["a.txt.conllu.conllu"]


def test_a_result_is_written_through_a_symbolic_link(annotate):
    RESULT.parent.mkdir()
    RESULT.symlink_to("../target.conllu")
    annotate("in", "--out", "out")
    assert RESULT.is_symlink()
    assert "Dogs" in Path("target.conllu").read_text()
