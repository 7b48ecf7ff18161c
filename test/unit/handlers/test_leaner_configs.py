"""Configs with which an op needs less L1."""

import re

from support.builder import Builder, dram, host, i32s
from support.faults import one_op
from ttnn_validate.dialect import attributes as spell
from ttnn_validate.handlers.kinds.cb_overflow import BufferOverflow
from ttnn_validate.handlers.remedies.compute import leaner_compute_proposals


def deep_convolution():
    g = Builder()
    sizes = {"batch_size": 1, "groups": 1, "in_channels": 48, "input_height": 1, "input_width": 24, "out_channels": 48}
    window = {"dilation": i32s(1, 1), "kernel_size": i32s(1, 128), "padding": i32s(0, 64), "stride": i32s(1, 1)}
    tensors = map(g.argument, (dram(1, 1, 24, 48), host(48, 48, 1, 128), host(1, 1, 1, 48)))
    result = g.op(
        "conv2d",
        *tensors,
        g.device(),
        to=dram(1, 1, 25, 48),
        compute_config=spell.compute_config(packer_l1_acc=True),
        conv2d_config=spell.conv2d_config(weights_dtype="bf16", config_tensors_in_dram=True),
        **{name: spell.integer(size, "i32") for name, size in sizes.items()},
        **window,
    )
    return g.returning(result)


def test_a_convolution_that_no_slicing_fits_gets_a_leaner_compute_config(check):
    report = check(deep_convolution(), fix=True)
    (fix,) = report.findings[0].fixes
    assert fix.validates and fix.lowers_precision
    assert fix.summary.startswith("set packer_l1_acc = false, which leaves the error of its sums of 6,144 terms at 0.1")
    assert "fp32_dest_acc_en = true, packer_l1_acc = false" in report.repair.text
    assert report.repair.changes[0].summary == fix.summary


def test_giving_up_the_f32_accumulator_says_what_it_costs(check):
    class OnlyCompute(BufferOverflow):
        pattern = None

        def propose(self, case):
            return leaner_compute_proposals(case)

    g = Builder()
    factors = g.argument(dram(4096, 512)), g.argument(dram(512, 4096))
    product = g.matmul(*factors, blocks=(2, 16, 16), compute_config=spell.compute_config())
    (fix,) = check(g.returning(product), fix=True, handlers=(OnlyCompute(),)).findings[0].fixes
    assert fix.validates and fix.lowers_precision and "fp32_dest_acc_en = false" in fix.summary
    before, after = re.search(r"512 terms from ([\d.]+)% to ([\d.]+)% when emulated", fix.summary).groups()
    # Rounding the result to bf16 alone makes 0.16%.
    assert 0.1 < float(before) < 0.3 and 0.5 < float(after) < 5


def test_a_fix_that_keeps_the_precision_comes_first(check):
    g = Builder()
    factors = g.argument(dram(4096, 512)), g.argument(dram(512, 4096))
    product = g.matmul(*factors, blocks=(2, 16, 16), compute_config=spell.compute_config(packer_l1_acc=True))
    (fix,) = check(g.returning(product), fix=True).findings[0].fixes
    assert fix.validates and not fix.lowers_precision


def test_an_attention_with_wide_heads_gets_smaller_chunks(check):
    operands = [dram(1, 2, 8, 512), *[dram(2, 2, 1024, 512)] * 2, dram(2, dtype="si32", tiled=False)]
    text = one_op("scaled_dot_product_attention_decode", operands, operandSegmentSizes=i32s(1, 1, 1, 0, 1, 0))
    repair = check(text, fix=True).repair
    assert repair.verdict == "pass" and "k_chunk_size = 32" in repair.text
