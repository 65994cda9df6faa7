import csv
import io
import re
from pathlib import Path
from statistics import fmean, stdev
from types import SimpleNamespace

import pytest

import zoo
from zoo.inference.presets import load_preset_vectors
from zoo.reports.compact import compact_report

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
GLOVE = {"name": "glove.txt", "checksum": "a" * 64}


def get_names(comparison):
    return [sorted(row.variant for row in ranking.rows) for ranking in comparison.rankings]


def test_recipe_variants_are_tested_against_its_baseline(experiment):
    comparison = zoo.compare(experiment)
    [ranking] = comparison.rankings
    verdicts = {row.variant: row.verdict for row in ranking.rows}
    assert verdicts == {"good": "better", "twin": "unclear", "window": "baseline", "bad": "worse"}
    assert (ranking.rows[0].variant, ranking.rows[-1].variant) == ("good", "bad")
    reports = map(zoo.Report.load, experiment.glob("good-*"))
    scores = [report["scores"]["test"]["upos"]["accuracy"] for report in reports]
    row = comparison["good"]
    assert (row.test, row.test_deviation) == pytest.approx((fmean(scores), stdev(scores)))
    assert row.low < row.difference == row.test - comparison["window"].test < row.high


def test_p_is_corrected_for_the_other_rows(make_report):
    error_rates = {"baseline": 0.1, "good": 0.07, "twin": 0.1, "triplet": 0.1}
    reports = [make_report(1, error_rate, label=label) for label, error_rate in error_rates.items()]
    assert zoo.compare(reports)["good"].p == pytest.approx(
        3 * zoo.compare(reports[:2])["good"].p, rel=1e-6, abs=0
    )


def test_baseline_and_split_arguments(experiment):
    comparison = zoo.compare(experiment, baseline="bad", split="dev")
    assert comparison["good"].difference == comparison["good"].dev - comparison["bad"].dev


def test_sources_may_be_directories_runs_and_reports(make_report, tmp_path):
    for seed in 1, 2:
        make_report(seed, type="gru").save(tmp_path / f"mine-seed{seed}/report.json")
    runs = [SimpleNamespace(report=make_report(seed)) for seed in (1, 2)]
    comparison = zoo.compare(tmp_path, runs, make_report(options={"units": 9}))
    seeds = {row.variant: row.seeds for row in comparison.rankings[0].rows}
    assert seeds == {"mine": 2, "window+units=8": 2, "window+units=9": 1}


def test_duplicate_seed_is_not_counted_twice(experiment, make_report):
    assert zoo.compare(experiment, experiment)["good"].seeds == 3
    comparison = zoo.compare(make_report(), make_report(error_rate=0.5))
    assert get_names(comparison) == [["window#1", "window#2"]]
    assert comparison["window#2"].verdict == "one seed"


def test_different_data_gives_separate_tables(make_report):
    first = make_report()
    comparison = zoo.compare(first, make_report(data=first["data"] | {"train": "f" * 64}))
    assert get_names(comparison) == [["window"], ["window"]]
    assert "train data ffffffff" in repr(comparison)


def test_different_vectors_are_reported(make_report):
    reports = [make_report(vectors=each) for each in (GLOVE, GLOVE | {"checksum": "b" * 64}, None)]
    comparison = zoo.compare(reports)
    for text in repr(comparison), comparison._repr_html_(), comparison.to_markdown():
        assert "different word vectors" in text
    assert "glove.txt (bbbbbbbb)" in comparison.to_csv()
    assert "vectors" not in repr(zoo.compare(reports[0], make_report(type="gru", vectors=GLOVE)))


def test_packaged_vectors_are_named_and_never_pooled_with_their_source_file(make_report):
    table = load_preset_vectors()
    source_file = {"name": table.name, "checksum": table.checksum}
    comparison = zoo.compare(
        make_report(1, vectors=source_file),
        make_report(2, vectors=source_file | {"bits": table.bits}),
    )
    assert get_names(comparison) == [["window+vectors=en", "window+vectors=glove.txt"]]
    assert "different word vectors" in repr(comparison)


def test_times_are_never_mixed_across_devices(make_report):
    on_gpu = {"device": "gpu", "backend": "jax", "training_seconds": 7.0}
    comparison = zoo.compare(
        [make_report(1, label="a"), make_report(2, label="a"), make_report(3, label="a", **on_gpu)],
        make_report(label="b", **on_gpu),
    )
    lines = [line for line in comparison.to_markdown().splitlines() if line.startswith("|")]
    headers, _, *rows = ([cell.strip() for cell in line.split("|")] for line in lines)
    cells = {row[1]: dict(zip(headers, row, strict=True)) for row in rows}
    assert [cells[name]["Train s (CPU)"] for name in "ab"] == ["2", ""]
    assert [cells[name]["Train s (GPU)"] for name in "ab"] == ["", "7"]
    assert [cells[name]["Words/s (GPU host)"] for name in "ab"] == ["", "100,000"]
    [axes] = comparison.plot("speed").figure.axes
    assert len(axes.lines) == 1 and "trained on a CPU" in axes.get_xlabel()


def test_reports_of_zoo_0_1_are_compared():
    row = zoo.compare(Path(__file__).parents[1] / "formats/reports-1")["crf"]
    assert (row.seeds, row.verdict, row.device) == (2, "unclear", "cpu")


def test_column_without_counts_is_untested(make_report):
    columns = "upos", "heads", "deprels"
    reports = [compact_report(make_report(columns=columns, type=name)) for name in ("a", "b")]
    assert zoo.compare(reports).rankings[0].metric == "las"
    assert zoo.compare(reports, column="upos")["b"].verdict == "untested"


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"baseline": "goood"}, "Did you mean 'good'"),
        ({"split": "train"}, "Unknown split"),
        ({"column": "ner"}, "no ner scores. It has: upos"),
    ],
)
def test_invalid_arguments_are_rejected(experiment, keywords, message):
    with pytest.raises(zoo.ZooError, match=message):
        zoo.compare(experiment, **keywords)


@pytest.mark.parametrize(
    "contents, message", [(None, "no reports"), ("{", "damaged"), ('{"format": 1}', "lacks type")]
)
def test_invalid_directories_are_rejected(tmp_path, contents, message):
    if contents:
        (tmp_path / "a.json").write_text(contents)
    with pytest.raises(zoo.ZooError, match=message):
        zoo.compare(tmp_path)


def test_csv_and_dataframe_agree(experiment):
    comparison = zoo.compare(experiment)
    frame, rows = comparison.to_dataframe(), list(csv.DictReader(io.StringIO(comparison.to_csv())))
    assert list(frame.columns) == list(rows[0])
    assert list(frame["test"]) == [float(row["test"]) for row in rows]
    assert float(rows[-1]["difference"]) == comparison["bad"].difference < 0


def test_names_are_escaped_in_every_format(make_report, tmp_path):
    name = "=<b>|$\\bad$\x1b"
    comparison = zoo.compare(make_report(label="plain"), make_report(error_rate=0, label=name))
    assert "\x1b" not in repr(comparison)
    assert "'=<b>" in comparison.to_csv()
    assert r"=\<b\>\|\$" in comparison.to_markdown()
    html = comparison.to_html()
    assert "<b>" not in html
    assert re.findall(r'(?:src|href)="(.{5})', html) == ["data:"] * 5


def test_save_selects_format_by_suffix(experiment, tmp_path):
    comparison = zoo.compare(experiment)
    for name, expected in {"a.md": comparison.to_markdown(), "a.CSV": comparison.to_csv()}.items():
        comparison.save(tmp_path / name)
        assert (tmp_path / name).read_text("utf-8") == expected
    with pytest.raises(zoo.ZooError, match=r"End its name in \.html"):
        comparison.save(tmp_path / "a.txt")


def test_labels_plot_shows_f1_differences(make_report):
    baseline, other = make_report(label="a"), make_report(error_rate=0.3, label="b")
    [axes] = zoo.compare(baseline, other).plot("labels").figure.axes
    label = axes.get_xticklabels()[0].get_text()
    a, b = (each["scores"]["test"]["upos"]["labels"][label]["f1"] for each in (baseline, other))
    assert axes.collections[0].get_array()[0, 0] == pytest.approx(b - a)


def test_curves_follow_the_compared_column(make_report):
    curves = {"loss": [1.0], "dev": [90.0], "dev_upos": [99.0], "dev_heads": [81.0]}
    parser = make_report(columns=["upos", "heads"], curves=curves)
    _, axes = zoo.compare(parser).plot("curves").figure.axes
    assert list(axes.lines[0].get_ydata()) == [81.0]


def test_plot_without_data_is_rejected(make_report):
    with pytest.raises(zoo.ZooError, match="no data for a confusion plot"):
        zoo.compare(make_report(columns=["ner"])).plot("confusion")


def test_committed_ablations_separate_large_from_small_differences():
    comparison = zoo.compare(EXPERIMENTS / "ner-ablations")
    assert comparison["no-vectors"].verdict == "worse"
    assert comparison["crf"].verdict == "unclear"


def test_unclear_verdict_shows_interval_and_seeds_needed():
    comparison = zoo.compare(EXPERIMENTS / "ner-ablations")
    lines = {line.split()[1]: line for line in comparison.to_markdown().splitlines() if "|" in line}
    unclear_rows = [row for row in comparison.rankings[0].rows if row.verdict == "unclear"]
    for row in unclear_rows:
        assert f"({row.low:+.2f}, {row.high:+.2f})" in lines[row.variant]
        assert f"| unclear | {row.seeds_needed or '>100'} |" in lines[row.variant].replace("\\", "")
    assert {row.seeds_needed is None for row in unclear_rows} == {True, False}
    assert comparison["no-vectors"].seeds_needed is None


def test_new_option_with_legacy_value_does_not_split_a_variant(make_report):
    new_report = make_report(2, options={"units": 8, "backbone": None})
    assert zoo.compare(make_report(1), new_report)["window"].seeds == 2


def test_invalid_settings_are_reported_with_the_path(make_report, tmp_path):
    make_report(options=[]).save(tmp_path / "broken.json")
    with pytest.raises(zoo.ZooError, match=r"broken\.json.*options"):
        zoo.compare(tmp_path)


@pytest.mark.parametrize("target", ["pos/good-seed1.json", "pos.toml"])
def test_save_rejects_a_link_to_an_input(experiment, tmp_path, target):
    input_path, output_path = experiment.parent / target, tmp_path / "table.md"
    output_path.symlink_to(input_path)
    contents = input_path.read_bytes()
    with pytest.raises(zoo.ZooError, match="is also the input"):
        zoo.compare(experiment).save(output_path)
    assert input_path.read_bytes() == contents


def test_failed_write_keeps_the_previous_file(experiment, tmp_path, monkeypatch):
    def write_partially(path, contents):
        path.write_text("partial")
        raise OSError(28, "No space left on device")

    (path := tmp_path / "table.md").write_text("previous")
    monkeypatch.setattr(Path, "write_bytes", write_partially)
    with pytest.raises(zoo.ZooError, match="No space left"):
        zoo.compare(experiment).save(path)
    assert path.read_text() == "previous"


def test_compare_imports_no_heavy_library(experiment, python):
    program = "import sys, zoo; repr(zoo.compare(sys.argv[1])); print(*sys.modules)"
    modules = python("-c", program, experiment).stdout.split()
    assert not {"keras", "matplotlib", "reportlab", "scipy", "onnxruntime"} & set(modules)
