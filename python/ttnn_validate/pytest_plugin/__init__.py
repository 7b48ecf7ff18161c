"""`pytest --ttnn-validate`. pytest loads this in every run, so until it is asked for it only adds its flags."""

from __future__ import annotations

import pytest

SWITCHES = (
    ("enable-golden", "report each call's own loss of precision"),
    ("kernels", "compute the values that are read as real kernels on the simulator"),
    ("memory", "measure the memory of every call, for the JSON and the page"),
    ("strict", "fail a test whose values are not known, instead of skipping it"),
)
REPORTS = ("json", "html", "junit", "sarif")


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("ttnn-validate").addoption
    add("--ttnn-validate", action="store_true", help="run TT-NN on a mock device, with emulated values")
    add("--ttnn-board", metavar="NAME", help="the board to mock (default: n150)")
    add("--ttnn-op-timeout", metavar="SECONDS", type=float, help="after which one call of TT-NN is a hang")
    for name, meaning in SWITCHES:
        add(f"--ttnn-{name}", action="store_true", help=meaning)
    for name in REPORTS:
        add(f"--ttnn-{name}", metavar="FILE", help=f"write the tests' findings as {name.upper()}")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """The mock must be there before a conftest.py imports ttnn."""
    if early_config.known_args_namespace.ttnn_validate:
        from .session import start

        start(early_config)
