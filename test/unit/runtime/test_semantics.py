"""Calls, cached constants and retained inputs, as tt-mlir's runtime treats them."""

import pytest

from support.builder import Builder, dram, l1, per_core
from support.places import run
from support.text import DEVICE, free, function, unary

SMALL, LARGE, HELD = dram(32, 32).text, dram(*per_core(700)).text, l1(*per_core(700)).text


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


def filling(name, value):
    """A function that makes a constant of more than half of L1."""
    attributes = f"fill_value = {value} : f32, shape = #ttnn.shape<2048x11200>"
    body = f'{DEVICE}%c = "ttnn.full"(%d) <{{{attributes}}}> : (!ttnn.device) -> {HELD}\n'
    return f"func.func private {name}() -> {HELD} {{\n{body}return %c : {HELD}\n}}\n"


def loading(name, *constants):
    loads = (f"%c{n} = ttcore.load_cached({callee}, []) : () -> {HELD}\n" for n, callee in enumerate(constants))
    return function(name, "".join(loads) + unary("%r", "%x"))


@pytest.mark.parametrize(("second", "verdict"), [("1.0", "pass"), ("2.0", "fail")])
@pytest.mark.parametrize("programs", [loading("@main", "@a", "@b"), loading("@one", "@a") + loading("@two", "@b")])
def test_constants_are_keyed_by_their_body_and_outlive_their_program(check, programs, second, verdict):
    report = check(filling("@a", "1.0") + filling("@b", second) + programs, fix_budget=0)
    assert report.verdict == verdict
    assert [finding.kind for finding in report.findings] == ([] if verdict == "pass" else ["l1_oom"])


@pytest.mark.parametrize(
    ("kind", "second_op", "verdict"),
    [("input", "neg", "pass"), ("parameter", "neg", "fail"), ("parameter", "relu", "pass")],
)
def test_a_constant_lasts_as_long_as_what_it_is_made_from(check, kind, second_op, verdict):
    text = ""
    for name, op in (("one", "relu"), ("two", second_op)):
        text += function(f"private @{name}_constant", unary("%r", "%x", LARGE, HELD, op), "%r", LARGE, HELD)
        load = f"%r = ttcore.load_cached(@{name}_constant, [%x]) : ({LARGE}) -> {HELD}\n"
        argument = f"{LARGE} {{ttcore.argument_type = #ttcore.argument_type<{kind}>}}"
        text += function(f"@{name}", load, "%r", argument, HELD)
    assert check(text, fix_budget=0).verdict == verdict


@pytest.mark.parametrize("use", [unary("%r", "%c"), free("%c") + unary("%r", "%x")], ids=["use", "second free"])
def test_a_deallocated_constant_is_gone_though_its_buffer_is_retained(check, use):
    constant = function("private @constant", unary("%r", "%x"))
    load = f"%c = ttcore.load_cached(@constant, [%x]) : ({SMALL}) -> {SMALL}\n"
    report = check(constant + function("@main", load + free("%c") + use), fix=True)
    (finding,) = report.findings
    assert (finding.kind, finding.line, finding.culprit.line) == ("use_after_free", 8, 7)
    assert report.repair.verdict == "pass"


@pytest.mark.parametrize("use", [unary("%r", "%x"), f"%r = func.call @inner(%x) : ({SMALL}) -> {SMALL}\n"])
def test_a_deallocated_input_is_gone_though_its_buffer_is_retained(check, use):
    text = function("private @inner", unary("%r", "%x")) + function("@main", free("%x") + use)
    assert [finding.kind for finding in check(text, retain_inputs=True).findings] == ["use_after_free"]


def test_ttrt_counts_the_constants_of_earlier_programs(tmp_path):
    text = filling("@a", "1.0") + filling("@b", "2.0") + loading("@one", "@a") + loading("@two", "@b")
    (tmp_path / "two.mlir").write_text(text)
    assert run("run", "--use-graph-capture", "two.mlir", "--program-index", "3", cwd=tmp_path).returncode == 0
    done = run("run", "--use-graph-capture", "two.mlir", cwd=tmp_path)
    assert done.returncode == 1
    assert "cached constants of the programs before it" in done.stdout


def test_a_result_whose_count_of_tiles_overflows_does_not_pass(check):
    g = Builder()
    product = g.matmul(g.argument(dram(1 << 26, 32)), g.argument(dram(32, 1 << 16)))
    (finding,) = check(g.returning(product), fix_budget=0).findings
    assert finding.severity == "error" and "32 bits" in finding.message
