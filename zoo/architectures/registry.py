"""Architectures by name."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from zoo.architectures.backbone_defaults import get_backbone_defaults
from zoo.config import ModelConfig
from zoo.corpora.columns import DEFAULT_TARGET_ORDER
from zoo.errors import ZooError, make_unknown_name_error
from zoo.options import Options, TaggerOptions, TargetOptions
from zoo.tasks import Task, create_tagging_task

Builder = TypeVar("Builder", bound=Callable[[ModelConfig, Any], Any])
# From the columns that a corpus has, and the options, to the tasks to learn.
TaskFactory = Callable[[Sequence[str], Any], Sequence[Task]]


def select_target(columns: Sequence[str], options: TargetOptions, order: Sequence[str]) -> str:
    """The `target` option, or else the first column in `order` that the corpus has."""
    return options.target or next((column for column in order if column in columns), order[0])


def create_tagging_tasks(
    columns: Sequence[str], options: Any, order: Sequence[str] = DEFAULT_TARGET_ORDER
) -> list[Task]:
    """A tagger's one task."""
    decoder = "crf" if options.crf else "softmax"
    return [create_tagging_task(select_target(columns, options, order), decoder)]


@dataclass(frozen=True)
class Architecture:
    name: str
    aliases: tuple[str, ...]
    build: Callable[[ModelConfig, Any], Any]
    options: type[Options]
    tasks: TaskFactory
    defaults: Mapping[str, Any]
    sizes: Mapping[str, Mapping[str, Any]]
    is_extensible: bool

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.build) or "").partition("\n")[0]

    def resolve(self, values: Mapping[str, Any]) -> Options:
        """The effective options: `values`, over those of their `size`, over the defaults."""
        defaults = dict(self.defaults)
        if str(values.get("backbone")).lower() != "none":
            names = {field.name for field in fields(self.options)}
            backbone_defaults = get_backbone_defaults(self.name).items()
            defaults.update((name, value) for name, value in backbone_defaults if name in names)
        return self.options.resolve(
            {**defaults, **self.sizes.get(values.get("size", ""), {}), **values}
        )


ARCHITECTURES: dict[str, Architecture] = {}


def register(
    name: str,
    *aliases: str,
    options: type[Options] = TaggerOptions,
    tasks: TaskFactory = create_tagging_tasks,
    sizes: Mapping[str, Mapping[str, Any]] | None = None,
    is_extensible: bool = False,
    **defaults: Any,
) -> Callable[[Builder], Builder]:
    """Make a function that connects blocks and Keras layers available to `build_model`.

    Args:
        name: The type's name.
        *aliases: Other names for it.
        options: The dataclass of its options.
        tasks: A function from the corpus's columns and the options to the tasks to learn.
        sizes: Sets of defaults, which an option named `size` chooses among.
        is_extensible: Whether a trained model gains heads for the new columns of new data.
        **defaults: New defaults for options.

    Returns:
        A decorator for a function from `(config, options)` to the outputs of heads.

    Raises:
        ZooError: If `name` is that of a built-in type, or a default is invalid.

    >>> @zoo.register("2-gru", units=96)
    ... def build_two_gru(config, options):
    ...     states = zoo.blocks.embed(config, options)
    ...     for _ in range(2):
    ...         states = zoo.blocks.recurrent(states, "gru", options.units)
    ...     return zoo.blocks.tag(states, config, options)
    >>> get_architecture("2-gru").resolve({}).units
    96
    """

    def add_architecture(build: Builder) -> Builder:
        options.resolve(defaults)
        # Rerunning a notebook's cell replaces its architecture.
        if is_built_in(name):
            raise ZooError(f"{name!r} is a built-in architecture. Choose another name")
        ARCHITECTURES[name] = Architecture(
            name, aliases, build, options, tasks, defaults, sizes or {}, is_extensible
        )
        return build

    return add_architecture


def is_built_in(name: str) -> bool:
    return name in ARCHITECTURES and ARCHITECTURES[name].build.__module__.startswith("zoo.arch")


def get_architecture(name: str) -> Architecture:
    """The architecture with this name or alias, in any case."""
    for architecture in ARCHITECTURES.values():
        if str(name).lower() in map(str.lower, (architecture.name, *architecture.aliases)):
            return architecture
    raise make_unknown_name_error("model type", name, ARCHITECTURES)
