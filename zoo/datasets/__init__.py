"""Named corpora, and `load_corpus`."""
