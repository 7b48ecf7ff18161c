"""A module whose structure is unsound is refused, at its line."""

import pytest

from support.builder import dram, height_sharded
from support.text import DEVICE, HOST, ID, T, function, traced, unary

WIDE = dram(32, 64).text
F32 = dram(32, 32, dtype="f32").text
RELU = unary("%r", "%x")
CONSTANT = function("private @constant", RELU)
TRACE = traced(RELU)


def stored_as(type):
    return function("@main", unary("%r", "%x", T, type), to=type)


def permute(axes):
    return function("@main", f'%r = "ttnn.permute"(%x) <{{permutation = array<i64: {axes}>}}> : ({T}) -> {T}\n')


def load(operands, types, result):
    return function("@main", f"%r = ttcore.load_cached(@constant, [{operands}]) : ({types}) -> {result}\n", to=result)


SEGMENTS = f'%r = "ttnn.rms_norm"(%x) <{{operandSegmentSizes = array<i32: 1, 1, 0>}}> : ({T}) -> {T}\n'
MALFORMED = {
    "add up to 2": (function("@main", SEGMENTS), 2),
    "does not name each of 2 axes once": (permute("0, 0"), 2),
    "[1, 0, 2]": (permute("1, 0, 2"), 2),
    "takes one tensor": (function("@main", f'"ttnn.deallocate"(%x, %x) : ({T}, {T}) -> ()\n' + RELU), 2),
    "has no result": (function("@main", unary("%r", "%x", name="deallocate")), 2),
    "of the results of @constant": (CONSTANT + load("%x", T, WIDE), 6),
    "the arguments of @constant are 1": (CONSTANT + load("%x, %x", f"{T}, {T}", T), 6),
    "uses d7": (stored_as(T.replace("-> (d0, d1)", "-> (d1, d7)")), 2),
    "interleaved or sharded": (stored_as(T.replace(", <interleaved>", "")), 2),
    "tiles of 16x32": (stored_as(T.replace("tile<32x32", "tile<16x32")), 2),
    "is in l1_small": (stored_as(height_sharded((32, 32), (0, 0), 1).text.replace("<l1>", "<l1_small>")), 2),
    "those of its layout bf16": (stored_as(T.replace("32x32xbf16", "32x32x!ttcore.tile<32x32, bfp_bf8>")), 2),
    "command queue 5": (TRACE.replace("cq_id = 0 : ui32}> : (!ttnn.device) ->", "cq_id = 5}> : (!ttnn.device) ->"), 17),
    "one trace id": (TRACE.replace(ID, "tensor<si32, #ttnn.trace_id>"), 17),
    "@gone, which the module does not define": (
        TRACE.replace("execute_callee = @execute", "execute_callee = @gone"),
        29,
    ),
    "the arguments of @capture": (TRACE.replace(f"@capture(%h: {HOST}, ", f"@capture(%h: {HOST}, %more: {T}, "), 29),
    "the output slots of @slots": (
        TRACE.replace(f"{HOST}) -> {T}", f"{HOST}) -> {F32}").replace(f"%r : {T}", f"%r : {F32}"),
        29,
    ),
    "nothing runs @execute": (TRACE.replace('"ttnn.execute_trace"(%d, %id)', '"ttnn.frobnicate"(%d, %id)'), 24),
    "another mesh": (TRACE.replace(DEVICE, DEVICE.replace("1x1", "1x2"), 1), 2),
    "which is traced": (traced(f"%r = ttcore.load_cached(@constant, [%x]) : ({T}) -> {T}\n") + CONSTANT, 3),
}


def test_the_modules_that_these_are_made_from_pass(check):
    for text in (TRACE, permute("1, 0"), CONSTANT + load("%x", T, T), stored_as(T)):
        assert check(text).verdict == "pass"


@pytest.mark.parametrize("cause", MALFORMED)
def test_it_is_invalid(check, cause):
    text, line = MALFORMED[cause]
    report = check(text)
    assert report.verdict == "invalid"
    assert cause in report.error.message
    assert report.error.line == line
