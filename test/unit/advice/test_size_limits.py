"""The largest size at which an op runs. Each limit is checked on a graph that is written at that size."""

import pytest

from support.builder import dram
from support.faults import clash, convolution, fault, one_op
from ttnn_validate.advice.dimensions import dimensions_of
from ttnn_validate.handlers.remedies.storage import MOST_GUESSES
from ttnn_validate.validation.evaluation import Evaluator
from ttnn_validate.validation.inputs.graph import Graph


def argmax(rows):
    logits = dram(1, rows, 151936, dtype="f32", tiled=False)
    return one_op("argmax", [logits], dram(1, rows, dtype="u32", tiled=False), dim="2 : si32", keep_dim="false")


def repeat(count):
    return one_op("repeat", [dram(1, 1024, 1024)], dram(count, 1024, 1024), repeat_dims=f"#ttnn.shape<{count}x1x1>")


def outer_product(rows):
    return one_op("matmul", [dram(rows, 32), dram(32, 65536)], dram(rows, 65536))


def wide_image(width):
    return convolution((512, width), (64, 64))


@pytest.mark.parametrize(
    ("graph", "size", "unit", "dimension"),
    [
        (argmax, 4096, "rows", "dimension 1 of operand 0"),
        (repeat, 8192, "slices", "dimension 0 of its result"),
        (outer_product, 131072, "rows", "dimension 0 of operand 0"),
        (wide_image, 640, "columns", "its input_width"),
    ],
)
def test_the_limit_runs_and_the_next_size_does_not(check, graph, size, unit, dimension):
    finding = check(graph(size)).findings[0]
    limit = finding.size_limit
    assert (limit.unit, limit.dimension, limit.size, limit.tight) == (unit, dimension, size, True)
    assert 0 < limit.fails - limit.runs <= 32
    assert check(graph(limit.runs), fix_budget=0).verdict == "pass"
    assert check(graph(limit.fails), fix_budget=0).verdict == "fail"


def test_an_op_that_fits_when_it_is_alone_has_no_limit(check):
    nameless = clash().replace('loc("culprit")', "loc(unknown)")
    (finding,) = check(nameless).findings
    assert (finding.fixes[0].options, finding.size_limit) == ((), None)


def test_the_runs_are_bounded_and_a_budget_of_none_allows_none(check, monkeypatch):
    runs = []
    evaluate = Evaluator.evaluate
    monkeypatch.setattr(Evaluator, "evaluate", lambda *given, **named: runs.append(1) or evaluate(*given, **named))
    assert check(fault("huge"), fix_budget=0).findings[0].size_limit is None
    assert len(runs) == 1
    limit = check(outer_product(3 << 20)).findings[0].size_limit
    assert limit.runs < limit.fails
    search_of_other_storage = 1 + MOST_GUESSES
    assert len(runs) <= 2 + 20 + search_of_other_storage


def test_the_inner_dimension_of_a_product_changes_in_both_operands():
    text = one_op("matmul", [dram(64, 4096), dram(96, 4096)], dram(64, 96), transpose_b="true")
    op = next(Graph.of_text(text).program.ops())
    smaller = dimensions_of(op)[0].resize(512)
    assert [value.type.shape for value in smaller.operands + smaller.results] == [(64, 512), (96, 512), (64, 96)]


def test_a_kernel_that_is_as_large_as_the_image_shrinks_with_it():
    text = convolution((64, 64), (32, 32), kernel=63)
    op = next(op for op in Graph.of_text(text).program.ops() if op.name == "ttnn.conv2d")
    rows = next(dimension for dimension in dimensions_of(op) if dimension.unit == "rows")
    assert rows.place == "its input_height, with its kernel"
    assert list(rows.resize(32).attributes["kernel_size"]) == [31, 63]
