"""brat's standoff format: NAME.txt with its spans in NAME.ann."""

import re
from collections.abc import Iterator
from pathlib import Path

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions
from zoo.corpora.formats.offsets import CODE_POINTS, RawSpan, infer_offset_unit, resolve_spans
from zoo.corpora.formats.source import Source
from zoo.errors import ZooError

_TEXT_BOUND = re.compile(r"T\S*\t(.+?) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\t(.*))?")


def detect_brat(source: Source, options: ReadOptions) -> Evidence:
    """Match a .txt file that has an .ann file beside it."""
    is_text = isinstance(source.file, Path) and source.file.suffix == ".txt"
    has_annotations = is_text and Path(source.name).with_suffix(".ann").is_file()
    return Evidence.SIGNATURE if has_annotations else Evidence.NONE


def read_brat(source: Source, options: ReadOptions) -> Contents:
    """Read the pair of files, given either one. Relations, events and notes are ignored."""
    if not isinstance(path := source.file, Path):
        raise ZooError(f"{source.name}: brat needs a .txt file and its .ann file")
    text_source = Source(path.with_suffix(".txt"), source.encoding)
    annotations = Source(path.with_suffix(".ann"), source.encoding)
    text = "".join(text_source.chunks(translate_newlines=False))
    numbered_spans = list(_parse_spans(annotations))
    unit = infer_offset_unit([(text, [span for _, span in numbered_spans])], CODE_POINTS)
    spans = []
    for number, span in numbered_spans:
        with annotations.locate_errors(number):
            spans += resolve_spans(text, [span], unit)
    document = Document(text=text, metadata={"id": path.stem}, spans=sorted(spans))
    return Contents(f"raw text with spans in {unit}", iter([document]))


def _parse_spans(annotations: Source) -> Iterator[tuple[int, RawSpan]]:
    """Yield each fragment of a discontinuous annotation as a span of its own."""
    for number, line in enumerate(annotations.lines(), 1):
        if not line.startswith("T"):
            continue
        if not (match := _TEXT_BOUND.fullmatch(line.strip())):
            raise annotations.make_error(number, "expected ID<tab>TYPE START END<tab>TEXT")
        for fragment in match[2].split(";"):
            start, end = map(int, fragment.split())
            yield number, RawSpan(start, end, match[1], None if ";" in match[2] else match[3])


FORMATS = [Format(name="brat", suffixes=(".ann",), detect=detect_brat, read=read_brat)]
