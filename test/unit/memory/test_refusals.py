"""A peak includes the request that was refused."""

from support.builder import Builder, dram, i32s
from support.faults import fault, one_op
from ttnn_validate.model.types import Buffer


def at_the_peak(check, text, buffer):
    """The op at the peak, which must be the one that failed, and above the capacity."""
    profile = check(text, memory=True, fix_budget=0).memory
    peak = next(peak for peak in profile.peaks if peak.buffer is buffer)
    op = profile.ops[peak.step]
    assert op.place.loc == "bad"
    assert peak.size > profile.region(buffer).capacity
    return op


def test_in_dram(check):
    op = at_the_peak(check, fault("huge"), Buffer.DRAM)
    assert op.dram.peak * 12 >= 2000 * 2048 * 2048 * 2


def test_in_l1_small(check):
    at_the_peak(check, fault("l1_small"), Buffer.L1_SMALL)


def test_a_row_that_is_longer_than_l1(check):
    op = at_the_peak(check, fault("long_rows"), Buffer.L1)
    assert (op.scratch, op.is_short, op.at_least) == (4 << 19, True, False)


def test_a_padded_row_that_is_longer_than_l1(check):
    padding = {"padding": i32s(0, 0, 0, 0, 0, 0, 32, 32), "use_multicore": "true", "value": "0.0 : f32"}
    text = one_op("pad", [dram(1, 1, 2, 1 << 20, tiled=False)], dram(1, 1, 2, (1 << 20) + 64, tiled=False), **padding)
    assert at_the_peak(check, text, Buffer.L1).is_short


def test_an_op_that_cannot_be_sliced_has_a_lower_bound(check):
    g = Builder()
    slicing = "#ttnn.conv2d_slice_config<dram_height, 0>"
    result = g.conv2d(g.device(), (31, 2048), (512, 512), kernel=31, at="bad", conv2d_slice_config=slicing)
    op = at_the_peak(check, g.returning(result), Buffer.L1)
    assert op.is_short and op.at_least
