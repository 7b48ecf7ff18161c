"""The guard on fixes looks only at what is near an edit, and must say what it would say of the whole program."""

import random
import re
from collections import Counter
from contextlib import suppress

from support.builder import Builder, dram, i32s, l1
from support.many_faults import exp_of_integers, graph_of
from ttnn_validate.handlers import Inapplicable, Rewriter, meaning
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.ir.type_builder import interleaved_like
from ttnn_validate.model.types import Buffer, DType

SHAPE = (1, 2, 32, 32)


def random_program(rng):
    """Views, copies, writes in place, and whole numbers with and without bounds."""
    g = Builder()
    values = [g.argument(dram(*SHAPE)), g.argument(l1(*SHAPE)), g.argument(dram(*SHAPE, dtype="si32"))]
    for _ in range(10):
        first, second = rng.choice(values[-4:]), rng.choice(values)
        name = rng.choice(["relu", "eq", "maximum", "typecast", "to_memory_config", "reshape", "fill_cache", "gather"])
        if name == "fill_cache":
            g.op(name, first, second, to=[], batch_offset="0 : i32")
        elif name == "gather":
            values.append(g.op(name, second, first, dim="3 : i32"))
        elif name == "reshape":
            values.append(g.op(name, first, shape=i32s(*SHAPE)))
        elif name in ("eq", "maximum"):
            values.append(g.op(name, first, second))
        else:
            values.append(g.op(name, first, to=another_type(rng, first.type, [SHAPE])))
    return parse_program(g.returning(*rng.sample(values, 2)))


def another_type(rng, type, shapes=(SHAPE, SHAPE, SHAPE, (1, 1, 64, 32))):
    dtype = rng.choice([type.dtype, type.dtype, type.dtype, DType.F32, DType.I32, DType.U16])
    return interleaved_like(type, shape=rng.choice(shapes), dtype=dtype, buffer=rng.choice([Buffer.DRAM, Buffer.L1]))


def edit_at_random(rng, rewriter, ops):
    op = rng.choice(ops)
    position = rng.randrange(len(op.operands))
    way = rng.randrange(5)
    if way == 0:
        rewriter.set_operand(op, position, rng.choice([value for each in ops for value in each.operands]))
    elif way == 1:
        rewriter.remove(op)
    elif way == 2 and op.results:
        rewriter.retype_result(op, 0, another_type(rng, op.results[0].type, [SHAPE]))
    elif way == 3 and op.results:
        rewriter.convert_results(op, {0: another_type(rng, op.results[0].type)})
    else:
        rewriter.convert_operands(op, {position: another_type(rng, op.operands[position].type)})


def refusal(rewriter):
    try:
        rewriter.edits()
    except Inapplicable as reason:
        return str(reason)
    return "allowed"


def test_the_surroundings_of_an_edit_give_the_verdict_of_the_whole_program(monkeypatch):
    rng = random.Random(0)
    rewriters = []
    for _ in range(60):
        program = random_program(rng)
        for _ in range(30):
            rewriters.append(Rewriter(program))
            for _ in range(rng.choice([1, 1, 2])):
                with suppress(Inapplicable):
                    edit_at_random(rng, rewriters[-1], list(program.ops()))
    nearby = list(map(refusal, rewriters))
    monkeypatch.setattr(meaning, "surroundings", lambda index, edits: index.program)
    monkeypatch.setattr(meaning, "may_meet_a_write", lambda index, edits: True)
    assert nearby == list(map(refusal, rewriters))
    seen = Counter(re.findall("allowed|a cast|a write|a reshape|not defined|may not fit", " ".join(nearby)))
    assert len(seen) == 6 and min(seen.values()) > 10


def test_a_copy_that_is_written_may_not_become_a_view_of_its_source():
    g = Builder()
    source = g.op("neg", g.argument(dram(*SHAPE)), to=l1(*SHAPE))
    copy = g.op("to_memory_config", source, to=dram(*SHAPE))
    g.op("fill_cache", copy, g.argument(dram(*SHAPE)), to=[], batch_offset="0 : i32")
    program = parse_program(g.returning(g.op("relu", source)))
    rewriter = Rewriter(program)
    rewriter.retype_result(next(program.ops()), 0, dram(*SHAPE))
    assert "write in place" in refusal(rewriter)


def test_the_guard_s_work_for_a_proposal_does_not_grow_with_the_graph(check, monkeypatch):
    sizes = []
    edited_program = meaning.edited_program
    monkeypatch.setattr(
        meaning,
        "edited_program",
        lambda program, edits: sizes.append(len(list(program.ops()))) or edited_program(program, edits),
    )
    check(graph_of([exp_of_integers], 40))
    assert len(sizes) > 40 and max(sizes) < 5
