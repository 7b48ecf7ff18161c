"""Every binding runs on the mock, and TT-NN returns what the IR declares."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import pytest

from bindings import older, one_chip, two_chips
from bindings.graphs import describe, run_cases
from ttnn_validate.device.bindings.configs import DEVICE_GRID
from ttnn_validate.device.bindings.coverage import coverage
from ttnn_validate.device.bindings.registry import BINDINGS
from ttnn_validate.device.calls import Name
from ttnn_validate.device.plan import Planner
from ttnn_validate.device.target import DeviceOptions
from ttnn_validate.ir.reader import parse_program

DEVICES = {
    "n150": ((*one_chip.CASES, *older.ONE_CHIP), "1x1"),
    "n300": ((*two_chips.CASES, *older.TWO_CHIPS), "1x2"),
    "p150": (two_chips.BLACKHOLE_CASES, "1x1"),
    "galaxy": (two_chips.GALAXY_CASES, "2x4"),
}


@cache
def failures_on(board):
    cases, mesh = DEVICES[board]
    return run_cases(cases, mesh, DeviceOptions(board=board))


@pytest.mark.parametrize(("board", "case"), [(b, case) for b, (cases, _) in DEVICES.items() for case in cases], ids=str)
def test_op_runs(board, case):
    assert describe(failures_on(board)[case]) == []


def test_every_binding_has_a_case():
    assert {case.name for cases, _ in DEVICES.values() for case in cases} == set(BINDINGS)


def test_coverage_of_the_dialect():
    entries = coverage()
    assert len({entry.op for entry in entries}) == len(entries) == 190
    assert sum(entry.covered for entry in entries) == 182
    assert all(entry.reason for entry in entries if not entry.covered)


def test_coverage_does_not_import_ttnn():
    code = "import sys, ttnn_validate.device.bindings.coverage; sys.exit('ttnn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def planned(case):
    (_, op, _) = parse_program(case.function("f", "1x1")).functions[0].ops
    return Planner(skips_host_data=True)(op)


def test_the_grid_of_a_conv3d_config_never_reaches_ttnn():
    case = next(case for case in one_chip.CASES if case.op == "conv3d" and "conv3d_config" not in case.attributes)
    config = "conv3d_config = #ttnn.conv3d_config<c_in_block = 32, compute_with_storage_grid_size = #ttcore.grid<1x1>>"
    plan = planned(replace(case, attributes=f"{case.attributes}, {config}"))
    assert plan.expression.kwargs["config"].kwargs["compute_with_storage_grid_size"] == DEVICE_GRID


def test_a_conv3d_without_a_compute_config_gets_that_of_the_runtime():
    case = next(case for case in one_chip.CASES if case.op == "conv3d")
    config = planned(case).expression.kwargs["compute_kernel_config"]
    assert config.kwargs == {"math_fidelity": Name("MathFidelity.HiFi4"), "fp32_dest_acc_en": True}


def test_a_paged_decode_that_is_not_causal_gets_no_config_of_ours():
    case = next(case for case in one_chip.CASES if case.op == "paged_scaled_dot_product_attention_decode")
    assert "program_config" not in planned(replace(case, attributes="is_causal = false")).expression.kwargs
