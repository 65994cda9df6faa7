"""Make the presets' table of word vectors. Saved models read it, so it must never change.

python -m scripts.presets.vectors VECTORS.txt OUT.h5
"""

import sys

from zoo.features.vectors.loading import load_vectors
from zoo.features.vectors.table import VectorTable

# The table has the common words, and the rarer ones that are all letters, as names are.
_COMMON_WORD_COUNT, _BITS = 50_000, 2

if __name__ == "__main__":
    vectors = load_vectors(sys.argv[1])
    names = [word for word in vectors.words if word.isalpha()]
    VectorTable.select(vectors, _COMMON_WORD_COUNT, names, _BITS).save(sys.argv[2])
