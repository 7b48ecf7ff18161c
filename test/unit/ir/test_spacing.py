"""White space and comments between tokens change neither the program nor its repair."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.faults import fault
from support.places import EXAMPLES
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.ir.spacing import respaced
from ttnn_validate.validation.inputs.document import read_document

LAYOUT = (
    "#ttnn.ttnn_layout<(d0, d1) -> (d0 * 32 + d1 floordiv 2, d1 - 1), <2x1>, memref<1x1x!ttcore.tile<32x32, bf16>, #l1>"
    ", <height_sharded>, core_ranges = #ttnn.core_range_set<[#ttnn.core_range<(0,0), (1,0)>]>>"
)
EVERY_SYNTAX = f"""#l1 = #ttnn.buffer_type<l1>
#one = -1 : si32
#ones = dense<[1.5, -2.0e+00]> : tensor<2xf32>
#where = loc("a//b"("model.py":1:2))
!t = tensor<64x32xbf16, {LAYOUT}>
module @model attributes {{ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>}} {{
  ttcore.device_module {{
    builtin.module {{
      ttcore.device @default = <workerGrid = #ttcore.grid<8x8, (d0, d1) -> (0, d0, d1)>, chipIds = [0]>
      func.func private @weights(%w: !t) -> !t attributes {{const_eval}} {{
        return %w : !t
      }}
      func.func @main(%x: tensor<64x32xbf16, {LAYOUT}> {{ttir.name = "x"}} loc("x")) -> !t {{
        %d = "ttnn.get_device"() <{{mesh_shape = #ttnn<mesh_shape 1x1>}}> : () -> !ttnn.device loc("-":3:4)
        %0 = ttcore.load_cached(@weights, [%x]) : (!t) -> !t loc(#where)
        %1:2 = "ttnn.sort"(%0) <{{dim = #one, flags = array<i1: true>, v = #ones}}> {{a.b}} : (!t) -> (!t, !t)
        %2 = ttcore.tuple %1#0, %1#1 : tuple<!t, !t>
        %3 = ttcore.get_tuple_element %2[1] : (tuple<!t, !t>) -> !t
        %4 = call @weights(%3) : (!t) -> tensor<64x32xbf16, {LAYOUT}>
        "ttnn.deallocate"(%0) <{{force = false, pad = array<i32: 1, -2>}}> : (!t) -> ()
        return %4 : !t
      }}
    }}
  }}
}}
"""
# MLIR allows nothing between a dialect's name and its bracket, so that pair is one token.
TOKEN = re.compile(
    r'"[^"]*"|//[^\n]*|->|\d+\.\d*(?:e[-+]\d+)?|(?:[#!]\w+\.[\w.]+|#ttnn|#ttcore)<|\d+(?=x)|(?<=\d)x|[#!%@]?[\w.]+|\S'
)
FILLERS = ["", " ", "\n", "\t  ", "\n\n ", "// c\n", ' // <{ "ttnn.abs"(%0) <{a = 1}> }} > "\n', " // #l1 = (\n"]
fillers = st.lists(st.sampled_from(FILLERS), min_size=2, max_size=23)


def spread(text, between):
    """With one of `between`, in turn, after each token."""
    ends = [token.end() for token in TOKEN.finditer(text) if not token[0].startswith("//")]
    pieces = [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
    return "".join(piece + between[index % len(between)] for index, piece in enumerate(pieces))


def meaning(text):
    (module,) = read_document(text.encode()).modules()
    program = parse_program(module)
    functions = [
        replace(function, line=0, ops=tuple(replace(op, line=0) for op in function.ops))
        for function in program.functions
    ]
    attributes = [(op.attributes.texts, [value.type.text for value in op.results]) for op in program.ops()]
    return functions, attributes, program.attributes.texts


@pytest.mark.parametrize("text", [EVERY_SYNTAX, (EXAMPLES / "cb_clash.mlir").read_text()], ids=["syntax", "example"])
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(between=fillers)
def test_the_program_stays_the_same(text, between):
    assert meaning(spread(text, between)) == meaning(text)


@pytest.mark.parametrize("name", ["blocks", "clash"])
@settings(derandomize=True, database=None, deadline=None, max_examples=6)
@given(between=fillers)
def test_the_repair_stays_the_same(check, name, between):
    repair = check(spread(fault(name), between), fix=True).repair
    assert repair.verdict == "pass"
    assert meaning(repair.text) == meaning(check(fault(name), fix=True).repair.text)


@pytest.mark.parametrize(
    "printed",
    [LAYOUT, "array<i32: 1, -2>", "-1.0e-05 : f32", "tensor<*xf32>", "tensor<2x!quant.uniform<i8:f32, 0.1:3>>", "@a-b"],
)
def test_what_a_compiler_printed_is_spelled_as_it_was(printed):
    assert respaced(printed) == printed
