"""Programs that are cut out of a larger one."""

from types import SimpleNamespace

from support.builder import Builder, dram
from ttnn_validate.validation.inputs.graph import Graph
from ttnn_validate.validation.repair.excerpt import Filler, excerpt


def test_a_gap_just_below_a_buffer_of_ttnn_s_own_is_another_tensor():
    """A buffer goes by its start and a gap by its end, so these two have one address."""
    b = Builder()
    graph = Graph.of_text(b.returning(b.op("relu", b.argument(dram(32, 32)))))
    evaluation = SimpleNamespace(graph=graph, outcome=SimpleNamespace(grid=(8, 8)))
    parts = [Filler(0x10000, 2048, freed=False), Filler(0x10000, 4096, freed=True)]

    (function,) = Graph.of_program(excerpt(evaluation, parts, graph.schedule.steps[1])).program.functions

    assert [argument.location.name for argument in function.arguments] == ["program cache", "gap", "x"]
    assert function.ops[0].operands == (function.arguments[1].value,)
