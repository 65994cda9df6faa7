"""The error that users see in place of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class ZooError(ValueError):
    """An error that the user can correct. The message is one line with the location and cause."""


def make_unknown_name_error(category: str, name: object, valid_names: Iterable[str]) -> ZooError:
    """An error for a `name` that is not among `valid_names`, with the closest match."""
    choices = list(valid_names)
    matches = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {matches[0]!r}?" if matches else ""
    return ZooError(f"Unknown {category} {name!r}.{hint} Choose from: {', '.join(choices)}")
