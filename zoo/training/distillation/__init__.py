"""Knowledge distillation: teachers label plain text, and a fast student trains on the result."""

from zoo.training.distillation.distiller import distill_model

__all__ = ["distill_model"]
