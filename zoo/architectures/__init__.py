"""The registry, and a short module for each family of architectures."""

# In the order that `zoo list` shows them.
# isort: off
from zoo.architectures import recurrent, window, char_word  # noqa: F401
from zoo.architectures import transition_parser, joint, tokenizer  # noqa: F401

# isort: on
from zoo.architectures.registry import (
    ARCHITECTURES,
    Architecture,
    get_architecture,
    is_built_in,
    register,
)

__all__ = ["ARCHITECTURES", "Architecture", "get_architecture", "is_built_in", "register"]
