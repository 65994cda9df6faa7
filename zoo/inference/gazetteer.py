"""Known names with their entity types, which override a model's entities."""

import os
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence

from zoo.corpora import Sentence, from_spans, to_spans
from zoo.errors import ZooError
from zoo.features.pretokenizer import normalize_segment, pretokenize_text
from zoo.inference.gazetteer_files import read_gazetteer_entries
from zoo.utils.filesystem import PathLike

GazetteerSource = Mapping[str, str] | PathLike

# How many tokens of a name can precede a predicted sentence boundary that it overrides.
_MAX_LOOKBACK_TOKENS = 10
_PREFIX_LENGTH = 4
# Tokenized English separates this clitic in the middle of a run of letters.
_SPACE_BEFORE_NEGATION = re.compile(r" (?=n't\b)", re.IGNORECASE)


class Gazetteer:
    """Matches names case-sensitively on token boundaries, however they are tokenized.

    Args:
        source: A mapping from name to entity type, or the path of a file of names and types.

    Raises:
        ZooError: If a name or type is empty or not a string, or a name has two types.

    >>> sentence = Sentence(["AT", "&", "T", "rose"])
    >>> Gazetteer({"AT&T": "ORG"}).annotate(sentence)
    >>> sentence.ner
    ['B-ORG', 'I-ORG', 'I-ORG', 'O']
    """

    def __init__(self, source: GazetteerSource) -> None:
        # Keys hold no whitespace, so a name's key is the concatenation of its tokens' keys.
        self._entries: dict[str, tuple[tuple[str, str], ...]] = {}
        for location, name, entity_type in _iterate_entries(source):
            self._add_entry(location, name, entity_type)
        self._sorted_keys = sorted(self._entries)
        # Most words start no name, and a set lookup rejects them faster than a binary search.
        prefixes = {key[:_PREFIX_LENGTH] for key in self._entries}
        self._prefixes = {each[:end] for each in prefixes for end in range(_PREFIX_LENGTH + 1)}

    def _add_entry(self, location: str, name: object, entity_type: object) -> None:
        if not (
            isinstance(name, str)
            and isinstance(entity_type, str)
            and (key := _make_key(name))
            and entity_type.strip()
        ):
            raise ZooError(
                f"{location}: expected a name and an entity type, both non-empty strings. "
                f"Received: {name!r:.60}, {entity_type!r:.60}"
            )
        entity_type = " ".join(entity_type.split())
        entries = self._entries.get(key, ())
        for other_name, other_type in entries:
            if other_type != entity_type and _split_segments(other_name) == _split_segments(name):
                raise ZooError(
                    f"{location}: {name!r:.60} has two types, {other_type!r} and {entity_type!r}"
                )
        if (name, entity_type) not in entries:
            self._entries[key] = (*entries, (name, entity_type))

    def annotate(self, sentence: Sentence) -> None:
        """Write the matches into `sentence.ner`, removing the entities that they overlap."""
        length = len(sentence)
        is_matched, spans = [False] * length, []
        for _, start, end, entity_type in sorted(self._find_matches(sentence)):
            if not any(is_matched[start:end]):
                is_matched[start:end] = [True] * (end - start)
                spans.append((start, end, entity_type))
        if sentence.ner is not None and not spans:
            return
        spans += [s for s in to_spans(sentence.ner or ()) if not any(is_matched[s[0] : s[1]])]
        sentence.ner = from_spans(spans, length)
        confidences = sentence.confidences or {}
        pairs = zip(is_matched, confidences.get("ner") or [1.0] * length, strict=True)
        sentence.confidences = confidences | {"ner": [1.0 if hit else old for hit, old in pairs]}

    def crosses_boundary(self, tokens: Sequence[str], start: int, boundary: int, end: int) -> bool:
        """Return whether a name in `tokens[start:end]` has tokens on both sides of `boundary`."""
        start = max(start, boundary - _MAX_LOOKBACK_TOKENS)
        keys = _make_keys(tokens[start : min(end, boundary + _MAX_LOOKBACK_TOKENS)])
        candidates = self._find_candidates(keys, boundary - start)
        return any(start + match_end > boundary for _, match_end, _ in candidates)

    def _find_matches(self, sentence: Sentence) -> Iterator[tuple[int, int, int, str]]:
        """Yield `(-character_count, start, end, type)`, which sorts longest first."""
        forms = sentence.surface_forms if sentence.multiword_tokens else None
        keys = _make_keys(forms or sentence.tokens)
        for start, end, key in self._find_candidates(keys, len(keys)):
            # Equal keys are not sufficient: "therapist" must not match "the rapist".
            forms = forms or sentence.surface_forms
            text = "".join(forms[start:end]).rstrip()
            for name, entity_type in self._entries[key]:
                if name == text or _split_segments(name) == _split_segments(text):
                    yield -len(key), start, end, entity_type

    def _find_candidates(
        self, keys: Sequence[str], start_count: int
    ) -> Iterator[tuple[int, int, str]]:
        """Yield each run of `keys` that starts before `start_count` and joins to a name's key."""
        sorted_keys, key_count = self._sorted_keys, len(self._sorted_keys)
        for start in range(start_count):
            if keys[start][:_PREFIX_LENGTH] not in self._prefixes:
                continue
            prefix, index = "", 0
            for end in range(start, len(keys)):
                prefix += keys[end]
                index = bisect_left(sorted_keys, prefix, index)
                if index == key_count or not sorted_keys[index].startswith(prefix):
                    break
                if sorted_keys[index] == prefix and keys[end]:
                    yield start, end + 1, prefix


def _iterate_entries(source: GazetteerSource) -> Iterable[tuple[str, object, object]]:
    if isinstance(source, str | os.PathLike):
        return read_gazetteer_entries(source)
    if not hasattr(source, "items"):  # A pandas Series is not a Mapping, but works.
        raise ZooError(
            "gazetteer must be a mapping from name to entity type, or the path of a file. "
            f"Received: {source!r:.60}"
        )
    return (("gazetteer", name, entity_type) for name, entity_type in source.items())


def _normalize_text(text: str) -> str:
    return text if text.isascii() else normalize_segment(unicodedata.normalize("NFC", text))


def _make_key(text: str) -> str:
    return "".join(_normalize_text(text).split())


def _make_keys(tokens: Sequence[str]) -> Sequence[str]:
    joined = "".join(tokens)
    return tokens if joined.isascii() and " " not in joined else list(map(_make_key, tokens))


def _split_segments(text: str) -> list[str]:
    """Return the pretokenizer's segments, which ignore the spacing around punctuation."""
    text = _SPACE_BEFORE_NEGATION.sub("", _normalize_text(text))
    return [segment.rstrip() for segment in pretokenize_text(text)]
