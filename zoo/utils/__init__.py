"""Filesystem, download, environment and process helpers."""
