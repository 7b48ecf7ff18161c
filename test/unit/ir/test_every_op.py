"""Every op in the text is run or reported."""

import pytest

from support.builder import dram
from support.faults import fault

T = dram(32, 32).text
RELU = f'%r = "ttnn.relu"(%x) : ({T}) -> {T}'


def function(name, body=RELU, modifiers=""):
    return f"func.func {modifiers} @{name}(%x: {T}) -> {T} {{\n{body}\nreturn %x : {T}\n}}\n"


MAIN = function("main")
CALL = f"%c = func.call @f(%x) : ({T}) -> {T}"
CACHED = f"%c = ttcore.load_cached(@f, [%x]) : ({T}) -> {T}"
HELPER = function("f", modifiers="private")
CPU_CALLS_F = f"ttcore.cpu_module {{ builtin.module {{ func.func private @f({T}) -> {T}\n{function('g', CALL)} }} }}"
KERNEL = 'func.func @k() attributes {ttkernel.thread} {\n"ttnn.get_device"() : () -> ()\nreturn\n}\n'
REFUSED = {
    "cpu": (f"{MAIN}ttcore.cpu_module {{ builtin.module {{ {function('g')} }} }}", "no function that the device runs"),
    "container": (f'{MAIN}"a.box"() ({{ {function("g")} }}) : () -> ()', "no function that the device runs"),
    "kernel": (MAIN + KERNEL, "no function that the device runs"),
    "loose": (f'{MAIN}"ttnn.get_device"() : () -> ()', "'ttnn.get_device' stands outside any function"),
    "foreign": (f'{MAIN}"a.b"() : () -> ()', "'a.b' stands outside any function"),
    "never called": (MAIN + HELPER + CPU_CALLS_F, "nothing runs @f"),
    "one name": (
        f"module {{ {HELPER}{function('a', CALL)} }} module {{ {HELPER}{function('b', CALL)} }}",
        "@f is also the name of a function of another module",
    ),
    "callee elsewhere": (f"module {{ {HELPER} }} module {{ {function('a', CACHED)} }}", "@f, of another module"),
    "two systems": (
        "".join(f"module attributes {{ttcore.system_desc = {n}}} {{ {function(f'f{n}')} }}" for n in (1, 2)),
        "different systems",
    ),
    "escaped name": (function("main", RELU.replace("ttnn.relu", "ttnn\\2Erelu")), "cannot find 'ttnn.relu'"),
    "odd properties": (function("main", RELU.replace("(%x)", "(%x) <[1]>")), "must be written in place"),
    "region of a tuple": (
        function("main", f'%t = "ttcore.tuple"(%x) ({{ {RELU} }}) : ({T}) -> tuple<{T}>'),
        "has a region",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_op_that_would_be_lost_makes_the_module_invalid(check, name):
    body, cause = REFUSED[name]
    report = check(f"module {{\n{body}\n}}\n")
    assert report.verdict == "invalid"
    assert cause in report.error.message


@pytest.mark.parametrize(
    "op",
    [
        f'%y = "ttnn.abs"(%x) ({{ {RELU} }}) : ({T}) -> {T}',
        f'"ttnn.deallocate"(%z) <{{force = false}}> ({{ {RELU} }}) : ({T}) -> ()',
        f'%d = "ttnn.get_device"() ({{ {RELU} }}) : () -> !ttnn.device',
        f'"a.loop"() ({{ {RELU} }}) : () -> ()',
        f"scf.execute_region {{ {RELU}\n scf.yield }}",
        f"builtin.module {{ {function('inner')} }}",
    ],
    ids=["abs", "deallocate", "get_device", "unknown", "registered", "module"],
)
def test_ops_in_a_region_never_pass(check, op):
    text = function("main", f'%z = "ttnn.neg"(%x) : ({T}) -> {T}\n{op}')
    assert check(text).verdict in ("incomplete", "invalid")


def test_ops_after_the_resources_keep_their_properties(check):
    assert check("{-# dialect_resources: {} #-}\n" + fault("blocks")).verdict == "fail"


@pytest.mark.parametrize("chain", ["-" * 200_000, "d0 + " * 200_000, "d0 floordiv 2 mod " * 100_000], ids=list("-+/"))
def test_a_chain_of_operators_that_would_overflow_the_stack_is_refused(check, chain):
    report = check(f"#m = affine_map<(d0) -> ({chain}1)>\n{MAIN}")
    assert "more than 1,000 operators" in report.error.message


def test_the_longest_chain_that_is_allowed_parses(check):
    assert check(f"#m = affine_map<(d0) -> ({'(' * 190}{'-' * 1000}d0{')' * 190})>\n{MAIN}").verdict == "pass"
