"""A fix that would change what the graph means is dropped, whichever handler proposes it."""

from functools import partial

import pytest

from support.builder import Builder, dram, height_sharded, i32s, l1
from support.faults import one_op
from ttnn_validate.dialect.traits import written_positions
from ttnn_validate.handlers import Case, Diagnosis, Handler, Inapplicable, Kind, Proposal, Rewriter
from ttnn_validate.handwritten.python_help import python_fixes
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.model.failure import Failure, Severity
from ttnn_validate.validation.inputs.graph import Graph
from ttnn_validate.validation.problems import Problem

CACHE = (1, 32, 1024, 1024)
"""It takes 1,024 KiB of each core's L1."""


def allowed(text, operands=None, results=None, at="bad", **attributes):
    """Whether the rewriter lets the op at this location work on these types."""
    program = parse_program(text)
    op = next(op for op in program.ops() if op.location.name == at)
    rewriter = Rewriter(program)
    rewriter.convert_operands(op, operands or {})
    rewriter.convert_results(op, results or {})
    rewriter.set_attributes(op, attributes)
    try:
        rewriter.edits()
    except Inapplicable as reason:
        assert "nothing would change" not in str(reason)
        return False
    return True


def fill(g, cache, at="fill"):
    batch, heads, _, width = cache.type.shape
    g.op("fill_cache", cache, g.argument(dram(batch, heads, 32, width)), to=[], at=at, batch_offset="0 : i32")


def clashing_matmul(g):
    return g.matmul(g.argument(dram(2048, 512)), g.argument(dram(512, 2048)), "bad", blocks=(8, 8, 8))


def test_a_concat_on_the_wrong_axis_gets_no_reshape(check):
    report = check(one_op("concat", [dram(32, 64)] * 2, dram(32, 128), dim="0 : si32"), fix=True)
    assert (report.repair.verdict, report.repair.changes, report.findings[0].fixes) == ("fail", (), ())


@pytest.mark.parametrize(
    ("declared", "actual", "expected"),
    [
        ((1, 1, 128, 32), (2, 8, 8, 32), True),
        ((32, 64), (1, 1, 32, 64), True),
        ((32, 1), (32,), True),
        ((32, 1), (1, 32), False),
        ((64, 1), (32, 2), False),
        ((64, 32), (32, 64), False),
    ],
)
def test_a_result_is_reshaped_only_where_its_shape_is_spelled_otherwise(declared, actual, expected):
    assert allowed(one_op("relu", [dram(*actual)], dram(*declared)), results={0: dram(*actual)}) == expected


@pytest.mark.parametrize(("other", "expected"), [((6, 1, 32), True), ((1, 6, 32), False)])
def test_merged_axes_must_broadcast_as_before(other, expected):
    text = one_op("add", [dram(2, 3, 6, 32), dram(2, 3, 1, 32)])
    assert allowed(text, {0: dram(6, 6, 32), 1: dram(*other)}, {0: dram(6, 6, 32)}) == expected


@pytest.mark.parametrize(("axis", "expected"), [(1, True), (0, False)])
def test_merged_axes_must_keep_the_op_s_own(axis, expected):
    text = one_op("softmax", [dram(2, 16, 32)], dimension="2 : si32")
    assert allowed(text, {0: dram(32, 32)}, {0: dram(32, 32)}, dimension=f"{axis} : si32") == expected


@pytest.mark.parametrize(("length", "verdict"), [(1 << 16, "pass"), (1 << 17, "fail")])
def test_indices_are_narrowed_only_if_they_fit(check, length, verdict):
    g = Builder()
    types = [dram(1, length), dram(1, length, dtype="u16")]
    text = g.returning(*g.op("sort", g.argument(types[0]), to=types, descending="false", dim="1 : si8", stable="false"))
    report = check(text, strict=True, fix=True)
    assert (report.verdict, report.repair.verdict) == ("fail", verdict)


@pytest.mark.parametrize(
    ("op", "dtype", "through", "expected"),
    [
        ("reshape", "si32", "f32", False),
        ("reshape", "si32", "u32", False),
        ("reshape", "u16", "bf16", False),
        ("reshape", "bf16", "si32", False),
        ("reshape", "u16", "f32", True),
        ("reshape", "u8", "bf16", True),
        ("neg", "u16", "si32", False),
        ("neg", "f32", "bf16", True),
    ],
)
def test_a_cast_there_and_back_must_be_exact_on_whole_numbers(op, dtype, through, expected):
    types = {0: dram(32, 32, dtype=through)}
    assert allowed(one_op(op, [dram(32, 32, dtype=dtype)]), types, types) == expected


@pytest.mark.parametrize(
    ("rows", "dtype", "expected"), [(9999, "u32", True), (9999, "bf16", False), (99, "bf16", True)]
)
def test_indices_are_bounded_by_their_table(rows, dtype, expected):
    text = one_op("embedding", [dram(1, 32, dtype="si32"), dram(rows, 64)], dram(1, 32, 64))
    assert allowed(text, {0: dram(1, 32, dtype=dtype)}) == expected


@pytest.mark.parametrize(("length", "expected"), [(1 << 16, True), (1 << 17, False)])
def test_a_widening_cast_does_not_excuse_a_result_that_has_wrapped(length, expected):
    text = one_op("argmax", [dram(1, length)], dram(1, dtype="u32"), dim="1 : i32")
    assert allowed(text, results={0: dram(1, dtype="u16")}) == expected


def test_integers_that_are_held_as_floats_are_not_rounded():
    g = Builder()
    positions = g.op("typecast", g.argument(dram(32, 32, dtype="si32")), to=dram(32, 32, dtype="f32"))
    assert not allowed(g.returning(g.op("sin", positions, at="bad")), {0: dram(32, 32)})


@pytest.mark.parametrize("through_a_view", [False, True])
def test_an_argument_that_is_written_later_is_not_spilled(check, through_a_view):
    g = Builder()
    cache = g.argument(l1(32, 1024, 1024) if through_a_view else l1(*CACHE))
    product = clashing_matmul(g)
    written = cache
    if through_a_view:
        written = g.op("reshape", cache, to=l1(*CACHE), shape="[1 : i32, 32 : i32, 1024 : i32, 1024 : i32]")
    fill(g, written)
    g.free(cache)
    report = check(g.returning(product), fix=True)
    assert report.findings[0].kind == "cb_clash"
    assert not any("move" in change.summary for change in report.repair.changes)
    assert '"ttnn.to_memory_config"(%arg0)' not in report.repair.text


def test_a_write_in_a_callee_is_followed():
    cache = dram(1, 2, 64, 32).text
    text = f"""
    func.func private @write(%c: {cache}, %x: {cache}) {{
      "ttnn.copy"(%x, %c) : ({cache}, {cache}) -> ()
      return
    }}
    func.func @main(%c: {cache}, %x: {cache}) {{
      "func.call"(%c, %x) <{{callee = @write}}> : ({cache}, {cache}) -> () loc("bad")
      return
    }}"""
    assert not allowed(text, {0: l1(1, 2, 64, 32)})
    assert allowed(text, {1: l1(1, 2, 64, 32)})


@pytest.mark.parametrize(("copied_before", "expected"), [("fill", False), ("read", True)])
def test_a_copy_may_be_read_unless_it_is_stale(copied_before, expected):
    g = Builder()
    cache = g.argument(dram(1, 2, 64, 32))
    fill(g, cache)
    program = parse_program(g.returning(g.op("relu", cache, at="read")))
    ops = {op.location.name: op for op in program.ops()}
    rewriter = Rewriter(program)
    near = ops[copied_before]
    copy = rewriter.convert(ops["read"].operands[0], l1(1, 2, 64, 32), rewriter.before(near), near)
    rewriter.set_operand(ops["read"], 0, copy)
    if expected:
        assert rewriter.edits()
    else:
        with pytest.raises(Inapplicable, match="write in place"):
            rewriter.edits()


def test_an_edit_that_leaves_a_value_undefined_is_dropped():
    g = Builder()
    fill(g, g.op("relu", g.argument(dram(1, 2, 64, 32))))
    program = parse_program(g.returning())
    rewriter = Rewriter(program)
    rewriter.remove(next(program.ops()))
    with pytest.raises(Inapplicable, match="not defined"):
        rewriter.edits()


def test_a_user_s_handler_is_held_to_the_same_rules(check):
    class Reshaper(Handler):
        kind = Kind.RESULT_MISMATCH

        def explain(self, case):
            return Diagnosis("wrong", "shape")

        def propose(self, case):
            yield Proposal("own", "reshape it", lambda rewriter: rewriter.convert_results(case.op, {0: dram(64, 64)}))

    text = one_op("concat", [dram(32, 64)] * 2, dram(32, 128), dim="0 : si32")
    assert check(text, fix=True, handlers=(Reshaper(),)).repair.changes == ()


def test_optional_operands_do_not_shift_those_that_are_written():
    statistics = [dram(1, 32, 1, 1)] * 2
    for sizes, expected in (((1, 1, 1, 0, 0), [1, 2]), ((1, 0, 0, 1, 1), [])):
        text = one_op("batch_norm_training", [dram(1, 32, 32, 32), *statistics], operandSegmentSizes=i32s(*sizes))
        assert written_positions(next(parse_program(text).ops())) == expected


FUSED = (1, 64, 1536)
SHARDED = height_sharded(FUSED, (1, 0), 1)


def split_of_heads(fused):
    g = Builder()
    source = g.op("neg", g.argument(fused), at="maker")
    heads = {"to": [dram(1, 8, 64, 64)] * 3, "num_heads": "8 : ui32", "transpose_key": False}
    return g.returning(*g.op("split_query_key_value_and_split_heads", source, at="bad", **heads))


def test_a_split_of_heads_may_not_come_to_read_shards():
    assert not allowed(split_of_heads(dram(*FUSED)), {0: SHARDED})
    assert allowed(split_of_heads(dram(*FUSED)), {0: l1(*FUSED)})
    assert allowed(split_of_heads(height_sharded(FUSED, (0, 0), 2)), {0: SHARDED})
    assert allowed(split_of_heads(dram(*FUSED)), {0: SHARDED}, at="maker")


def test_nor_may_the_op_before_it_come_to_give_shards():
    program = parse_program(split_of_heads(dram(*FUSED)))
    rewriter = Rewriter(program)
    rewriter.retype_result(next(program.ops()), 0, SHARDED)
    with pytest.raises(Inapplicable, match="another order"):
        rewriter.edits()


def test_neither_a_user_s_handler_nor_the_help_for_a_script_shards_a_split_of_heads(check):
    class Mover(Handler):
        kind = Kind.OP_REJECTED
        pattern = ""

        def explain(self, case):
            return Diagnosis("refused", "in rows")

        def propose(self, case):
            for name, type in (("shard it", SHARDED), ("move it", l1(*FUSED))):
                yield Proposal(name, name, partial(Rewriter.convert_operands, op=case.op, types={0: type}))

    text = split_of_heads(dram(*FUSED, tiled=False))
    findings = check(text, fix_budget=0, handlers=(Mover(),)).findings
    assert [fix.summary for fix in findings[0].fixes] == ["move it"]

    graph = Graph.of_text(text)
    step = next(step for step in graph.schedule.steps if step.op.location.name == "bad")
    case = Case(Failure(step.index, "refused"), graph.program, graph.schedule, target=None)
    (fix,) = python_fixes(Problem(Mover(), Mover().explain(case), Severity.ERROR, None, [case]))
    assert "L1_MEMORY_CONFIG" in fix.summary
