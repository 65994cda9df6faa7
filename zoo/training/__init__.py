"""The one training loop, its schedules, and export."""

from zoo.utils import environment  # noqa: F401
