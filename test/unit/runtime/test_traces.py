"""What may and may not happen while a trace is captured."""

import pytest

from support.builder import dram
from support.text import BEGIN, DEVICE, END, EXECUTE, HOST, ID, T, free, function, traced, unary

WIDE, ROWS, SCALAR = dram(16, 64).text, dram(32, 32, tiled=False).text, dram().text
CACHE, TOKEN = dram(32, 2, 64, 64).text, dram(1, 2, 32, 64).text
POSITION = dram(1, dtype="u32", tiled=False).text
RELU = unary("%r", "%x")


def made(name, type, op="empty", shape="32x32"):
    return f'{name} = "ttnn.{op}"(%d) <{{shape = #ttnn.shape<{shape}>}}> : (!ttnn.device) -> {type}\n'


UNSAFE = {
    "zeros": (made("%r", T, "zeros"), "writes from the host"),
    "from_device": (unary("%h", "%x", T, HOST, "from_device") + RELU, "reads from the device"),
    # Only the graph capture shows that TT-NN does this.
    "prod": (f'%p = "ttnn.prod"(%x) <{{keep_dim = false}}> : ({T}) -> {SCALAR}\n' + RELU, "reads from the device"),
    "update_cache": (
        made("%cache", CACHE, shape="32x2x64x64")
        + made("%token", TOKEN, shape="1x2x32x64")
        + made("%at", POSITION, shape="1")
        + f'"ttnn.update_cache"(%cache, %token, %at) : ({CACHE}, {TOKEN}, {POSITION}) -> ()\n'
        + RELU,
        "reads from the device",
    ),
}


@pytest.mark.parametrize("op", UNSAFE)
def test_a_read_or_a_write_is_an_error_inside_a_trace_and_not_outside(check, op):
    body, says = UNSAFE[op]
    (finding,) = check(traced(body)).findings
    assert (finding.kind, finding.severity, finding.op) == ("trace_unsafe", "error", f"ttnn.{op}")
    assert says in finding.message
    assert check(function("@main", DEVICE + body)).findings == ()


def test_the_tables_that_a_program_writes_once_are_no_error(check):
    there = f'%w = "ttnn.reshape"(%x) <{{shape = [16 : i32, 64 : i32]}}> : ({T}) -> {WIDE}\n'
    back = f'%r = "ttnn.reshape"(%w) <{{shape = [32 : i32, 32 : i32]}}> : ({WIDE}) -> {T}\n'
    assert check(traced(there + back)).findings == ()


def test_a_program_that_is_first_built_inside_a_trace_is_a_warning(check):
    call = f"call @traced(%in, %out) : ({T}, {T}) -> ()\n"
    report = check(traced(RELU).replace(call, "", 1))
    assert report.verdict == "pass"
    assert {(finding.kind, finding.severity) for finding in report.findings} == {("trace_unsafe", "warning")}


def older_trace(after_warm_up):
    call = f"call @traced(%x) : ({T}) -> {T}\n"
    body = f"{DEVICE}%warm = {call}{after_warm_up}{BEGIN}%r = {call}{END}"
    capture = (
        f"func.func private @capture(%x: {T}) -> ({ID}, {T}, {T}) {{\n{body}return %id, %x, %r : {ID}, {T}, {T}\n}}\n"
    )
    callees = "capture_callee = @capture, execute_callee = @execute"
    trace = f'%r = "ttnn.capture_or_execute_trace"(%d, %x) <{{{callees}}}> : (!ttnn.device, {T}) -> {T}\n'
    return function("private @traced", RELU) + capture + EXECUTE + function("@main", DEVICE + trace)


def test_a_capture_function_may_free_its_warm_up_result_but_not_use_it_then(check):
    assert check(older_trace(free("%warm")), enable_golden=True).findings == ()
    (finding,) = check(older_trace(free("%warm") + unary("%n", "%warm", name="neg"))).findings
    assert (finding.kind, finding.op) == ("use_after_free", "ttnn.neg")
