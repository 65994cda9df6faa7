"""Detecting dev and test sentences in unlabelled text, whatever their tokenization."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from zoo.corpora import Sentence

# Penn Treebank's bracket escapes, and everything but letters and digits.
_IGNORED_PATTERN = re.compile(r"-[lr][rsc]b-|[\W_]")
# Lengths are in UTF-8 bytes, so that a Chinese character counts for more than a Latin letter.
# A shorter sentence, such as "Thank you", is excluded only by an exact match.
_MIN_SUBSTRING_BYTES = 16
# About eight English words.
_SHINGLE_BYTES = 40


class HeldOutIndex:
    """The held-out sentences, by their letters and digits alone.

    A sentence matches if it equals one, is part of one, contains one, or shares a long substring
    with one. Word and sentence boundaries, case, punctuation and Unicode form are irrelevant.

    >>> index = HeldOutIndex([Sentence(["I", "do", "n't", "know", "."])])
    >>> Sentence(["I", "don’t", "know"]) in index, Sentence(["I", "know"]) in index
    (True, False)
    """

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._keys = {key for sentence in sentences for key in _compute_keys(sentence)}
        self._joined_keys = b"\n".join(self._keys)
        self._shingles: defaultdict[bytes, tuple[bytes, ...]] = defaultdict(tuple)
        for key in self._keys:
            if len(key) >= _MIN_SUBSTRING_BYTES:
                for start in range(max(1, len(key) - _SHINGLE_BYTES + 1)):
                    shingle = key[start : start + _SHINGLE_BYTES]
                    self._shingles[shingle[:_MIN_SUBSTRING_BYTES]] += (shingle,)

    def __contains__(self, sentence: Sentence) -> bool:
        return bool(self._keys) and any(map(self._matches_key, _compute_keys(sentence)))

    def _matches_key(self, key: bytes) -> bool:
        if key in self._keys:
            return True
        if _MIN_SUBSTRING_BYTES <= len(key) < _SHINGLE_BYTES and key in self._joined_keys:
            return True
        for start in range(len(key) - _MIN_SUBSTRING_BYTES + 1):
            shingles = self._shingles.get(key[start : start + _MIN_SUBSTRING_BYTES])
            if shingles and key.startswith(shingles, start):
                return True
        return False


def _compute_keys(sentence: Sentence) -> Iterator[bytes]:
    """Yield the key of the words and, as "de el" is written "del", that of the surface text."""
    texts = [" ".join(sentence.tokens)]
    if sentence.multiword_tokens:
        texts.append(sentence.text)
    for text in texts:
        folded = unicodedata.normalize("NFKD", text).casefold()
        key = _IGNORED_PATTERN.sub("", folded) or "".join(folded.split())
        yield key.encode(errors="replace")
