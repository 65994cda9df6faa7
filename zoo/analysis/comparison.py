"""`zoo.compare`. Methods that draw or save import `zoo.display` when they are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.analysis.ranking import Ranking, Row, rank_variants
from zoo.analysis.variants import load_reports
from zoo.errors import ZooError, make_unknown_name_error
from zoo.utils.filesystem import PathLike, check_not_input
from zoo.utils.imports import import_optional

if TYPE_CHECKING:
    import pandas

    from zoo.analysis.error_analysis import ErrorAnalysis
    from zoo.display.article import Article, Plot


def compare(
    *sources: Any, baseline: str | None = None, split: str = "test", column: str | None = None
) -> "Comparison":
    """Group runs into variants, and test each variant against a baseline.

    Runs that differ only in their seed form one variant. This does not import TensorFlow.

    Args:
        sources: Directories of reports, model directories, report files, `Report`s, `Run`s, or
            lists of these.
        baseline: The reference variant. The default is the recipe's, or else the first.
        split: `"dev"` or `"test"`.
        column: The column to compare. The default is each model's primary column.

    Returns:
        A `Comparison` with one table for each set of data.

    Raises:
        ZooError: A source has no valid report, or `baseline`, `split` or `column` is unknown.

    >>> from zoo.inference.presets import get_presets_directory
    >>> presets = get_presets_directory()
    >>> comparison = zoo.compare(presets / "en", presets / "en-parser")
    >>> comparison["en-parser"].verdict, comparison["en-parser"].difference < 0
    ('one seed', True)
    >>> comparison.save("parsers.md")
    """
    runs = list(load_reports(sources))
    input_paths = [path for run in runs for path in run.input_paths]
    return Comparison(rank_variants(runs, baseline, split, column), input_paths)


@dataclass(repr=False)
class Comparison:
    """The result of `compare`. Significance tests and plots are computed on first use."""

    rankings: list[Ranking]
    input_paths: Sequence[Path] = ()

    def __repr__(self) -> str:
        from zoo.display.renderers import render_text

        return render_text(self._build_article())

    def _repr_html_(self) -> str:
        from zoo.display.renderers import render_notebook_html

        return render_notebook_html(self._build_article())

    def __getitem__(self, name: str) -> Row:
        """Return the metrics and the verdict of the variant `name`."""
        rows = [row for ranking in self.rankings for row in ranking.rows]
        if not (matches := [row for row in rows if row.variant == name]):
            raise make_unknown_name_error("variant", name, (row.variant for row in rows))
        if len(matches) > 1:
            raise ZooError(f"{name!r} is in several tables. Use comparison.rankings[index].rows")
        return matches[0]

    def plot(self, kind: str = "differences", *variants: str, table: int = 0) -> "Plot":
        """Plot one table.

        Args:
            kind: `differences`, `curves`, `learning-curve`, `speed`, `labels` or `confusion`.
            variants: The names of the variants to draw. The default is all.
            table: The index of the table in `rankings`.

        Returns:
            A `Plot`, which Jupyter displays. Its `figure` is the matplotlib figure.

        Raises:
            ZooError: An argument is unknown, or the reports have no data for this plot.
        """
        from zoo.display.article import Plot
        from zoo.display.comparison_plots import PLOTS

        if kind not in PLOTS:
            raise make_unknown_name_error("plot", kind, PLOTS)
        if table not in range(len(self.rankings)):
            raise ZooError(f"table must be from 0 to {len(self.rankings) - 1}. Received: {table!r}")
        ranking = self.rankings[table]
        selected = list(map(ranking.get_variant, variants)) or ranking.variants
        if (figure := PLOTS[kind](ranking, selected)) is None:
            raise ZooError(f"The reports have no data for a {kind} plot of the {ranking.split} set")
        return Plot(figure, kind)

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return one row for each variant, with unrounded values. This requires pandas."""
        return import_optional("pandas").DataFrame(self._build_records())

    def to_csv(self) -> str:
        """Return the rows of `to_dataframe` as CSV."""
        from zoo.display.renderers import render_csv

        return render_csv(self._build_records())

    def to_markdown(self) -> str:
        """Return the summary tables as Markdown."""
        from zoo.display.renderers import render_markdown

        return render_markdown(self._build_article().blocks)

    def to_html(self) -> str:
        """Return a self-contained page with every table and plot."""
        from zoo.display.renderers import render_html

        return render_html(self._build_article(detail=True))

    def save(self, path: PathLike, *, errors: "ErrorAnalysis | None" = None) -> None:
        """Write the comparison atomically, in the format of the suffix of `path`.

        Args:
            path: A `.html`, `.pdf`, `.md` or `.csv` file. HTML and PDF include the plots.
            errors: An error analysis to append. CSV cannot hold one.

        Raises:
            ZooError: The suffix is unknown, or `path` is an input or cannot be written.
        """
        from zoo.display.renderers import ARTICLE_SUFFIXES, get_suffix, save_article, write_file

        check_not_input(path, [*self.input_paths, *(errors.input_paths if errors else ())])
        suffix = get_suffix(path, ARTICLE_SUFFIXES if errors else (*ARTICLE_SUFFIXES, ".csv"))
        if suffix == ".csv":
            write_file(path, self.to_csv().encode())
            return
        article = self._build_article(detail=suffix != ".md")
        if errors:
            article.blocks += errors.build_article(with_plots=suffix != ".md").blocks
        save_article(article, path)

    def _build_records(self) -> list[dict[str, Any]]:
        return [
            {"table": index, "corpus": each.corpus, "column": each.column, "split": each.split}
            | row._asdict()
            for index, each in enumerate(self.rankings)
            for row in each.rows
        ]

    def _build_article(self, detail: bool = False) -> "Article":
        from zoo.display.comparisons import build_comparison_article

        return build_comparison_article(self.rankings, detail=detail)
