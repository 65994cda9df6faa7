"""`ZooModel`, `build_model` and the training data pipeline."""

from zoo.utils import environment  # noqa: F401
