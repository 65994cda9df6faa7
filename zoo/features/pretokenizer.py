"""Splits text into segments, the units that the tokenizer model labels with boundaries."""

import re
from functools import cache

import regex

from zoo.features.token_patterns import EMOJI, IDENTIFIER, IDENTIFIER_HINT, KEYCAP_SUFFIX, UNSPACED

_SPACE = r"[\s\x1c-\x1f]"
_LETTER = rf"[\p{{L}}--[{UNSPACED}\p{{ExtPict}}]]"
_LETTERS = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d]{{0,99}}"
_DIGITS = rf"(?:\d(?!{KEYCAP_SUFFIX})){{1,100}}[\p{{M}}\u200c\u200d]*"
# A flag, or one character with its combining marks and joined emoji.
_GRAPHEME = (
    r"(?:\p{RI}{2}|.)(?:[\p{M}\u200c\U000E0020-\U000E007F]|(?<![\x00-\x7f])\p{EMod}"
    r"|\u200d\p{ExtPict}?){0,99}"
)
# A fast path for most words and punctuation marks. The other patterns would match the same.
_COMMON_SEGMENT = r"""[A-Za-z]{1,100}+(?=[ \n,)]|\. )|[,.'"()?!:;\-](?=[\x00-\x7f])"""
_IDENTIFIER_HINT = re.compile(IDENTIFIER_HINT)
# Other than a grapheme, only an identifier has both punctuation and more characters.
_FIXED_TOKEN = regex.compile(rf"{EMOJI}|[@#＃]\w|.+[.:@]")
_STRAIGHT_QUOTES = str.maketrans("‘’ʼ“”", "'''\"\"")


def pretokenize_text(text: str) -> list[str]:
    """Return identifiers, runs of letters, runs of digits and other graphemes.

    An identifier is a URL, a domain name, an e-mail address, a handle or a hashtag. Each segment
    has its trailing whitespace, so their concatenation is `text` without its leading whitespace.

    >>> pretokenize_text("It's 42nd (@ada_l)")
    ['It', "'", 's ', '42', 'nd ', '(', '@ada_l', ')']
    """
    has_identifiers = _IDENTIFIER_HINT.search(text) is not None
    return _compile_segment_pattern(has_identifiers).findall(text.lstrip())


def is_fixed_token(segment: str) -> bool:
    """Return whether `segment`, without whitespace, is an identifier or an emoji sequence."""
    return _FIXED_TOKEN.match(segment) is not None


def normalize_segment(segment: str) -> str:
    """Return the network's input: trailing whitespace is one space, and quotes are straight."""
    if (stripped := segment.rstrip()) != segment:
        segment = stripped + " "
    return segment if segment.isascii() else segment.translate(_STRAIGHT_QUOTES)


@cache
def _compile_segment_pattern(has_identifiers: bool) -> regex.Pattern[str]:
    """`IDENTIFIER` is slow to compile, so a process that needs none does not pay for it."""
    identifiers = (
        [rf"(?=[^\s@#＃.:]{{0,64}}+[@#＃.:]\S)(?:{IDENTIFIER})"] if has_identifiers else []
    )
    alternatives = "|".join([_COMMON_SEGMENT, *identifiers, _LETTERS, _DIGITS, _GRAPHEME])
    return regex.compile(rf"(?:{alternatives}){_SPACE}*+", regex.VERSION1)
