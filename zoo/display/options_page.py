"""`python -m zoo.display.options_page` writes docs/options.md from the options' declarations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from statistics import mode
from typing import Any

from zoo.architectures import ARCHITECTURES, Architecture
from zoo.display.catalog import describe_option, format_option_value
from zoo.display.renderers import write_file
from zoo.options import Options, TrainingOptions

_INTRODUCTION = """\
# Options

Pass an option to `zoo.build_model` as a keyword, or to `zoo train` as `--set KEY=VALUE`.
`zoo list TYPE` prints the options of one type.
`python -m zoo.display.options_page` writes this page.
"""


def render_options_page() -> str:
    """Return Markdown with one table for each options class of the built-in architectures."""
    training_names = {field.name for field in fields(TrainingOptions)}
    common = _get_values(Options())
    feature_values = {name: value for name, value in common.items() if name not in training_names}
    sections = [
        _INTRODUCTION,
        "## Input features, in every type\n",
        _render_table(Options, feature_values),
        "## Training, in every type\n",
        "`zoo.train` also takes these, for a model that is already built or saved.\n",
        _render_table(Options, {name: common[name] for name in training_names}),
    ]
    families = defaultdict(list)
    for architecture in ARCHITECTURES.values():
        if architecture.build.__module__.startswith("zoo."):
            families[architecture.options].append(architecture)
    for family in families.values():
        sections += _render_family(family, common)
    return "\n".join(sections)


def _render_family(family: Sequence[Architecture], common: Mapping[str, Any]) -> Iterator[str]:
    """Yield one section for architectures with the same options, and each one's deviations."""
    defaults = [_get_values(architecture.resolve({})) for architecture in family]
    modal_values = {name: mode(values[name] for values in defaults) for name in defaults[0]}
    own_values = {name: value for name, value in modal_values.items() if name not in common}
    yield f"## {', '.join(f'`{architecture.name}`' for architecture in family)}\n"
    yield _render_table(family[0].options, own_values)
    yield from _render_overrides("Other defaults", modal_values, {**common, **own_values})
    for architecture, values in zip(family, defaults, strict=True):
        yield from _render_overrides(f"In `{architecture.name}`", values, modal_values)
        for size, overrides in architecture.sizes.items():
            yield from _render_overrides(f"`size={size}`", overrides, values)


def _render_overrides(
    label: str, values: Mapping[str, Any], reference: Mapping[str, Any]
) -> Iterator[str]:
    settings = [
        f"`{name}={format_option_value(value)}`"
        for name, value in values.items()
        if value != reference[name]
    ]
    if settings:
        yield f"{label}: {', '.join(settings)}.\n"


def _render_table(options_class: type[Options], values: Mapping[str, Any]) -> str:
    lines = ["| Option | Default | Meaning |\n| --- | --- | --- |\n"]
    for field in fields(options_class):
        if field.name in values:
            default = format_option_value(values[field.name])
            lines.append(f"| `{field.name}` | `{default}` | {describe_option(field)} |\n")
    return "".join(lines)


def _get_values(options: Options) -> dict[str, Any]:
    return {field.name: getattr(options, field.name) for field in fields(options)}


if __name__ == "__main__":
    write_file("docs/options.md", render_options_page().encode())
