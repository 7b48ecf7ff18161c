"""Values are held in the data type that TT-NN returns, whatever the IR declares."""

from pathlib import Path

import numpy as np

from support.builder import Builder, dram
from ttnn_validate.golden import arrays
from ttnn_validate.validation.analyses.accuracy import analysis


def reshaped(actual, declared):
    b = Builder()
    x = b.argument(dram(32, 64, dtype=actual))
    return b.returning(b.op("reshape", x, to=dram(64, 32, dtype=declared), shape="[64 : i32, 32 : i32]"))


def test_integers_survive_in_a_result_that_is_wider_than_declared(check):
    x = np.arange(70_000, 70_000 + 32 * 64).reshape(32, 64)
    report = check(reshaped("u32", "u16"), inputs=[x], golden=[x.reshape(64, 32)])
    assert [finding.kind for finding in report.findings] == ["result_mismatch"]
    assert (report.verdict, report.accuracy.outputs[0].max_error) == ("pass", 0)


def test_a_result_that_is_narrower_than_declared_is_rounded_to_what_it_is(check):
    b = Builder()
    x = b.argument(dram(32, 32))
    report = check(b.returning(b.op("exp", x, to=dram(32, 32, dtype="f32"))), enable_golden=True)
    (row,) = report.accuracy.ops
    assert row.dtype == "bf16" and row.alone.rel_rms > 1e-3


def test_the_reference_and_the_inputs_are_opened_once(check, tmp_path, monkeypatch):
    text = reshaped("u32", "u16")
    (tmp_path / "reference.mlir").write_text(reshaped("u32", "u32"))
    np.savez(tmp_path / "inputs.npz", np.arange(70_000, 70_000 + 32 * 64).reshape(32, 64))
    opened = []
    for owner, name in ((analysis, "_read_reference"), (arrays, "_from_path")):
        read = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda path, read=read: opened.append(Path(path).name) or read(path))
    report = check(text, inputs=tmp_path / "inputs.npz", reference=tmp_path / "reference.mlir", fix_budget=0)
    assert (report.verdict, report.accuracy.outputs[0].max_error) == ("pass", 0)
    assert opened == ["reference.mlir", "inputs.npz"]
