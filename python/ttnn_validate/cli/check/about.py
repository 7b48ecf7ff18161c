"""`--version` and `--list-ops`."""

from __future__ import annotations

import importlib.metadata
import sys
from types import MappingProxyType

from ...device.bindings.coverage import coverage
from ...device.wheel import ttnn_version
from ...reports.terminal import Terminal

_ANSWERS = MappingProxyType({True: "yes", False: "no", None: "-"})


def print_version() -> int:
    Terminal(sys.stdout).line(f"ttnn-validate {importlib.metadata.version('ttnn-validate')} (ttnn {ttnn_version()})")
    return 0


def print_ops() -> int:
    # NumPy is slow to load, and `--version` does not need it.
    from ...host.coverage import has_values

    terminal = Terminal(sys.stdout)
    ops = coverage()
    values = [has_values(op.op) for op in ops]
    rows = [(op.op, _ANSWERS[op.covered], _ANSWERS[known], op.reason) for op, known in zip(ops, values, strict=True)]
    terminal.table(("op", "covered", "values", "remark"), rows)
    terminal.line(f"{sum(op.covered for op in ops)} of {len(ops)} ops are covered")
    computing = values.count(True) + values.count(False)
    terminal.line(f"of the {computing} that make or change a tensor, {values.count(True)} have values to compare")
    return 0
