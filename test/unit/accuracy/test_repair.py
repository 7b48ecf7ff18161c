"""Losses of precision, from the finding to a module that validates on the mock."""

from pathlib import Path

import pytest

from support.builder import Builder, dram, host
from support.numbers import config, normal

EXAMPLES = Path(__file__).parents[3] / "examples" / "accuracy"


def softmax(**attributes):
    b = Builder()
    return b.returning(b.op("softmax", b.argument(dram(32, 64)), dimension="1 : si32", **attributes))


def products(count, fidelity):
    b = Builder()
    x = b.argument(dram(32, 64))
    for layer in range(count):
        x = b.matmul(x, b.argument(dram(64, 64)), at=f"layer{layer}", compute_config=config(fidelity, fp32=True))
    return b.returning(x)


def narrow_weights():
    b = Builder()
    x, weight = b.argument(dram(32, 64)), b.argument(host(64, 64, tiled=True))
    narrow = b.op("typecast", weight, to=host(64, 64, dtype="bfp_bf4", tiled=True))
    return b.returning(b.matmul(x, b.op("to_device", narrow, b.device(), to=dram(64, 64, dtype="bfp_bf4"))))


def narrow_convolution():
    b = Builder()
    narrow = "#ttnn.conv2d_config<weights_dtype = bfp_bf4, config_tensors_in_dram = true>"
    return b.returning(b.conv2d(b.device(), (8, 8), (32, 32), conv2d_config=narrow))


@pytest.mark.parametrize(
    ("text", "options", "op", "fix"),
    [
        ((EXAMPLES / "precision_loss.mlir").read_text(), {}, "matmul", "set packer_l1_acc = true"),
        (softmax(), {"inputs": [normal(32, 64) + 100]}, "softmax", "set numericStable = true"),
        (softmax(numericStable="true"), {"rel_rms": 0.01}, "softmax", "set math_approx_mode = false"),
        (products(1, "lofi"), {"rel_rms": 0.01}, "matmul", "set math_fidelity = hifi2"),
        (products(8, "lofi"), {}, "return", "in the 8 ops that add to it"),
        (narrow_weights(), {}, "typecast", "keep its result as bfp_bf8"),
        (narrow_convolution(), {}, "conv2d", "keep its weights as bfp_bf8"),
    ],
    ids=["accumulator", "overflow", "approximation", "fidelity", "many ops", "weights", "convolution"],
)
def test_the_smallest_change_is_verified_and_applied(check, text, options, op, fix):
    report = check(text, enable_golden=True, fix=True, **options)
    (finding,) = report.findings
    assert (finding.kind, finding.op.partition(".")[2]) == ("golden_mismatch", op)
    assert [(fix in offered.summary, offered.verified) for offered in finding.fixes] == [(True, True)]
    assert check(report.repair.text, enable_golden=True, **options).verdict == "pass"


def test_a_lowering_bug_gets_no_fix(check):
    report = check(EXAMPLES / "lowering_bug.mlir", reference=EXAMPLES / "attention_ttir.mlir", fix=True)
    assert [(finding.loc, finding.fixes) for finding in report.findings] == [("keys", ())]
    assert report.repair.verdict == "fail"


def test_without_goldens_values_are_not_checked(check):
    report = check(EXAMPLES / "precision_loss.mlir")
    assert (report.verdict, report.accuracy) == ("pass", None)


def test_each_chip_is_described_with_its_own_defaults(check):
    options = {"enable_golden": True, "rel_rms": 0.01, "fix_budget": 0}
    for board, fidelity in (("n150", "hifi3"), ("p150", "hifi4")):
        (finding,) = check(softmax(numericStable="true"), board=board, **options).findings
        assert f"it runs with {fidelity}" in finding.explanation


def test_an_op_that_the_host_cannot_compute_makes_the_verdict_incomplete(check):
    b = Builder()
    text = b.returning(b.op("dropout", b.argument(dram(32, 32)), prob="0.5 : f32", scale="2.0 : f32", seed="1 : ui32"))
    # Whoever made the golden drew other random numbers.
    assert [check(text, golden=golden).verdict for golden in (None, [normal(32, 32)])] == ["pass", "incomplete"]


def test_an_unreadable_reference_is_named(check, tmp_path):
    (tmp_path / "ttir.mlir").write_text("\nfunc.func @main( {")
    report = check(EXAMPLES / "lowering_bug.mlir", reference=tmp_path / "ttir.mlir")
    assert report.verdict == "invalid" and "ttir.mlir:2: " in report.error.message


def test_outputs_have_the_names_that_the_module_gives_them(check):
    lines = products(1, "hifi4").split("\n")
    (at,) = (number for number, line in enumerate(lines) if "func.func" in line)
    head, _, result = lines[at].rpartition(" -> ")
    type = result[result.index("tensor") : result.rindex(">") + 1]

    def label(attribute):
        lines[at] = f"{head} -> ({type} {{{attribute}}}) {{"
        return check("\n".join(lines), enable_golden=True).accuracy.outputs[0].name

    assert label('ttir.name = "logits"') == 'output 0 "logits"'
    assert label('jax.result_info = "result[0]"') == "output 0"


def test_flipped_choices_are_a_warning_until_a_threshold_is_set(check):
    b = Builder()
    x = b.argument(dram(32, 64))
    text = b.returning(b.op("gt", b.matmul(x, b.argument(dram(64, 64)), compute_config=config("lofi")), x))

    report = check(text, enable_golden=True)
    assert (report.verdict, [(each.op, each.severity) for each in report.findings]) == (
        "pass",
        [("ttnn.gt", "warning")],
    )
    assert check(text, enable_golden=True, min_agreement=1, fix_budget=0).verdict == "fail"


def test_a_fix_stands_although_choices_then_flip(check):
    b = Builder()
    product = b.matmul(b.argument(dram(512, 64)), b.argument(dram(64, 64)), compute_config=config("lofi", fp32=True))
    text = b.returning(product, b.op("gt", product, b.argument(dram(512, 64))))
    report = check(text, enable_golden=True, rel_rms=0.01, fix=True)
    assert (report.verdict, report.repair.verdict) == ("fail", "pass")
    (flips,) = check(report.repair.text, enable_golden=True, rel_rms=0.01).findings
    assert (flips.op, flips.severity) == ("ttnn.gt", "warning")
