"""Fixtures for both the tests and the doctests in zoo/."""

import gc

import pytest

import zoo

# As in the `zoo` command. Collections take a sixth of the time of importing and tracing.
gc.set_threshold(100_000)


@pytest.fixture
def restore_registry():
    """Removes the architectures that a test registers."""
    from zoo.architectures import ARCHITECTURES

    registered = dict(ARCHITECTURES)
    yield
    ARCHITECTURES.clear()
    ARCHITECTURES.update(registered)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def doctest_environment(request):
    """Give each doctest the name `zoo` and an empty working directory."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("restore_registry")
        request.getfixturevalue("doctest_namespace")["zoo"] = zoo
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
