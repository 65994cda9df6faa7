"""The defaults that replace an architecture's own when `backbone` is set."""

from typing import Any

# Pretrained states need fewer epochs and a lower learning rate than randomly initialized ones.
_COMMON_DEFAULTS: dict[str, Any] = {"base_epochs": 6, "learning_rate": 2e-3}
# The transformer dominates the prediction time, so the layers above it are not reduced for speed.
_DEFAULTS_BY_TYPE: dict[str, dict[str, Any]] = {
    "char-word": {"language_model": 0.0, "spelling": "lstm"},
    "joint": {"learning_rate": 3e-3, "units": 190, "dropout": 0.25},
}


def get_backbone_defaults(type_name: str) -> dict[str, Any]:
    """The option values for the architecture `type_name` with a backbone.

    >>> get_backbone_defaults("joint")["base_epochs"]
    6
    """
    return _COMMON_DEFAULTS | _DEFAULTS_BY_TYPE.get(type_name, {})
