import pytest

from support.builder import Builder, dram, l1, per_core
from support.faults import fault, one_op, passing
from support.places import CORPUS, EXAMPLES, needs_corpus
from ttnn_validate.ir.type_builder import tensor_type
from ttnn_validate.model.memory import AllocationRole
from ttnn_validate.model.types import Buffer, DType
from ttnn_validate.runtime.dispatch import Runtime

KIB = 1024
ALIGNMENT = 32


def matmul(graph):
    return graph.matmul(graph.argument(dram(2048, 1024)), graph.argument(dram(1024, 2048)), blocks=(8, 8, 8))


def into_l1(graph):
    return graph.op("add", *(graph.argument(l1(*per_core(kib))) for kib in (100, 100)))


def convolution(graph):
    return graph.conv2d(graph.device(), (64, 64), (32, 32))


def pooling(graph):
    return graph.max_pool2d(1, 32, 64, stride=2)


def beside_a_filler(build, filler):
    """The graph, with a tensor that holds so many bytes of every core's L1 from start to end."""
    graph = Builder()
    held = [graph.argument(tensor_type((64, filler // 2), DType.BF16, False, Buffer.L1))] if filler else []
    return graph.returning(build(graph), *held)


@pytest.mark.parametrize("build", [matmul, into_l1, convolution])
def test_a_tensor_of_the_headroom_still_fits_and_a_larger_one_does_not(check, build):
    headroom = check(beside_a_filler(build, 0), memory=True).memory.tightest()[0].headroom
    largest = headroom - headroom % ALIGNMENT
    fitting = check(beside_a_filler(build, largest), memory=True)
    assert fitting.verdict == "pass"
    assert fitting.memory.tightest()[0].headroom == headroom % ALIGNMENT
    too_large = check(beside_a_filler(build, largest + ALIGNMENT), memory=True, fix_budget=0)
    assert [finding.kind for finding in too_large.findings] == ["cb_clash"]
    assert too_large.memory.tightest()[0].headroom == headroom - largest - ALIGNMENT


def test_a_repeated_op_has_its_scratch_although_its_program_is_cached(check):
    graph = Builder()
    results = [build(graph) for build in (matmul, pooling, matmul, pooling)]
    ops = [op for op in check(graph.returning(*results), memory=True).memory.ops if op.device_op]
    assert [op.scratch for op in ops[:2]] == [op.scratch for op in ops[2:]]
    assert ops[0].scratch == 640 * KIB and ops[1].scratch > 0


def test_use_follows_the_life_of_each_tensor(check):
    graph = Builder()
    held = graph.op("neg", graph.argument(dram(*per_core(300))), to=l1(*per_core(300)))
    result = graph.op("relu", held, to=dram(*per_core(300)))
    graph.free(held)
    profile = check(graph.returning(result), memory=True).memory
    assert [op.l1.allocated for op in profile.ops] == [0, 300 * KIB, 300 * KIB, 0, 0]
    assert [op.dram.allocated * 12 for op in profile.ops] == [n * 64 * 300 * KIB for n in (1, 1, 2, 2, 2)]
    assert [[each.made for each in live] for live in profile.live()] == [[0], [0, 1], [0, 1, 2], [0, 2], [0, 2]]
    assert profile.listed_blocks() == 10
    assert profile.ops[2].l1_map == profile.ops[2].operands == (1,)


def test_the_peak_holds_the_intermediates(check):
    profile = check(beside_a_filler(convolution, 0), memory=True).memory
    op = profile.tightest()[0]
    inside = [profile.allocations[index] for index in op.l1_map]
    assert op.l1.allocated == 0
    assert inside and {each.role for each in inside} == {AllocationRole.INTERMEDIATE}
    assert op.l1.peak >= op.scratch + sum(each.size for each in inside)


@pytest.mark.parametrize("name", ["clash", "l1_oom", "fragmentation", "conv_oom", "conv_overflow"])
def test_the_op_that_l1_fails_is_the_one_that_is_short(check, name):
    plain, measured = (check(fault(name), memory=memory, fix_budget=0) for memory in (False, True))
    assert plain.memory is None
    assert measured.findings == plain.findings
    op = measured.memory.tightest()[0]
    assert op.is_short and op.step == plain.findings[0].steps[0]
    assert bool(op.refused) == (op.scratch is None) == (plain.findings[0].kind in ("l1_oom", "l1_fragmentation"))


def test_what_the_program_cache_holds_is_no_tensor(check):
    profile = check(fault("l1_small"), memory=True, fix_budget=0).memory
    kept = [each for each in profile.allocations if each.buffer is Buffer.L1_SMALL and each.freed is None]
    assert {each.role for each in kept} == {AllocationRole.KEPT}
    assert sum(each.size for each in kept) == profile.ops[-1].l1_small.allocated


def test_an_op_that_did_not_run_has_no_figure_for_scratch(check):
    op = check(one_op("levitate", [dram(32, 32)]), memory=True).memory.ops[1]
    assert (op.scratch, op.headroom) == (None, None)


def test_a_crash_leaves_the_other_ops_measured(check):
    report = check(EXAMPLES / "crash.mlir", memory=True, fix_budget=0)
    assert [op.step for op in report.memory.ops if op.scratch is None] == list(report.findings[0].steps)


def test_only_the_run_that_asks_is_measured(check, monkeypatch):
    submit, measuring = Runtime.submit, []

    def noting(self, binary, target, options, *more, **keywords):
        measuring.append(options.memory)
        return submit(self, binary, target, options, *more, **keywords)

    monkeypatch.setattr(Runtime, "submit", noting)
    check(passing())
    # A graph that passes needs no second run for its verdict.
    check(passing(), memory=True)
    assert measuring == [False, True]
    check(fault("clash"), memory=True, fix=True)
    assert measuring[2] and set(measuring[3:]) == {False}


@needs_corpus
def test_every_op_of_a_real_model_is_measured_and_nothing_leaks(check):
    report = check(CORPUS / "models/segformer_vision_layer_O2.mlir", memory=True, check_memory_leak=True)
    assert report.verdict == "pass"
    for op, live in zip(report.memory.ops, report.memory.live(), strict=True):
        assert op.scratch is not None
        assert sum(each.size for each in live) == op.dram.allocated + op.l1.allocated + op.l1_small.allocated
