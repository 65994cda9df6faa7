"""Trains `en-tokenizer`: `python -m scripts.presets.tokenizer`."""
