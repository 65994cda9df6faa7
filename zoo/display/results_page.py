"""`python -m zoo.display.results_page` writes docs/results.md from the recipes and reports."""

import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from zoo.analysis.ranking import Ranking, rank_variants
from zoo.analysis.variants import load_reports
from zoo.display import comparisons
from zoo.display.article import Block
from zoo.display.renderers import escape_markdown, render_markdown, write_file
from zoo.display.tables import Table
from zoo.errors import ZooError
from zoo.experiments.recipe import Recipe, read_recipe
from zoo.reports.report import get_backend, get_device

RECIPE_DIRECTORY, PAGE_PATH = Path("experiments"), Path("docs/results.md")

# Patterns of recipe names, in page order. The other recipes follow in alphabetical order.
_MAIN_RECIPES = ("pos", "ner", "joint", "parser", "backbone*")
_INTRODUCTION = """\
# Results

`python -m zoo.display.results_page` writes this page from the recipes and reports in
[experiments/](../experiments). [Comparisons](comparisons.md) explains the significance test.
The vectors `en` are [in the package](models.md#word-vectors).
"""
_LEGEND = f"""\
{escape_markdown(comparisons.LEGEND)}
"Train s" is one run's training time in seconds on the device that its column names. It includes
compilation, and runs may have shared the device, so use [Benchmarks](benchmarks.md) for speed.
A published score comes from its authors' own data, vectors and configuration, which may differ
from those of its row.
"""


class _Experiment(NamedTuple):
    recipe: Recipe
    rankings: list[Ranking]
    missing_count: int

    @property
    def name(self) -> str:
        return self.recipe.path.stem


def render_results_page(root: Path) -> str:
    """Return the Markdown page for the repository at `root`."""
    paths = sorted((root / RECIPE_DIRECTORY).glob("*.toml"), key=lambda path: path.stem)
    if not paths:
        raise ZooError(f"There are no recipes in {root / RECIPE_DIRECTORY}")
    experiments = [_load_experiment(path) for path in paths]
    main = [
        each for pattern in _MAIN_RECIPES for each in experiments if fnmatch(each.name, pattern)
    ]
    further = [each for each in experiments if all(each is not other for other in main)]
    sections = [_INTRODUCTION]
    if any(each.rankings for each in main):
        sections.append(render_markdown([_build_overview(main)]))
    sections.append(_LEGEND)
    for heading, group in ("Main experiments", main), ("Further experiments", further):
        if group:
            sections += [f"## {heading}\n", *map(_render_section, group)]
    return "\n".join(sections)


def _load_experiment(path: Path) -> _Experiment:
    recipe = read_recipe(path)
    report_paths = [trial.report_path for trial in recipe.trials if trial.report_path.exists()]
    runs = list(load_reports(report_paths))
    split = "test" if all("test" in run.report["scores"] for run in runs) else "dev"
    rankings = rank_variants(runs, split=split) if runs else []
    return _Experiment(recipe, rankings, len(recipe.trials) - len(runs))


def _build_overview(experiments: list[_Experiment]) -> Table:
    rows = []
    for experiment in experiments:
        for ranking in experiment.rankings:
            best = max(ranking.rows, key=lambda row: row.dev or 0)
            heading = comparisons.format_heading(ranking, experiment.rankings)
            score = comparisons.format_mean(best.test, best.test_deviation)
            rows.append(
                [experiment.name, heading, best.variant, best.vectors, str(best.seeds), score]
            )
    headers = ["Experiment", "Data and metric", "Best on dev", "Vectors", "Seeds", "Test"]
    return Table(headers, rows, right_aligned=["Seeds", "Test"])


def _render_section(experiment: _Experiment) -> str:
    recipe = experiment.recipe
    description = f"{recipe.description.strip()}\n\n" if recipe.description else ""
    command = f"```\nzoo run {(RECIPE_DIRECTORY / recipe.path.name).as_posix()}\n```"
    tables = render_markdown(_build_blocks(experiment))
    return f"### {escape_markdown(experiment.name)}\n\n{description}{command}\n\n{tables}"


def _build_blocks(experiment: _Experiment) -> Iterator[Block]:
    recipe, rankings, missing_count = experiment
    for ranking in rankings:
        yield from _build_ranking_blocks(
            recipe, ranking, comparisons.format_heading(ranking, rankings)
        )
        expected_names = {Path(trial.vectors or "none").name for trial in recipe.trials}
        if not expected_names >= {variant.vectors_name for variant in ranking.variants}:
            yield "These are not the recipe's vectors, so the command above trains the runs again."
    if missing_count:
        yield f"Runs with no report yet: {missing_count} of {len(recipe.trials)}."


def _build_ranking_blocks(recipe: Recipe, ranking: Ranking, title: str) -> Iterator[Block]:
    published = [recipe.published.get(variant.label) for variant in ranking.variants]
    columns = {
        **comparisons.format_score_columns(ranking),
        **comparisons.format_secondary_columns(ranking),
        **comparisons.format_difference_columns(ranking),
        **comparisons.format_cost_columns(ranking),
        "Published": [f"{each.score} ({each.source})" if each else "" for each in published],
    }
    yield comparisons.build_table(columns, title)
    yield f"Word vectors: {_describe_vectors(ranking)}. {_describe_hardware(ranking)}"
    yield from comparisons.list_caveats(ranking)


def _describe_vectors(ranking: Ranking) -> str:
    names = (variant.vectors_name for variant in ranking.variants if variant.spec.vectors)
    return ", ".join(dict.fromkeys(names)) or "none"


def _describe_hardware(ranking: Ranking) -> str:
    setups = {
        f"{get_backend(report)} on a {get_device(report).upper()}"
        for variant in ranking.variants
        for report in variant.reports
    }
    return f"Trained with: {', '.join(sorted(setups))}."


if __name__ == "__main__":
    try:
        write_file(PAGE_PATH, render_results_page(Path()).encode())
    except ZooError as error:
        sys.exit(str(error))
