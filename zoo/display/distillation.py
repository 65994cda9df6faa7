"""The comparison of a student with its teachers and its gold-only baseline."""

from collections.abc import Mapping
from typing import Any

from zoo.display.tables import Table


def create_distillation_tables(comparison: Mapping[str, Any]) -> list[Table]:
    """Return a table for each scored split of a report's `distillation` entry."""
    models = [(f"teacher {teacher['name']}", teacher) for teacher in comparison["teachers"]]
    models.append(("student", comparison["student"]))
    if baseline := comparison["baseline"]:
        models.append(("gold-only baseline" + " (report)" * ("from_report" in baseline), baseline))
    suffix = "" if comparison["has_gold_scores"] else " (agreement with the teachers' labels)"
    return [
        Table(
            ["Model", *columns, "Words/s"],
            [
                [name, *map(model["scores"].get(split, {}).get, columns), model["words_per_second"]]
                for name, model in models
            ],
            title=split + suffix,
        )
        for split, columns in comparison["student"]["scores"].items()
    ]
