"""Calls, cached constants and retained inputs, as tt-mlir's runtime treats them."""

from support.builder import dram, l1, per_core

SMALL, LARGE, HELD = dram(32, 32).text, dram(*per_core(700)).text, l1(*per_core(700)).text


def unary(result, operand, source=SMALL, to=SMALL, name="relu"):
    return f'{result} = "ttnn.{name}"({operand}) : ({source}) -> {to}\n'


def free(value, type=SMALL):
    return f'"ttnn.deallocate"({value}) <{{force = false}}> : ({type}) -> ()\n'


def function(name, body, returned="%r", source=SMALL, to=SMALL):
    return f"func.func {name}(%x: {source}) -> {to} {{\n{body}return {returned} : {to}\n}}\n"


def test_an_error_in_a_callee_is_reported_once_at_its_own_line(check):
    calls = "".join(f"{result} = func.call @inner(%x) : ({SMALL}) -> {SMALL}\n" for result in ("%a", "%r"))
    inner = function("private @inner", unary("%a", "%x") + free("%a") + unary("%r", "%a"))
    (finding,) = check(inner + function("@main", calls)).findings
    assert (finding.kind, finding.function, [place.line for place in finding.places]) == (
        "use_after_free",
        "inner",
        [4],
    )


def test_a_callee_s_temporaries_end_with_it(check):
    inner = function(
        "private @inner", unary("%t", "%x", LARGE, HELD) + unary("%r", "%t", HELD, LARGE), "%r", LARGE, LARGE
    )
    calls = "".join(f"{result} = func.call @inner(%x) : ({LARGE}) -> {LARGE}\n" for result in ("%a", "%r"))
    assert check(inner + function("@main", calls, "%r", LARGE, LARGE)).verdict == "pass"


def test_a_cached_constant_is_made_once_and_never_freed(check):
    constant = function("private @constant", unary("%r", "%x", LARGE, HELD), "%r", LARGE, HELD)
    loads = "".join(f"{name} = ttcore.load_cached(@constant, [%x]) : ({LARGE}) -> {HELD}\n" for name in ("%a", "%b"))
    body = loads + free("%a", HELD) + free("%b", HELD) + unary("%r", "%x", LARGE, HELD)
    (finding,) = check(constant + function("@main", body, "%r", LARGE, HELD), fix_budget=0).findings
    assert (finding.kind, finding.function, finding.culprit.line) == ("l1_oom", "main", 2)
    assert "as a cached constant" in finding.notes[0]


def test_each_public_function_starts_with_an_empty_device(check):
    functions = (function(name, unary("%r", "%x", LARGE, HELD), "%r", LARGE, HELD) for name in ("@one", "@two"))
    report = check("".join(functions))
    assert (report.verdict, report.op_count) == ("pass", 2)


def test_retained_inputs_keep_their_memory(check):
    body = unary("%a", "%x", HELD, LARGE) + free("%x", HELD) + unary("%r", "%a", LARGE, HELD)
    text = function("@main", body, "%r", HELD, HELD)
    assert check(text).verdict == "pass"
    assert check(text, retain_inputs=True).findings[0].kind == "l1_oom"
