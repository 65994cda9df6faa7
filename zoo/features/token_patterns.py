"""Regular expressions, in the `regex` module's version 1 syntax, for tokens of a certain form.

They hold in every language, so no model splits such a token or extends it.
"""

# In scripts without spaces between words, a word may end after any character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
KEYCAP_SUFFIX = r"\ufe0f?\u20e3"
EMOJI = rf"\p{{ExtPict}}|\p{{RI}}|\p{{EMod}}|[0-9#*]{KEYCAP_SUFFIX}"

# A letter, mark, digit or underscore. Adjacent text in an unspaced script is not part of a token.
_WORD = rf"[\w--[{UNSPACED}\p{{ExtPict}}\u30fc\ufe0f\u20e3]]"
_HOST = rf"(?:{_WORD}{{1,63}}+(?:-{{1,2}}{_WORD}{{1,63}}+){{0,9}}+\.){{1,9}}"

_URL_PUNCTUATION = r"[.,;:!?'*|^\\]"
_URL_CHARACTER = rf"{_WORD}|[\-/#@$&+=%~]|(?<=[/=#_\-])[{UNSPACED}\u30fc]++"
# Punctuation counts only before more of the URL, and brackets only in pairs.
_URL_REST = (
    rf"(?:(?![,;|]https?://|'s\b|[.,;:!?][(\[]){_URL_PUNCTUATION}{{0,9}}+"
    rf"(?:(?!.{KEYCAP_SUFFIX})(?:{_URL_CHARACTER})"
    r"|\([^\s()]{0,200}+\)|\[[^\s\[\]]{0,200}+\]|\{[^\s{}]{0,200}+\}))++"
)
# Without a scheme, `www.` or a path, only these are certain: "it.is" may lack a space instead.
_TOP_LEVEL_DOMAINS = "com|org|net|edu|gov|mil|info|biz|io|dev|app|ai|co|uk|eu|fr|nl|ru|jp|cn|tv"
_DOMAIN = (
    rf"(?i:www)\.{_HOST}[A-Za-z]{{2,24}}"
    rf"|{_HOST}(?:{_TOP_LEVEL_DOMAINS}|COM|ORG|NET|EDU|GOV)(?:\.[a-z]{{2}})?(?![A-Za-z0-9])"
    r"|(?:[\p{Ll}\d\-]{1,63}+\.){1,9}[a-z]{2,24}(?=(?::\d+)?/\w)"
)
_URL = (
    r"(?:(?:[a-z]{2,9}\+)?[A-Za-z][A-Za-z0-9]{1,15}+://|mailto:|tel:(?=\+)"
    rf"|(?:{_DOMAIN})(?=:\d|/|[?#]\w)){_URL_REST}"
)
# Mailing list archives shorten the local part with an ellipsis.
_EMAIL_ADDRESS = (
    rf"(?=\S{{1,64}}@){_WORD}++(?:[.+%'=\-]{{1,2}}{_WORD}++)*+(?:\.\.\.|[+\-])?"
    rf"@{_HOST}(?:[A-Za-z]{{2,24}}|\p{{L}}{{2,24}})"
)
# Before a short number or a time, "@" means "at".
_HANDLE = (
    rf"@(?!\d{{1,4}}(?i:[ap]m)?\b){_WORD}{{1,100}}(?:(?:-|\.(?!\p{{Lu}})){_WORD}{{1,100}}){{0,9}}"
    rf"(?:@{_HOST}[a-z]{{2,24}})?"
)
_HASHTAG = r"[#＃](?=[\d_]*+\p{L})[\w--[\p{ExtPict}\ufe0f\u20e3]]{1,140}"

# A URL, a domain name, an e-mail address, a handle or a hashtag.
IDENTIFIER = (
    rf"(?<!{_WORD})(?:{_EMAIL_ADDRESS}|{_URL}|{_DOMAIN}|{_HANDLE}|{_HASHTAG})(?!{KEYCAP_SUFFIX})"
    rf"|(?<=#\w{{1,140}}){_HASHTAG}"
)
# Every `IDENTIFIER` contains a match of this, in the syntax of `re`.
IDENTIFIER_HINT = r"[@#＃]|\.[A-Za-z]{2}|:[/+]|mailto:"
