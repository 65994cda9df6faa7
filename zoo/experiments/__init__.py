"""Recipes and their execution."""
