"""A result with its declared elements in another shape is an error only where that matters."""

import pytest

from support.builder import Builder, dram, host, l1
from ttnn_validate.ir.type_builder import DEVICE_TYPE


def mistyped(graph):
    """It is declared as 1x128x64, and is 2x64x64."""
    source = graph.argument(dram(128, 64))
    return graph.op("reshape", source, to=dram(1, 128, 64), at="bad", shape="[2 : i32, 64 : i32, 64 : i32]")


def flattened(graph, value):
    return graph.op("reshape", value, to=dram(128, 64, tiled=value.type.tiled), shape="[128 : i32, 64 : i32]")


HARMLESS = {
    "nothing": lambda g, x: x,
    "unary": lambda g, x: g.op("to_layout", g.op("relu", x), to=dram(1, 128, 64, tiled=False)),
    "with itself": lambda g, x: g.op("add", x, g.op("neg", x)),
    "a row": lambda g, x: g.op("multiply", x, g.argument(dram(64))),
    "last axis": lambda g, x: g.op("softmax", x, dimension="-1 : si32"),
    "weights": lambda g, x: g.op("matmul", x, g.argument(dram(64, 64))),
}
HARMFUL = {
    "another axis": lambda g, x: g.op("softmax", x, dimension="1 : si32"),
    "a column": lambda g, x: g.op("add", x, g.argument(dram(1, 128, 1))),
    "a refusal": lambda g, x: g.op("add", x, g.argument(dram(1, 128, 64))),
}


def findings(check, graph, *returned):
    return [(f.loc, f.kind, f.severity) for f in check(graph.returning(*returned), fix_budget=0).findings]


@pytest.mark.parametrize("use", HARMLESS)
def test_it_is_a_warning_if_a_reshape_ends_it_with_the_same_values(check, use):
    g = Builder()
    assert findings(check, g, flattened(g, HARMLESS[use](g, mistyped(g)))) == [("bad", "result_mismatch", "warning")]


@pytest.mark.parametrize("use", HARMLESS)
def test_it_is_an_error_if_it_reaches_an_output(check, use):
    g = Builder()
    assert findings(check, g, HARMLESS[use](g, mistyped(g))) == [("bad", "result_mismatch", "error")]


@pytest.mark.parametrize("use", HARMFUL)
def test_it_is_an_error_if_it_changes_a_value_or_an_op_fails(check, use):
    g = Builder()
    assert findings(check, g, flattened(g, HARMFUL[use](g, mistyped(g)))) == [("bad", "result_mismatch", "error")]


def test_it_is_the_error_if_a_later_op_fails_only_with_that_shape(check):
    g = Builder()
    source = g.argument(dram(128, 64))
    turned = g.op("reshape", source, to=dram(128, 64), at="bad", shape="[64 : i32, 128 : i32]")
    # In the declared shape it fits in L1, and as a column padded to tiles it does not.
    thin = g.op("reshape", g.argument(dram(2048, 2048)), at="thin", shape="[4194304 : i32, 1 : i32]")
    g.free(g.op("neg", thin, to=l1(2048, 2048)))
    assert findings(check, g, flattened(g, turned)) == [
        ("bad", "result_mismatch", "warning"),
        ("thin", "result_mismatch", "error"),
    ]


def test_it_does_not_hide_a_later_op_s_own_shape(check):
    g = Builder()
    later = g.op("reshape", mistyped(g), to=dram(128, 64), at="later", shape="[64 : i32, 128 : i32]")
    assert findings(check, g, later) == [("bad", "result_mismatch", "warning"), ("later", "result_mismatch", "error")]


def split_in_two(graph, rows, mesh):
    """The result is typed as one half, and each chip of the mesh gets the whole."""
    device = graph.op("get_device", to=DEVICE_TYPE, mesh_shape=f"#ttnn<mesh_shape {mesh}>")
    mapper = "#ttnn.mesh_mapper_config<placements = [<replicate>, <replicate>]>"
    whole = graph.argument(host(rows, 128))
    return graph.op("distribute_tensor", whole, device, to=host(rows, 64), at="split", mapper_config=mapper)


@pytest.mark.parametrize("rows", [32, 4096])
@pytest.mark.parametrize(("mesh", "severity"), [("1x1", "warning"), ("1x2", "error")])
def test_a_tensor_that_one_chip_cannot_split_may_be_returned_whole(check, rows, mesh, severity):
    g = Builder()
    assert findings(check, g, split_in_two(g, rows, mesh)) == [("split", "result_mismatch", severity)]


def test_a_tensor_that_one_chip_cannot_split_is_an_error_if_an_op_takes_it(check):
    g = Builder()
    tiled = g.op("to_layout", split_in_two(g, 32, "1x1"), to=host(32, 64, tiled=True))
    assert findings(check, g, tiled) == [("split", "result_mismatch", "error")]
