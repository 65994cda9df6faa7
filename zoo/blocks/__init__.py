"""Embedders, encoders and heads, written with `keras.ops` alone.

Keras is imported when a block is first used, so that listing the architectures stays fast.
`__init__.pyi` lists the names.
"""

import lazy_loader

from zoo.utils import environment  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
