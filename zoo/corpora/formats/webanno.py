"""WebAnno TSV 3, which INCEpTION exports. `PER[1]` marks the words of one span."""

import re

from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions
from zoo.corpora.formats.cells import build_sentence, build_span_document
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import Sentence

_SIGNATURE = "#FORMAT=WebAnno TSV 3"
_FIRST_LABEL_COLUMN = 3
_ANNOTATION = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_ESCAPE = re.compile(r"\\(.)")


def detect_webanno(source: Source, options: ReadOptions) -> Evidence:
    """Match the first line."""
    return Evidence.SIGNATURE if source.head[0].startswith(_SIGNATURE) else Evidence.NONE


def read_webanno(source: Source, options: ReadOptions) -> Contents:
    """Read the file as one document, with the spans of its named entity layer."""
    column, layer = _find_entity_column(source)
    sentences: list[Sentence] = []
    # The first word, the end and the type of each span, by sentence index and span id.
    spans: dict[tuple[int, str], tuple[int, int, str]] = {}
    for start, block in source.blocks():
        words: list[str] = []
        lines = []
        for number, line in enumerate(block, start):
            if line[0] == "#":
                continue
            if len(cells := line.split("\t")) <= column:
                raise source.make_error(number, f"expected {column + 1} WebAnno columns or more")
            if "." not in cells[0] or not words:  # "1-2.1" is a part of the word "1-2"
                words.append(_ESCAPE.sub(r"\1", cells[2]))
                lines.append(number)
            for label, span_id in _ANNOTATION.findall(cells[column]):
                if label != "_":
                    key = (len(sentences), span_id or f"line {number}")
                    first = spans[key][0] if key in spans else len(words) - 1
                    spans[key] = (first, len(words), _ESCAPE.sub(r"\1", label.strip("*")))
        if words:
            sentences.append(build_sentence({"tokens": words}, source, lines))
    document = build_span_document(sentences, [(key[0], *span) for key, span in spans.items()])
    return Contents(f"tokens, spans from {layer}", iter([document]))


def _find_entity_column(source: Source) -> tuple[int, str]:
    """Return the last feature of the named entity layer, or of the only custom span layer."""
    column, columns = _FIRST_LABEL_COLUMN, {}
    for line in source.head:
        if line.startswith("#T_SP="):
            layer, *features = line.removeprefix("#T_SP=").split("|")
            column += max(len(features), 1)
            offset = features.index("value") - len(features) if "value" in features else -1
            columns[layer] = column + offset
    layers = [layer for layer in columns if layer.endswith(".NamedEntity")]
    layers = layers or [layer for layer in columns if ".custom." in layer]
    if len(layers) != 1:
        cause = "WebAnno TSV needs one named entity layer or one custom span layer"
        raise source.make_error(1, f"{cause}. Export the project as CoNLL-U or CoNLL 2002")
    return columns[layers[0]], layers[0]


FORMATS = [Format(name="webanno", detect=detect_webanno, read=read_webanno)]
