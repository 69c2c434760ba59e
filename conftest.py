"""Keep the tests, and the doctests outside ``tests``, away from the user's corpus cache."""

import os
from collections.abc import Iterator

import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent  # the workers share it, so that each corpus is prepared once
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "NEAT_CACHE", str(folder / "cache"))
        yield
