"""`python -m benchmarks.readme` writes the README's comparison from reports and results.json."""

import json
from typing import Any

from benchmarks.fixtures import REPOSITORY, compute_mean_score
from benchmarks.measurements import SPACY_ACCURACY, SPACY_EFFICIENCY
from benchmarks.page import RESULTS_PATH, find_rows
from benchmarks.peers import get_configurations, load_spacy_result
from zoo.experiments.recipe import read_recipe

README_PATH = REPOSITORY / "README.md"
_COLUMNS = "zoo", SPACY_EFFICIENCY, SPACY_ACCURACY, "zoo on RoBERTa", "Transformer, published"
_START_MARKER = "<!-- `python -m benchmarks.readme` writes from here... -->\n"
_END_MARKER = "<!-- ...to here. -->\n"


def write_comparison() -> None:
    README_PATH.write_text(replace_comparison(README_PATH.read_text("utf-8")), "utf-8")


def replace_comparison(text: str) -> str:
    """Return the README's `text` with current figures between its markers."""
    before, remainder = text.split(_START_MARKER)
    after = remainder.split(_END_MARKER)[1]
    return f"{before}{_START_MARKER}{_render_comparison()}{_END_MARKER}{after}"


def _render_comparison() -> str:
    results = json.loads(RESULTS_PATH.read_text("utf-8"))
    published_las, published_f1 = (
        read_recipe(REPOSITORY / f"experiments/{recipe}.toml").published[label]
        for recipe, label in (("backbone-joint", "joint"), ("backbone-ner", "char-word"))
    )
    rows = {
        "**Parsing** UD English EWT with `joint`: LAS": [
            _format_mean_score("joint", "joint", "deprels"),
            *_format_spacy_scores("spacy-ewt"),
            _format_mean_score("backbone-joint", "joint", "deprels"),
            f"{published_las.score:.1f}",
        ],
        "Words/s, with tags, features and lemmas": [
            *_format_values(results["prediction"], "`joint`, `default`"),
            _format_values(results["backbones"], "Prediction")[0],
        ],
        "Training seconds to spaCy's best dev LAS": _format_values(
            results["parser_training"], "Time to a dev LAS"
        ),
        "**Entities** of CoNLL-2003 with `char-word`: F1": [
            _format_mean_score("ner", "char-word", "ner"),
            *_format_spacy_scores("spacy-conll2003"),
            _format_mean_score("backbone-ner", "char-word", "ner"),
            f"{published_f1.score:.1f}",
        ],
        "Words/s": _format_values(results["prediction"], "`char-word` with softmax"),
        "Training seconds to spaCy's best dev F1": _format_values(
            results["entity_training"], "Time to a dev F1"
        ),
    }
    sections = "prediction", "parser_training", "entity_training", "backbones"
    machines = dict.fromkeys(results[name]["machine"].partition(" of ")[2] for name in sections)
    lines = [
        "",
        f"| | {' | '.join(_COLUMNS)} |",
        "| --- |" + " ---: |" * len(_COLUMNS),
        *(_format_row(title, cells) for title, cells in rows.items()),
        "",
        f"Speeds and times are on one core of {' or '.join(machines)}.",
        f"The published LAS is that of {published_las.source}.",
        f"The published F1 is that of {published_f1.source}.",
        "",
    ]
    return "".join(f"{line}\n" for line in lines)


def _format_mean_score(recipe: str, label: str, column: str) -> str:
    return f"{compute_mean_score(recipe, label, column):.1f}"


def _format_spacy_scores(name: str) -> list[str]:
    return [f"{load_spacy_result(key)['test']:.1f}" for key in get_configurations(name).values()]


def _format_values(section: dict[str, Any], description_prefix: str) -> list[str]:
    """The zoo's value, and then that of each reference."""
    rows = find_rows(section, description_prefix)
    return [_format_number(rows[0].value), *(_format_number(row.reference_value) for row in rows)]


def _format_row(title: str, cells: list[str]) -> str:
    padding = [""] * (len(_COLUMNS) - len(cells))
    return f"| {' | '.join([title, *cells, *padding])} |"


def _format_number(value: float) -> str:
    """Round to an integer of three significant digits."""
    return f"{float(f'{round(value):.3g}'):,.0f}"


if __name__ == "__main__":
    write_comparison()
