"""Saved models, and prediction without Keras."""
