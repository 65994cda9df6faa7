"""CoNLL-U, and CoNLL-X, whose ten columns are in the same order."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from zoo.corpora.columns import MISSING_LABEL
from zoo.corpora.document import Document
from zoo.corpora.formats.base import (
    Contents,
    Evidence,
    Format,
    ReadOptions,
    require_sentences,
    wrap_sentences,
)
from zoo.corpora.formats.cells import build_sentence, format_rows
from zoo.corpora.formats.records import find_id
from zoo.corpora.formats.schema_inference import is_majority
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import EmptyNode, Sentence, Token
from zoo.corpora.tag_schemes import is_span_tag
from zoo.errors import ZooError

_FIELDS = ("tokens", "lemmas", "upos", "xpos", "feats", "heads", "deprels", "deps", "misc")
# In order of priority. The first key of each column is the one that is written.
_MISC_KEYS = {"chunks": ("Chunk=", "chunk="), "ner": ("NER=", "ner=", "NE=", "ne=", "name=")}
# One search for this is much faster than one for each key.
_SPAN_ATTRIBUTE = re.compile(r"=(?:[BIMELSU]-|[BIO_](?![^|\s]))")
_MISC_SAMPLE_SIZE = 1000
_FIRST_ROW = re.compile(r"(1|1-\d+|0\.1)(\t[^\t]*){9}")
_DOCUMENT_ID = re.compile(r"# newdoc id = (.+)")
_RANGE_ID = re.compile(r"([0-9]{1,20})-([0-9]{1,20})")
_EMPTY_NODE_ID = re.compile(r"[0-9]+\.[0-9]+")
_SPACE_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}
_ESCAPED_SPACES = {escape: space for space, escape in _SPACE_ESCAPES.items()}
_ESCAPE_SEQUENCE = re.compile(r"\\[strn]|\\u[0-9A-Fa-f]{4}")
_EMPTY_TOKEN_CELLS = ("_",) * 8
_COMMENT_KEY = re.compile(r"#\s*(\w*)")


def detect_conllu(source: Source, options: ReadOptions) -> Evidence:
    """Match the first row. One with more than ten cells is left to the `conll` reader."""
    row = next((line for line in source.head if line[:1] not in ("", "#")), "")
    if source.suffix == ".conllu":
        return Evidence.SIGNATURE if row.count("\t") < 10 else Evidence.NONE
    return Evidence.SIGNATURE if _FIRST_ROW.fullmatch(row) else Evidence.NONE


def read_conllu(source: Source, options: ReadOptions) -> Contents:
    """Read the sentences with all that `format_conllu` needs to write them back."""
    fields, misc_keys = _find_columns(source)
    names = [name for name in fields if name not in ("deps", "misc")]
    names += [f"{column} from {key} in MISC" for column, key in misc_keys.items()]
    return Contents(", ".join(names), _wrap_with_ids(_read_sentences(source, fields, misc_keys)))


def _find_columns(source: Source) -> tuple[list[str], dict[str, str]]:
    """Scan the whole file for the fields that have a value, and the MISC keys of span tags."""
    patterns = {
        name: re.compile(rf"\n[0-9]+\t(?:[^\t\n]*\t){{{index}}}(?!_[ \t\n]|_$)")
        for index, name in enumerate(_FIELDS)
        if name != "tokens"
    }
    values: dict[str, list[str]] = {key: [] for keys in _MISC_KEYS.values() for key in keys}
    for text in source.read_whole_lines(peek=True):
        text = "\n" + text
        patterns = {name: each for name, each in patterns.items() if not each.search(text)}
        for key, sample in values.items() if _SPAN_ATTRIBUTE.search(text) else ():
            if len(sample) < _MISC_SAMPLE_SIZE and key in text:
                sample += re.findall(rf"[\t|]{key}([^\t\n|]*)[^\t\n]*$", text, re.MULTILINE)
    misc_keys = {}
    for column, keys in _MISC_KEYS.items():
        for key in reversed(keys):  # other tools use the same keys for other values
            if is_majority([is_span_tag(tag) or tag == MISSING_LABEL for tag in values[key]]):
                misc_keys[column] = key
    return [name for name in _FIELDS if name not in patterns], misc_keys


def _read_sentences(
    source: Source, fields: Sequence[str], misc_keys: Mapping[str, str]
) -> Iterator[Sentence]:
    indices = {name: _FIELDS.index(name) + 1 for name in fields}
    comments: list[str] = []
    expected_ids: list[str] = []
    for start, block in source.blocks():
        comment_count = 0
        for line in block:
            if line[0] != "#":
                break
            comment_count += 1
        comments += block[:comment_count]
        if not (rows := block[comment_count:]):
            continue

        # One split serves the whole sentence. The line feed marks where each row began, so
        # the ids can only match if every row is a word with ten cells.
        cells = ("\n" + "\t\n".join(rows)).split("\t")
        if len(expected_ids) < len(rows):
            expected_ids = [f"\n{number + 1}" for number in range(len(rows))]
        lines: Sequence[int] = range(start + comment_count, start + len(block))
        multiword_tokens: Sequence[Token] = ()
        empty_nodes: Sequence[EmptyNode] = ()
        if len(cells) != 10 * len(rows) or cells[::10] != expected_ids[: len(rows)]:
            cells, lines, multiword_tokens, empty_nodes = _classify_rows(rows, lines, source)
            comments += [row for row in rows if row[0] == "#"]

        columns = {name: cells[index::10] for name, index in indices.items()}
        for column, key in misc_keys.items():
            columns[column] = [_get_attribute(cell, key) or "O" for cell in cells[9::10]]
        # "_" is a value in FEATS, but not in a sentence that nobody has annotated.
        if "feats" in columns and cells[3] == "_" and _is_unannotated(cells):
            del columns["feats"]
        sentence = build_sentence(columns, source, lines)
        sentence.origin = (source.name, start)
        sentence.comments = tuple(comments)
        sentence.multiword_tokens, sentence.empty_nodes = multiword_tokens, empty_nodes
        if sentence.misc or multiword_tokens:
            sentence.space_after = _read_spaces(sentence)
        sentence.from_conllu = True
        header = "\n".join(["", *comments])
        sentence.starts_document = "\n# newdoc" in header
        sentence.starts_paragraph = "\n# newpar" in header
        comments = []
        yield sentence


def _is_unannotated(cells: Sequence[str]) -> bool:
    return all(cell == "_" for index in range(2, 8) for cell in cells[index::10])


def _wrap_with_ids(sentences: Iterable[Sentence]) -> Iterator[Document]:
    for part in wrap_sentences(sentences):
        if not part.is_continuation:
            matches = filter(None, map(_DOCUMENT_ID.match, part[0].comments))
            part.metadata.update(("id", match[1]) for match in matches)
        yield part


def _classify_rows(
    rows: Sequence[str], lines: Sequence[int], source: Source
) -> tuple[list[str], list[int], tuple[Token, ...], tuple[EmptyNode, ...]]:
    """Return the cells of the words, their line numbers, multiword tokens and empty nodes."""
    word_cells: list[str] = []
    word_lines: list[int] = []
    tokens: list[Token] = []
    empty_nodes = []
    range_line = 0
    for line, row in zip(lines, rows, strict=True):
        cells = row.split("\t")
        if len(cells) != 10 and row[0] != "#":
            raise source.make_error(line, f"CoNLL-U has 10 tab-separated columns, not {len(cells)}")
        if cells[0] == str(len(word_lines) + 1):
            word_cells += cells
            word_lines.append(line)
        elif match := _RANGE_ID.fullmatch(cells[0]):
            start, end, range_line = int(match[1]) - 1, int(match[2]), line
            if start != len(word_lines) or end <= start or (tokens and start < tokens[-1].end):
                raise source.make_error(
                    line, f"the range {cells[0]} does not match the words after it"
                )
            tokens.append(Token(cells[1], start, end, tuple(cells[2:])))
        elif _EMPTY_NODE_ID.fullmatch(cells[0]):
            empty_nodes.append(EmptyNode(len(word_lines), cells[0], cells[1], tuple(cells[2:])))
        elif row[0] != "#":
            hint = ". Is the blank line before it missing?" if cells[0] == "1" else ""
            cause = f"word {len(word_lines) + 1} has the id {cells[0][:40]!r}{hint}"
            raise source.make_error(line, cause)
    if not word_lines:
        raise source.make_error(lines[0], "the sentence has no words")
    if tokens and tokens[-1].end > len(word_lines):
        cause = f"the range ends at word {tokens[-1].end}, but the sentence has {len(word_lines)}"
        raise source.make_error(range_line, cause)
    return word_cells, word_lines, tuple(tokens), tuple(empty_nodes)


def _read_spaces(sentence: Sentence) -> list[str]:
    """Return the whitespace after each word according to the MISC cells."""
    spaces = list(map(_parse_space, sentence.misc or "_" * len(sentence)))
    for _, start, end, cells in sentence.multiword_tokens:
        spaces[start : end - 1] = [""] * (end - start - 1)
        if cells and (space := _parse_space(cells[-1])) != " ":
            spaces[end - 1] = space
    return spaces


@lru_cache(maxsize=4096)
def _parse_space(misc: str) -> str:
    if "SpaceAfter=No" in misc:
        return ""
    escaped = misc.partition("SpacesAfter=")[2].partition("|")[0]
    space = _ESCAPE_SEQUENCE.sub(
        lambda match: _ESCAPED_SPACES.get(match[0]) or chr(int(match[0][2:], 16)), escaped
    )
    return space if space.isspace() else " "


@lru_cache(maxsize=4096)
def _set_space(misc: str, space: str) -> str:
    """Return the MISC cell `misc` with attributes that encode `space`."""
    attributes = [
        attribute
        for attribute in misc.split("|")
        if attribute != "_" and not attribute.startswith(("SpaceAfter=", "SpacesAfter="))
    ]
    if space != " ":
        attributes.append(f"SpacesAfter={_escape_spaces(space)}" if space else "SpaceAfter=No")
    return "|".join(attributes) or "_"


def _escape_spaces(spaces: str) -> str:
    return "".join(_SPACE_ESCAPES.get(space) or f"\\u{ord(space):04X}" for space in spaces)


def _get_attribute(cell: str, key: str) -> str:
    return f"|{cell}".partition(f"|{key}")[2].partition("|")[0]


def format_conllu(documents: Iterable[Document]) -> Iterator[str]:
    """Yield the text of each sentence."""
    pairs = ((each, sentence) for each in documents for sentence in require_sentences(each))
    for number, (document, sentence) in enumerate(pairs, 1):
        ids = range(1, len(sentence) + 1)
        columns = [getattr(sentence, name) for name in _FIELDS[:-1]]
        misc, token_rows = _format_spacing(sentence)
        rows = format_rows(sentence, [ids, *columns, _add_span_tags(sentence, misc)])
        node_rows = [
            (node.word_index, "\t".join([node.id, node.form, *node.cells]))
            for node in sentence.empty_nodes
        ]
        # The sort is stable, so an empty node precedes a range at the same index.
        for index, row in sorted(node_rows + token_rows, key=lambda pair: pair[0])[::-1]:
            rows.insert(index, row)
        yield "\n".join([*_format_comments(document, sentence, number), *rows, "\n"])


def _format_spacing(sentence: Sentence) -> tuple[list[str], list[tuple[int, str]]]:
    """Return the words' MISC cells, and the row of each multiword token with its word index."""
    misc = list(sentence.misc or "_" * len(sentence))
    spaces = sentence.spaces
    # Cells that already encode the spacing stay verbatim.
    has_spacing = sentence.space_after is not None or sentence.offsets is not None
    is_stale = has_spacing and spaces != _read_spaces(sentence)
    if is_stale:
        misc = list(map(_set_space, misc, spaces))
    token_cells = []
    for form, start, end, cells in sentence.multiword_tokens:
        token_cells.append([f"{start + 1}-{end}", form, *(cells or _EMPTY_TOKEN_CELLS)])
        if is_stale:
            token_cells[-1][-1] = _set_space(token_cells[-1][-1], spaces[end - 1])
            misc[start:end] = [_set_space(cell, " ") for cell in misc[start:end]]
    starts = [token.start for token in sentence.multiword_tokens]
    if sentence.space_before:
        cells_of_first, index = (token_cells[0], -1) if 0 in starts else (misc, 0)
        cells_of_first[index] = _set_attribute(
            cells_of_first[index], "SpacesBefore=", _escape_spaces(sentence.space_before)
        )
    return misc, list(zip(starts, map("\t".join, token_cells), strict=True))


def _add_span_tags(sentence: Sentence, misc: list[str]) -> list[str]:
    for column, (key, *_) in _MISC_KEYS.items():
        if (tags := getattr(sentence, column)) is None:
            continue
        if "|" in "".join(tags):
            raise ZooError(f"{sentence.location}: CoNLL-U cannot represent '|' in {column}")
        cells = zip(misc, tags, strict=True)
        misc = [_set_attribute(cell, key, tag) for cell, tag in cells]
    return misc


def _set_attribute(cell: str, key: str, value: str) -> str:
    if cell == "_":
        return key + value
    attributes = [key + value if old.startswith(key) else old for old in cell.split("|")]
    return "|".join(attributes if key + value in attributes else [*attributes, key + value])


def _format_comments(document: Document, sentence: Sentence, number: int) -> Sequence[str]:
    if sentence.from_conllu:
        return sentence.comments
    keys = {match[1] for match in map(_COMMENT_KEY.match, sentence.comments) if match}
    document_id = sentence_id = None
    if document.metadata and sentence is document[0]:
        document_id = find_id(document.metadata, "document")
        sentence_id = find_id(document.metadata, "sentence") if len(document) == 1 else None
        if sentence.offsets and sentence.starts_document:  # the record is a text
            document_id = document_id or find_id(document.metadata, "id")
        elif len(document) == 1:
            sentence_id = sentence_id or find_id(document.metadata, "id")
    comments = []
    if sentence.starts_document and (document_id or number > 1) and "newdoc" not in keys:
        comments.append(f"# newdoc id = {document_id}" if document_id else "# newdoc")
    if "sent_id" not in keys:
        comments.append(f"# sent_id = {sentence_id or number}")
    if sentence.starts_paragraph and "newpar" not in keys:
        comments.append("# newpar")
    comments += sentence.comments
    if "text" not in keys:
        comments.append(f"# text = {sentence.text}")
    return comments


FORMATS = [
    Format(
        name="conllu",
        detect=detect_conllu,
        read=read_conllu,
        write=format_conllu,
        output_suffix=".conllu",
    ),
    Format(name="conllx", suffixes=(".conllx",), read=read_conllu),
]
