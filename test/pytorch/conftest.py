import os

import pytest
import torch

from ttnn_validate import Validator, pytorch


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache, but downloaded models stay where they are."""
    home = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", os.path.join(home, "huggingface")))
        patch.setenv("XDG_CACHE_HOME", os.fspath(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def fresh_torch():
    torch.manual_seed(0)
    torch.compiler.reset()


@pytest.fixture(scope="session")
def check(private_cache):
    """`check`, on one worker that all tests share."""
    with Validator() as validator:
        yield lambda model, inputs, **options: pytorch.check(model, inputs, validator=validator, **options)
