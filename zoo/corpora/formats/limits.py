"""Size limits. Input above the first three is rejected; they far exceed what real text has."""

MAX_WORD_CHARACTERS = 10_000
MAX_SENTENCE_WORDS = 50_000
MAX_LINE_CHARACTERS = 10_000_000

# A longer document is streamed in parts, which bounds memory.
MAX_PART_WORDS = 50_000
MAX_PART_CHARACTERS = 1_000_000
