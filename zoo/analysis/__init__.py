"""Comparisons between runs, and error analysis."""
