import os

import pytest

from ttnn_validate import Validator


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.fspath(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def check(private_cache):
    """`validate`, without the cache, on one worker that all tests share."""
    with Validator() as validator:
        yield lambda graph, **options: validator.validate(graph, **{"cache": False, **options})
