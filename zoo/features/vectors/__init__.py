"""Pretrained word vectors: file formats, the cache and the quantized table."""
