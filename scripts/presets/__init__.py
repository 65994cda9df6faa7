"""Builds the presets in weights/. weights/README.md lists the commands."""
