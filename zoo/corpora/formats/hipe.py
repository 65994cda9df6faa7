"""The TSV of the HIPE shared tasks, in which a flag in MISC ends a sentence."""

from collections.abc import Iterator

from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions, wrap_sentences
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import Sentence

_HEADER = "TOKEN\tNE-COARSE-LIT\t"
_SENTENCE_END_FLAGS = {"EndOfSentence", "PySBDSegment"}


def detect_hipe(source: Source, options: ReadOptions) -> Evidence:
    """Match the header."""
    return Evidence.SIGNATURE if source.head[0].startswith(_HEADER) else Evidence.NONE


def read_hipe(source: Source, options: ReadOptions) -> Contents:
    """Read the words and their coarse, literal entity types."""
    return Contents("tokens, ner from NE-COARSE-LIT", wrap_sentences(_build_sentences(source)))


def _build_sentences(source: Source) -> Iterator[Sentence]:
    starts_document = False
    for start, block in source.blocks():
        rows: dict[int, list[str]] = {}
        for number, line in enumerate(block, start):
            cells = line.split("\t")
            if line.startswith(_HEADER) or (line[0] == "#" and len(cells) == 1):
                starts_document |= "document_id" in line
                is_end = False
            elif len(cells) < 3:
                raise source.make_error(number, f"HIPE has 10 columns, not {len(cells)}")
            else:
                rows[number] = cells
                is_end = not _SENTENCE_END_FLAGS.isdisjoint(cells[-1].split("|"))
            if rows and (is_end or number == start + len(block) - 1):
                words, tags = ([row[index] for row in rows.values()] for index in (0, 1))
                sentence = build_sentence({"tokens": words, "ner": tags}, source, list(rows))
                sentence.starts_document, starts_document, rows = starts_document, False, {}
                yield sentence


FORMATS = [Format(name="hipe", detect=detect_hipe, read=read_hipe)]
