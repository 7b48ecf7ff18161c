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


@pytest.fixture
def figure(record_property):
    """Has a measurement printed at the end of the run."""
    return lambda text: record_property("figure", text)


def pytest_terminal_summary(terminalreporter):
    passed = terminalreporter.stats.get("passed", ())
    for text in sorted(value for report in passed for key, value in report.user_properties if key == "figure"):
        terminalreporter.write_line(text)
