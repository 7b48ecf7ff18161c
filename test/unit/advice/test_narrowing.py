"""Narrower weights and caches for a graph that does not fit in DRAM."""

import pytest

from support.builder import dram
from ttnn_validate.advice.narrowed_program import narrowed_program
from ttnn_validate.advice.narrowing import Narrowing
from ttnn_validate.advice.weights import find_weights
from ttnn_validate.ir.builder import ProgramBuilder
from ttnn_validate.ir.printer import print_program
from ttnn_validate.validation.inputs.graph import Graph

WIDTH = 16384
"""A square weight of this width takes 512 MiB in bf16, and the chip has 12 GiB."""
PARAMETER = {"ttcore.argument_type": "#ttcore.argument_type<parameter>"}
CACHE = {"ttcore.kv_cache": "unit"}


def model(weights=0, caches=0, marks=PARAMETER, others=0):
    """Each weight, cache and other tensor takes 512 MiB."""
    builder = ProgramBuilder()
    x = builder.argument(dram(32, WIDTH), at="x")
    for _ in range(weights):
        weight = builder.argument(dram(WIDTH, WIDTH), at="weight", attributes=marks)
        x = builder.op("ttnn.matmul", x, weight, at="layer", transpose_a=False, transpose_b=False)
    for _ in range(caches):
        cache = builder.argument(dram(128, 8, 2048, 128), at="cache", attributes=CACHE)
        prompt = builder.argument(dram(1, 8, 32, 128), at="prompt")
        builder.add("ttnn.fill_cache", [cache, prompt], [], attributes={"batch_offset": "0 : i32"}, at="fill")
    kept = [builder.argument(dram(WIDTH, WIDTH), at="other") for _ in range(others)]
    return print_program(builder.finish(x, *kept, free_temporaries=True))


@pytest.mark.parametrize(
    ("sizes", "tt_mlir", "tt_xla"),
    [
        ({"weights": 26}, "experimental-weight-dtype=bfp_bf8", '{"experimental_weight_dtype": "bfp_bf8"}'),
        ({"weights": 50}, "experimental-weight-dtype=bfp_bf4", '{"experimental_weight_dtype": "bfp_bf4"}'),
        ({"caches": 26}, "experimental-kv-cache-dtype=bfp_bf8", '{"experimental-kv-cache-dtype": "bfp_bf8"}'),
        (
            {"weights": 18, "caches": 18},
            "experimental-weight-dtype=bfp_bf8 experimental-kv-cache-dtype=bfp_bf8",
            '{"experimental_weight_dtype": "bfp_bf8", "experimental-kv-cache-dtype": "bfp_bf8"}',
        ),
    ],
    ids=["weights", "many weights", "caches", "both"],
)
def test_the_mildest_formats_that_fit_are_verified(check, sizes, tt_mlir, tt_xla):
    report = check(model(**sizes))
    (fix,) = report.findings[0].recompiles
    assert report.verdict == "fail"
    assert fix.verified and fix.validates and fix.lowers_precision
    assert [(option.text, option.remarks) for option in fix.options] == [(tt_mlir, ()), (tt_xla, ())]


def test_the_saving_is_that_of_the_format(check):
    (fix,) = check(model(weights=26), fix_budget=0).findings[0].recompiles
    # A tile takes 2,048 bytes in bf16, and 1,088 in bfp_bf8.
    assert (fix.verified, fix.bytes_moved) == (False, -26 * (WIDTH // 32) ** 2 * (2048 - 1088))


def test_weights_that_are_not_marked_get_a_remark(check):
    (fix,) = check(model(weights=26, marks={})).findings[0].recompiles
    assert "marks no argument as a parameter" in fix.options[0].remarks[0]


def test_nothing_is_offered_if_other_tensors_fill_dram(check):
    assert check(model(weights=1, others=25)).findings[0].recompiles == ()


def test_a_format_is_refuted_if_dram_runs_out_later(check):
    builder = ProgramBuilder()
    weights = [builder.argument(dram(WIDTH, WIDTH), attributes=PARAMETER) for _ in range(4)]
    x = builder.argument(dram(WIDTH, WIDTH))
    products = [builder.op("ttnn.matmul", x, weights[n % 4], transpose_a=False, transpose_b=False) for n in range(26)]
    finding = check(print_program(builder.finish(*products))).findings[0]
    assert (finding.kind, finding.recompiles) == ("dram_oom", ())


def test_a_graph_that_is_built_anew_without_a_change_needs_the_same_memory(check):
    graph = Graph.of_text(model(weights=3, caches=2))
    rebuilt = print_program(narrowed_program(graph.program, graph.schedule, Narrowing()))
    before, after = (check(text, memory=True).memory.peaks for text in (graph.program.source, rebuilt))
    assert [peak.size for peak in after] == [peak.size for peak in before]


def test_a_weight_is_narrowed_only_once_its_parts_are_freed(check):
    builder = ProgramBuilder()
    halves = [builder.argument(dram(1024, 1024), attributes=PARAMETER) for _ in range(2)]
    weight = builder.op("ttnn.concat", *halves, result=dram(1024, 2048), dim=1)
    for half in halves:
        builder.deallocate(half)
    product = builder.op("ttnn.matmul", builder.argument(dram(32, 1024)), weight, result=dram(32, 2048))
    graph = Graph.of_program(builder.finish(product))
    narrowed = narrowed_program(graph.program, graph.schedule, Narrowing(tuple(find_weights(graph.schedule))))
    names = [op.name.removeprefix("ttnn.") for op in narrowed.ops()]
    assert names[:6] == ["concat", "deallocate", "deallocate", "typecast", "deallocate", "matmul"]
    assert check(print_program(narrowed)).verdict == "pass"
