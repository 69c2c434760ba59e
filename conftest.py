"""Keep the tests, and the doctests outside ``tests``, away from the user's corpus cache."""

import os
from collections.abc import Iterator

import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "NEAT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
