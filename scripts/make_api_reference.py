"""`python scripts/make_api_reference.py` writes docs/api.md from the signatures and docstrings.

Griffe reads the source without importing it.
"""

from collections.abc import Iterator
from pathlib import Path

import griffe
from griffe import DocstringSectionKind as SectionKind

REPOSITORY = Path(__file__).parents[1]
PAGE_PATH = REPOSITORY / "docs/api.md"

# The documented names of each module. `None` stands for all that it exports.
NAMES_BY_MODULE: dict[str, list[str] | None] = {
    "zoo": None,
    "zoo.blocks": None,
    "zoo.scoring": None,
    "zoo.corpora": ["Span", "Token", "convert", "detect_format", "open_sources", "to_spans"],
    "zoo.analysis.error_analysis": ["ErrorAnalysis"],
    "zoo.config": ["ModelConfig"],
}
_SECTION_TITLES = {
    SectionKind.parameters: "Arguments",
    SectionKind.attributes: "Attributes",
    SectionKind.returns: "Returns",
    SectionKind.yields: "Yields",
    SectionKind.raises: "Raises",
}
_MAX_SIGNATURE_WIDTH = 96
_INTRODUCTION = """\
# API reference

`python scripts/make_api_reference.py` writes this page from the docstrings, whose examples run as
doctests. [Options](options.md) lists the keywords of each model type.
"""


def render_api_reference() -> str:
    """Return the Markdown page."""
    package = griffe.load(
        "zoo",
        search_paths=[REPOSITORY],
        allow_inspection=False,
        docstring_parser="google",
        docstring_options={
            "warnings": False,
            "returns_multiple_items": False,
            "returns_named_value": False,
        },
    )
    index = ["| Module | Names |", "| --- | --- |"]
    paragraphs = []
    for path, names in NAMES_BY_MODULE.items():
        members = _get_members(package.modules_collection[path], names)
        links = (f"[`{name}`](#{(path + name).replace('.', '').lower()})" for name in members)
        index.append(f"| `{path}` | {', '.join(links)} |")
        paragraphs.append(f"## `{path}`")
        for name, member in members.items():
            paragraphs += _render_object(f"{path}.{name}", member, heading_level=3)
    return "\n\n".join([_INTRODUCTION + "\n" + "\n".join(index), *paragraphs]) + "\n"


def _get_members(module: griffe.Module, names: list[str] | None) -> dict[str, griffe.Object]:
    if names is None:
        names = [
            name
            for name, member in module.members.items()
            if member.is_alias and member.target_path.startswith(f"{module.path}.")
        ]
    members = {name: module[name] for name in sorted(names, key=str.lower) if name[0] != "_"}
    targets = {name: getattr(each, "final_target", each) for name, each in members.items()}
    return {name: target for name, target in targets.items() if not target.is_module}


def _render_object(path: str, definition: griffe.Object, heading_level: int) -> Iterator[str]:
    yield f"{'#' * heading_level} `{path}`"
    name, docstring = path.rpartition(".")[2], definition.docstring
    if definition.is_function or (definition.is_class and definition.parameters):
        yield f"```py\n{_format_signature(name, definition)}\n```"
    elif definition.is_attribute and definition.parent.is_module:
        yield f"```py\n{name} = {definition.value}\n```"
        if isinstance(definition.value, griffe.ExprCall):  # An instance has its class's docstring.
            docstring = definition.parent[definition.value.function.name].docstring
    for section in docstring.parsed if docstring else ():
        yield from _render_section(section)
    if definition.is_class and any(str(base).endswith("Enum") for base in definition.bases):
        yield f"**Members:** {', '.join(f'`{member}`' for member in definition.members)}"
    for name, member in definition.members.items() if definition.is_class else ():
        if member.docstring and (name == "__call__" or not name.startswith("_")):
            yield from _render_object(f"{definition.name}.{name}", member, heading_level + 1)


def _format_signature(name: str, definition: griffe.Function | griffe.Class) -> str:
    parameters: list[str] = []
    for parameter in definition.parameters:
        if parameter.name in ("self", "cls"):
            continue
        kind = parameter.kind.name
        prefix = {"var_positional": "*", "var_keyword": "**"}.get(kind, "")
        if kind == "keyword_only" and not any(each.startswith("*") for each in parameters):
            parameters.append("*")
        annotation = f": {parameter.annotation}" if parameter.annotation else ""
        default = f" = {parameter.default}" if parameter.default and not prefix else ""
        parameters.append(prefix + parameter.name + annotation + default)
    if definition.is_class:
        start, end = f"class {name}(", ")"
    else:
        start, end = f"{name}(", f") -> {definition.returns}"
    if len(line := start + ", ".join(parameters) + end) <= _MAX_SIGNATURE_WIDTH:
        return line
    return "\n".join([start, *(f"    {each}," for each in parameters), end])


def _render_section(section: griffe.DocstringSection) -> Iterator[str]:
    if section.kind is SectionKind.text:
        for paragraph in section.value.split("\n\n"):
            yield f"```pycon\n{paragraph}\n```" if paragraph.startswith(">>>") else paragraph
    elif section.kind in (SectionKind.returns, SectionKind.yields):
        yield f"**{_SECTION_TITLES[section.kind]}:** {section.value[0].description}"
    elif section.kind in _SECTION_TITLES:
        yield f"**{_SECTION_TITLES[section.kind]}**"
        yield "\n".join(
            f"- `{getattr(item, 'name', item.annotation)}`: {' '.join(item.description.split())}"
            for item in section.value
        )
    else:  # Any other heading, such as "Note:".
        yield f"**{section.title}:** {section.value.description}"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_api_reference(), "utf-8")
