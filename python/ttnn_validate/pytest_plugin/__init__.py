"""`pytest --ttnn-validate`. pytest loads this in every run, so until it is asked for it only adds its flags."""

from __future__ import annotations

import pytest

from .flags import add_flags


def pytest_addoption(parser: pytest.Parser) -> None:
    add_flags(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """The mock must be there before a conftest.py imports ttnn."""
    if early_config.known_args_namespace.ttnn_validate:
        from .session import start

        start(early_config)
