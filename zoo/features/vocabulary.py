"""Strings to embedding rows."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

UNKNOWN = 1


class Vocabulary:
    """Assigns ids from 2 on: 0 is padding and 1 is any OOV entry."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.ids = {entry: row for row, entry in enumerate(entries, start=2)}

    def __len__(self) -> int:
        return len(self.ids) + 2

    def look_up(self, entries: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.ids.get, entries, repeat(UNKNOWN)), np.int32)

    def add_entries(self, entries: Iterable[str], max_size: int | None = None) -> "Vocabulary":
        """A copy with new entries at the end, so that trained rows keep their meaning."""
        return Vocabulary([*dict.fromkeys([*self.ids, *entries])][:max_size])
