"""Imports of dependencies that an installation may lack."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import ParamSpec, TypeVar

from zoo.errors import ZooError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# The import names of requirements/training.txt.
TRAINING_PACKAGES = frozenset(
    {"keras", "matplotlib", "onnx", "pypdf", "reportlab", "scipy", "sklearn", "tensorflow"}
)
_KERAS_BACKENDS = frozenset({"jax", "torch"})


def import_optional(module: str, extra: str | None = None) -> ModuleType:
    """Import a dependency that the base installation does not include.

    Args:
        module: The module's full name, such as `"pyarrow.parquet"`.
        extra: The extra in `setup.cfg` that installs it, if there is one.

    Returns:
        The module.

    Raises:
        ZooError: If it cannot be imported. The message has the installation command.

    >>> import_optional("json").dumps([1])
    '[1]'
    """
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        is_missing = (error.name or package).partition(".")[0] == package
        cause = str(error).partition("\n")[0]
        problem = "is not installed" if is_missing else f"cannot be imported ({cause})"
        raise _make_package_error(package, extra, problem) from error


@contextmanager
def explain_missing_packages() -> Iterator[None]:
    """Raise a `ZooError` with the installation command if a training dependency is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in TRAINING_PACKAGES | _KERAS_BACKENDS:
            raise
        raise _make_package_error(package) from None


def require_keras(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make `function` raise a `ZooError` before any work if Keras is not installed.

    Keras is not imported, which takes seconds. A missing backend is reported when it is.
    """

    @wraps(function)
    def call_function(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        if find_spec("keras") is None:
            raise _make_package_error("keras")
        with explain_missing_packages():
            return function(*arguments, **keywords)

    return call_function


def _make_package_error(
    package: str, extra: str | None = None, problem: str = "is not installed"
) -> ZooError:
    if extra:
        remedy = f'Install the {extra} extra, in the project\'s directory: pip install ".[{extra}]"'
    elif package in TRAINING_PACKAGES:
        remedy = "Install everything, with TensorFlow, in the project's directory: pip install ."
    else:
        remedy = f"Install it: pip install {package}"
    if package == "tensorflow":
        remedy += " (or install jax, and set KERAS_BACKEND=jax)"
    return ZooError(f"{package} is required but {problem}. {remedy}")
