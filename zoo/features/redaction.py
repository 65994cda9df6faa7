"""Keeping training text out of saved models."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from zlib import crc32

# An e-mail address or handle, a URL, or a domain name.
_ADDRESS = re.compile(r"@[^\W_]|[^\W_]@|://|[^\W_]{2}\.[^\W\d_]{2}")


def is_address(text: str) -> bool:
    """Whether `text` holds an e-mail address, a handle, a URL or a domain name."""
    return _ADDRESS.search(text) is not None


def hash_word(word: str) -> int:
    """32 bits: enough to tell a corpus's words apart, and too few to identify an address."""
    return crc32(word.encode(errors="replace"))


def redact_address(text: str) -> str:
    """`text` or, if it holds an address, its first character and its hash."""
    return text if text.isalpha() or not is_address(text) else f"{text[0]}#{hash_word(text):08x}"


@dataclass(frozen=True)
class HashedWords:
    """A set of words that stores only their hashes. It serves the OOV scores.

    >>> "Time" in HashedWords().add_words(["Time", "flies"])
    True
    """

    hashes: frozenset[int] = frozenset()

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and hash_word(word) in self.hashes

    def add_words(self, words: Iterable[str]) -> Self:
        """A copy that also holds `words`."""
        return type(self)(self.hashes.union(map(hash_word, set(words))))
