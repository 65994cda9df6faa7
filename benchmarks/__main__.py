"""Run benchmark sections, and rewrite docs/benchmarks.md and the README's comparison."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name

from threadpoolctl import threadpool_limits

from benchmarks.measurements import Row
from benchmarks.page import RESULTS_PATH, write_page
from benchmarks.readme import write_comparison
from benchmarks.timing import describe_machine
from zoo.errors import ZooError

# Each section's function and title. Imports are deferred, since each needs different libraries.
SECTIONS = {
    "accuracy": ("accuracy:benchmark_accuracy", "Test scores"),
    "prediction": ("prediction:benchmark_prediction", "Prediction on one core"),
    "transition_parser": (
        "prediction:benchmark_transition_parser",
        "The transition parser on one core",
    ),
    "backbones": ("backbones:benchmark_backbones", "A pretrained backbone, one core"),
    "presets": ("presets:benchmark_raw_text", "The `en` preset, from raw text"),
    "documents": ("documents:benchmark_documents", "Many short texts"),
    "threads": ("presets:benchmark_threads", "The `en` preset on two cores"),
    "memory": ("memory:benchmark_prediction_memory", "Peak memory of prediction"),
    "parser_training": ("training_time:benchmark_parser_training", "Training `joint` on EWT"),
    "entity_training": (
        "training_time:benchmark_entity_training",
        "Training `char-word` on CoNLL-2003",
    ),
    "training_memory": ("memory:benchmark_training_memory", "Peak memory of training"),
    "padding": ("padding:benchmark_padding", "Batches of similar length in training"),
    "files": ("files:benchmark_files", "Reading and scoring"),
    "exports": ("exports:benchmark_exports", "Training from an annotation tool's export"),
    "recurrent": ("recurrent:benchmark_recurrent_layers", "Recurrent layers in training, one core"),
    "everyday": ("commands:benchmark_commands", "Command and notebook latency"),
    "scale": (
        "scale:benchmark_scaling",
        "Scaling to 2 million words, 100,000 word types and 300 labels",
    ),
    "significance": (
        "significance:benchmark_significance",
        "The significance test, in a table of 6 variants",
    ),
    "regression": ("regression:benchmark_regression", "Against an earlier version, one core"),
}


def save_section(name: str, rows: list[Row]) -> None:
    results = json.loads(RESULTS_PATH.read_text("utf-8"))
    results[name] = {"title": SECTIONS[name][1], "machine": describe_machine(), "rows": rows}
    ordered = {name: results[name] for name in SECTIONS if name in results}
    RESULTS_PATH.write_text(json.dumps(ordered, indent=1) + "\n", "utf-8")
    write_page()
    write_comparison()


def print_rows(rows: Iterable[Row]) -> list[Row]:
    printed = []
    for row in rows:
        print(*row, sep="\t", flush=True)
        printed.append(row)
    return printed


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=" ".join(SECTIONS))
    parser.add_argument("--checkout", type=Path, help="the other version, for `regression`")
    parser.add_argument("--no-save", action="store_true", help="only print the results")
    parser.add_argument("--prepare", action="store_true", help="only train what `prediction` times")
    arguments = parser.parse_args()
    if arguments.prepare:
        resolve_name("benchmarks.prediction:prepare_models")()
        return
    default_names = [name for name in SECTIONS if name != "regression" or arguments.checkout]
    names = arguments.sections or default_names
    if unknown_names := [name for name in names if name not in SECTIONS]:
        parser.error(f"unknown section {unknown_names[0]}. Choose from {', '.join(SECTIONS)}")
    if "regression" in names and not arguments.checkout:
        parser.error("regression needs --checkout DIRECTORY")
    for name in names:
        function = resolve_name(f"benchmarks.{SECTIONS[name][0]}")
        threadpool_limits(1)  # After the import, since it applies only to loaded libraries.
        try:
            rows = print_rows(function(arguments.checkout) if name == "regression" else function())
        except ZooError as error:
            parser.error(str(error))
        if not arguments.no_save:
            save_section(name, rows)


if __name__ == "__main__":
    main()
