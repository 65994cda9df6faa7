"""A Keras 3 model zoo for tagging, named entities and dependency parsing.

Names are imported on first use, so only building and training a model load TensorFlow.
`__init__.pyi` lists them.
"""

import lazy_loader

from zoo.utils.imports import explain_missing_packages as _explain_missing_packages
from zoo.utils.telemetry import disable_telemetry as _disable_telemetry
from zoo.version import VERSION as __version__  # noqa: F401

_disable_telemetry()

_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = _explain_missing_packages()(_import_name)
