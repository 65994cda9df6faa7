"""Recipes: TOML files that list the runs of an experiment. docs/experiments.md has the keys."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from zoo.architectures import get_architecture
from zoo.datasets.catalog import CORPORA
from zoo.errors import ZooError, make_unknown_name_error
from zoo.experiments.output_paths import get_report_directory
from zoo.experiments.trial import Trial
from zoo.reports.report import TRAIN_SIZE_SEPARATOR
from zoo.utils.filesystem import PathLike

Table = dict[str, Any]
Schema = TypeVar("Schema", bound=Struct)

_NON_EMPTY = Meta(min_length=1)
# The keys that a variant can set besides options.
_SETUP_KEYS = ("type", "corpus", "vectors", "seeds", "train_sizes")


class Published(Struct, frozen=True):
    """A published score, for the results page."""

    score: float
    source: str


class _RecipeSchema(Struct):
    type: str | Annotated[list[str], _NON_EMPTY]
    corpus: str | Table
    vectors: str = "none"
    seeds: Annotated[tuple[Annotated[int, Meta(ge=0, lt=2**32)], ...], _NON_EMPTY] = (1, 2, 3)
    train_sizes: tuple[Annotated[int, Meta(ge=1)], ...] = ()
    description: str = ""
    baseline: str | None = None
    options: Table = {}
    grid: Table = {}
    variants: Table = {}
    published: dict[str, Published] = {}


class _CorpusSchema(Struct):
    train: str | list[str]
    dev: str | list[str] | None = None
    test: str | list[str] | None = None
    format: str | None = None
    columns: str | list[str] | None = None
    encoding: str | None = None
    label_names: str | list[str] | Table | None = None
    text_column: str | None = None
    tokenizer: str | None = None


@dataclass(frozen=True)
class Recipe:
    """A validated recipe, expanded to one trial for each label and seed."""

    path: Path
    description: str
    baseline: str | None
    published: dict[str, Published]
    trials: list[Trial]

    @property
    def report_directory(self) -> Path:
        return get_report_directory(self.path)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(trial.label for trial in self.trials))


def read_recipe(path: PathLike) -> Recipe:
    """Read and validate a recipe, without opening its corpora or vectors.

    Raises:
        ZooError: The file is unreadable or invalid. The message names the file and the key.
    """
    file = Path(path).expanduser().absolute()
    try:
        if file.suffix != ".toml" or not file.stem.strip("."):
            raise ZooError("expected a recipe file named NAME.toml")
        return _parse_recipe(tomllib.loads(file.read_text("utf-8-sig")), file)
    except OSError as error:
        raise ZooError(f"Cannot read {path}: {error.strerror}") from None
    except (ZooError, tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ZooError(f"{path}: {error}") from None


def _parse_recipe(table: Table, path: Path) -> Recipe:
    schema = _validate_table(table, _RecipeSchema)
    trials = list(_create_trials(table, None, {}, path))
    for variant, overrides in schema.variants.items():
        try:
            if not isinstance(overrides, dict) or not re.fullmatch(r"\w[\w.=+-]*", variant):
                raise ZooError("expected [variants.NAME], named in letters, digits and - _ . = +")
            trials += _create_trials(table, variant, overrides, path)
        except ZooError as error:
            raise ZooError(f"variant {variant!r}: {error}") from None
    # Some file systems ignore case.
    [(name, count)] = Counter(trial.name.lower() for trial in trials).most_common(1)
    if count > 1:
        raise ZooError(f"two runs would both be saved as {name}")

    recipe = Recipe(path, schema.description, schema.baseline, schema.published, trials)
    for label in recipe.baseline, *recipe.published:
        if label is not None and label not in recipe.labels:
            raise make_unknown_name_error("label", label, recipe.labels)
    return recipe


def _create_trials(
    table: Table, variant: str | None, overrides: Table, path: Path
) -> Iterator[Trial]:
    """Yield the trials of one variant or, if `variant` is None, of the unchanged recipe."""
    setup = {key: value for key, value in overrides.items() if key in _SETUP_KEYS}
    schema = _validate_table(table | setup, _RecipeSchema)
    options = schema.options | {key: overrides[key] for key in overrides if key not in setup}
    grid = {key: values for key, values in schema.grid.items() if key not in overrides}
    for key, values in grid.items():
        if not (isinstance(values, list) and values):
            raise ZooError(f"grid.{key}: expected a list of one or more values, got {values!r}")
    if isinstance(schema.corpus, dict):
        _validate_table(schema.corpus, _CorpusSchema, "corpus")
    elif schema.corpus not in CORPORA:
        raise make_unknown_name_error("corpus", schema.corpus, CORPORA)

    types = [schema.type] if isinstance(schema.type, str) else schema.type
    for architecture, *values in product(map(get_architecture, types), *grid.values()):
        grid_point = dict(zip(grid, values, strict=True))
        resolved_options = architecture.resolve(options | grid_point)
        label_parts = [architecture.name] if len(types) > 1 or variant is None else []
        label_parts += [variant] if variant else []
        label_parts += [f"{key}={getattr(resolved_options, key)}".lower() for key in grid_point]
        label = re.sub(r"[^\w.,=+-]", "-", "+".join(label_parts))
        for train_size, seed in product((None, *schema.train_sizes), schema.seeds):
            yield Trial(
                recipe_path=path,
                label=f"{label}{TRAIN_SIZE_SEPARATOR}{train_size}" if train_size else label,
                type=architecture.name,
                options=resolved_options,
                seed=seed,
                corpus=schema.corpus,
                vectors=None if schema.vectors == "none" else schema.vectors,
                train_size=train_size,
            )


def _validate_table(table: Table, schema: type[Schema], table_name: str = "") -> Schema:
    for key in table:
        if key not in schema.__struct_fields__:
            raise make_unknown_name_error("key", key, schema.__struct_fields__)
    try:
        return msgspec.convert(table, schema)
    except msgspec.ValidationError as error:
        # msgspec writes "PROBLEM - at `$.KEY`", and uses JSON's name for a table.
        problem, _, key_path = str(error).partition(" - at `$")
        problem = re.sub(r"\b[Oo]bject\b", "table", problem).replace("`", "")
        location = (table_name + key_path).strip(".`") or "recipe"
        raise ZooError(f"{location}: {problem[0].lower()}{problem[1:]}") from None
