import re
from pathlib import Path

import zoo
from zoo.display.results_page import PAGE_PATH, render_results_page

ROOT = Path(__file__).parents[2]


def test_committed_results_page_is_up_to_date():
    page = (ROOT / PAGE_PATH).read_text("utf-8")
    assert page == render_results_page(ROOT), "Run python -m zoo.display.results_page"


def test_page_shows_the_values_of_the_comparison(experiment, tmp_path):
    page, good = render_results_page(tmp_path), zoo.compare(experiment)["good"]
    assert "### pos\n\n```\nzoo run experiments/pos.toml\n```" in page
    [row] = [line for line in page.splitlines() if line.startswith("| good |")]
    assert f"| {good.test:.2f} ± {good.test_deviation:.2f} |" in row
    assert f"| {good.difference:+.2f} ({good.low:+.2f}, {good.high:+.2f}) |" in row
    assert row.endswith("| 97.5 (Someone (2020)) |")
    assert f"| pos | sample: upos accuracy | good | none | 3 | {good.test:.2f} ±" in page


def test_missing_reports_are_counted(experiment, tmp_path):
    (experiment / "bad-seed2.json").unlink()
    assert "Runs with no report yet: 1 of 12." in render_results_page(tmp_path)


def test_main_experiments_come_first_and_new_recipes_are_included(experiment, tmp_path):
    for name in "ablations", "backbone-ner":
        (experiment.parent / f"{name}.toml").write_text('type = "window"\ncorpus = "sample"\n')
    assert re.findall("^##+ (.*)", render_results_page(tmp_path), re.MULTILINE) == [
        *("Main experiments", "pos", "backbone-ner"),
        *("Further experiments", "ablations"),
    ]


def test_reports_with_other_vectors_than_the_recipe_are_marked(experiment, tmp_path):
    assert "not the recipe's vectors" not in render_results_page(tmp_path)
    recipe_path = experiment.with_suffix(".toml")
    recipe_path.write_text('vectors = "en"\n' + recipe_path.read_text())
    assert "not the recipe's vectors" in render_results_page(tmp_path)
