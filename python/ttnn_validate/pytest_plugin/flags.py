"""The plugin's flags."""

from __future__ import annotations

import pytest

_SWITCHES = (
    ("enable-golden", "report each call's own loss of precision"),
    ("kernels", "compute the values that are read as real kernels on the simulator"),
    ("memory", "measure the memory of every call, for the JSON and the page"),
    ("strict", "fail a test whose values are not known, instead of skipping it"),
)
REPORTS = ("json", "html", "junit", "sarif")


def add_flags(parser: pytest.Parser) -> None:
    add = parser.getgroup("ttnn-validate").addoption
    add("--ttnn-validate", action="store_true", help="run TT-NN on a mock device, with emulated values")
    add("--ttnn-board", metavar="NAME", help="the board to mock (default: n150)")
    add("--ttnn-op-timeout", metavar="SECONDS", type=float, help="after which one call of TT-NN is a hang")
    for name, meaning in _SWITCHES:
        add(f"--ttnn-{name}", action="store_true", help=meaning)
    for name in REPORTS:
        add(f"--ttnn-{name}", metavar="FILE", help=f"write the tests' findings as {name.upper()}")
