"""The rows of Hugging Face's `universal_dependencies`, whose loader applies `str` to each cell."""

from itertools import accumulate, compress

from zoo.corpora.columns import MISSING_LABEL
from zoo.corpora.formats.records import parse_literal
from zoo.corpora.sentence import Token

_NONE = "None"


def repair_hub_cells(cells: dict[str, list[str]]) -> tuple[Token, ...]:
    """Rewrite `cells` in CoNLL-U's terms, and return the multiword tokens that were among them.

    Features arrive as the text of a dictionary. Multiword tokens and empty nodes arrive as words
    whose head is "None". Cells from any other source are left unchanged.
    """
    heads, feats = cells.get("heads", []), cells.get("feats", [])
    if _NONE not in heads and not any(cell == _NONE or cell.startswith("{'") for cell in feats):
        return ()
    is_word = [head != _NONE for head in heads]
    for name in cells.keys() & {"xpos", "feats", "heads", "deprels"}:
        cells[name] = [MISSING_LABEL if cell == _NONE else cell for cell in cells[name]]
    if feats:
        cells["feats"] = list(map(_format_features, cells["feats"]))
    if all(is_word) or not any(is_word):
        return ()

    forms = cells["tokens"]
    # An empty node has a tag, and a multiword token has none.
    tags = cells.get("upos") or cells.get("xpos") or [MISSING_LABEL] * len(forms)
    for name, values in cells.items():
        cells[name] = list(compress(values, is_word))
    tokens: list[Token] = []
    for index, start in enumerate(accumulate(is_word)):
        if not is_word[index] and tags[index] == MISSING_LABEL:
            # The range is not stored. Words that are fused in the token are taken to be two.
            prefixes = list(accumulate(cells["tokens"][start : start + 8]))
            end = start + (prefixes.index(forms[index]) + 1 if forms[index] in prefixes[1:] else 2)
            if end <= len(cells["tokens"]) and (not tokens or tokens[-1].end <= start):
                tokens.append(Token(forms[index], start, end))
    return tuple(tokens)


def _format_features(cell: str) -> str:
    features = parse_literal(cell) if cell.startswith("{") else None
    if not isinstance(features, dict):
        return cell
    return "|".join(f"{name}={value}" for name, value in features.items()) or MISSING_LABEL
