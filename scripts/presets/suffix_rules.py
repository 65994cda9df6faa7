"""Compressing a table of forms and lemmas to the suffix rules of a `Lexicon`."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from os.path import commonprefix

from zoo.tasks.lexicon import WORD_START

# An edit that fewer forms share applies to whole words only.
_MIN_FORM_COUNT = 2
# The number of characters to remove from the end of a form, and the text to append.
Edit = tuple[int, str]


def learn_suffix_rules(lemmas: Mapping[str, str]) -> dict[str, str]:
    """Return rules whose longest match gives each form in `lemmas` its lemma.

    A suffix has a rule if the most frequent edit of the forms that end in it differs from that of
    the next shorter suffix. An unknown word thus follows the forms that end as it does.
    """
    rules: dict[str, str] = {}

    def add_rules(suffix: str, edits: dict[str, Edit], inherited_edit: Edit | None) -> None:
        counts = Counter(edit for edit in edits.values() if edit[0] <= len(suffix))
        edit = max(sorted(counts), key=counts.__getitem__, default=None)
        minimum_count = 1 if suffix.startswith(WORD_START) else _MIN_FORM_COUNT
        if edit and counts[edit] >= minimum_count and counts[edit] > counts[inherited_edit]:
            rules[suffix] = suffix[: len(suffix) - edit[0]] + edit[1]
            inherited_edit = edit
        if counts[inherited_edit] == len(edits):
            return
        groups: dict[str, dict[str, Edit]] = defaultdict(dict)
        for form, form_edit in edits.items():
            groups[form[-len(suffix) - 1 :]][form] = form_edit
        for longer_suffix, group in sorted(groups.items()):
            add_rules(longer_suffix, group, inherited_edit)

    edits = {WORD_START + form: _compute_edit(form, lemma) for form, lemma in lemmas.items()}
    add_rules("", edits, None)
    return rules


def _compute_edit(form: str, lemma: str) -> Edit:
    stem_length = len(commonprefix([form, lemma]))  # noqa: RUF071 (not paths)
    return len(form) - stem_length, lemma[stem_length:]
