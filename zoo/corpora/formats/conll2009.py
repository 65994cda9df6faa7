"""CoNLL-2009: gold and predicted columns alternate, and one column for each predicate follows."""

import re
from dataclasses import replace

from zoo.corpora.formats.base import Contents, Evidence, Format, ReadOptions
from zoo.corpora.formats.conll import read_columns
from zoo.corpora.formats.source import Source

_GOLD_COLUMNS = "_,tokens,lemmas,_,xpos,_,feats,_,heads,_,deprels"
_FIRST_ROW = re.compile(r"1(\t[^\t]+){5}\t\D[^\t]*\t[^\t]+\t\d+\t(\d+|_)(\t[^\t]+){3,}")


def detect_conll2009(source: Source, options: ReadOptions) -> Evidence:
    """Match the first row, which has at least 13 cells and its head in the ninth."""
    is_match = _FIRST_ROW.fullmatch(next(filter(None, source.head), ""))
    return Evidence.SIGNATURE if is_match and not options.columns else Evidence.NONE


def read_conll2009(source: Source, options: ReadOptions) -> Contents:
    """Read the gold syntactic columns."""
    return read_columns(source, replace(options, columns=_GOLD_COLUMNS), is_ragged=True)


FORMATS = [Format(name="conll2009", detect=detect_conll2009, read=read_conll2009)]
