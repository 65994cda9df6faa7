"""The presets' directory, and the intermediate results in it, which git ignores."""

from pathlib import Path

PRESETS_DIRECTORY = Path(__file__).parents[2] / "weights"
RUNS_DIRECTORY = PRESETS_DIRECTORY / "presets"
SYNTAX_TEACHER = RUNS_DIRECTORY / "syntax-teacher"
ENTITY_TEACHER = RUNS_DIRECTORY / "entity-teacher"
LABELLED_DIRECTORY = RUNS_DIRECTORY / "labelled"
REFINED_RUN = RUNS_DIRECTORY / "en-refined"


def get_labelled_path(split: str) -> Path:
    """The model-labelled file of `train`, `dev` or `text`."""
    return LABELLED_DIRECTORY / f"{split}.conllu"
