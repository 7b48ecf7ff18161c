"""A long constant stays where it is in the text. The mock is sent none of it, and all else gets it whole."""

import tracemalloc

import numpy as np
import pytest

from support.builder import Builder, dram
from ttnn_validate.binary.reader import read_ttnv
from ttnn_validate.device.environment import DeviceKind
from ttnn_validate.device.target import DeviceOptions, choose_target
from ttnn_validate.ir.dense import dense_array
from ttnn_validate.ir.printer import print_program
from ttnn_validate.model.attributes import LONG_LITERAL
from ttnn_validate.model.errors import ParseError
from ttnn_validate.runtime.debug_env import DebugEnv
from ttnn_validate.runtime.dispatch import Runtime
from ttnn_validate.runtime.protocol import RunOptions
from ttnn_validate.validation.inputs.graph import Graph, load_graph

ELEMENTS = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
DIGITS = ELEMENTS.tobytes().hex().upper()

in_both_forms = pytest.mark.parametrize("as_resource", [False, True], ids=["dense", "dense_resource"])


def module(as_resource, digits=DIGITS, rows=1024):
    b = Builder()
    value = "dense_resource<table> : tensor<1024x1024xf32>"
    constant = b.op("constant", b.device(), to=dram(rows, 1024, dtype="f32"), value=value)
    text = b.returning(b.op("neg", constant))
    if as_resource:
        return f'{text}{{-# dialect_resources: {{ builtin: {{ table: "0x04000000{digits}" }} }} #-}}\n'
    return text.replace("dense_resource<table>", f'dense<"0x{digits}">')


def constant_of(program):
    return next(op for op in program.ops() if op.name == "ttnn.constant").attributes


def for_mock(text):
    return Graph.of_text(text).binary_for(DeviceKind.MOCK)


@in_both_forms
def test_reading_it_takes_only_the_decoded_text(as_resource):
    data = module(as_resource).encode()
    tracemalloc.start()
    try:
        graph = load_graph(data)
        binary = graph.binary_for(DeviceKind.MOCK)
        lines = graph.lines
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * len(data)
    assert len(binary) < LONG_LITERAL
    assert [line[:100] for line in lines] == [line[:100] for line in data.decode().split("\n")]


@in_both_forms
def test_a_stored_binary_a_real_device_and_a_print_get_it_whole(as_resource):
    text = module(as_resource)
    graph = Graph.of_text(text)
    stored = read_ttnv(graph.binary)
    assert stored == graph.program and stored.source == text
    sent = read_ttnv(graph.binary_for(DeviceKind.SIMULATOR))
    for program in (graph.program, stored, sent, Graph.of_text(print_program(stored)).program):
        np.testing.assert_array_equal(dense_array(constant_of(program)["value"]), ELEMENTS)
        assert constant_of(program).texts["value"] == f'dense<"0x{DIGITS}"> : tensor<1024x1024xf32>'


def test_the_mock_still_tells_constants_apart():
    dense, resource, other = (
        constant_of(read_ttnv(for_mock(text)))
        for text in (module(False), module(True), module(False, digits=DIGITS[:-2] + "00"))
    )
    assert dense == resource != other
    assert dense["value"].literal is not None


@pytest.mark.parametrize(("rows", "kinds"), [(1024, []), (512, ["unchecked"])])
def test_the_mock_runs_it_without_its_elements(rows, kinds):
    graph = Graph.of_text(module(False, rows=rows))
    target = choose_target(graph.program, DeviceKind.MOCK, DeviceOptions())
    with DebugEnv.for_device(DeviceKind.MOCK).applied(), Runtime() as runtime:
        outcome = runtime.submit(graph.binary_for(DeviceKind.MOCK), target, RunOptions())
    assert [failure.kind for failure in outcome.failures] == kinds


@in_both_forms
def test_goldens_see_its_elements(check, as_resource):
    assert check(module(as_resource), golden=[-ELEMENTS]).verdict == "pass"
    assert check(module(as_resource), golden=[-ELEMENTS[::-1]], fix_budget=0).verdict == "fail"


@in_both_forms
def test_a_repair_gives_it_back(check, as_resource):
    text = module(as_resource)
    lines = text.split("\n")
    at = next(index for index, line in enumerate(lines) if '"ttnn.neg"' in line)
    name, _, rest = lines[at].partition('"ttnn.neg"')[2].partition(" : ")
    lines.insert(at, f'"ttnn.deallocate"{name} <{{force = false}}> : {rest.partition(" -> ")[0]} -> ()')
    repair = check("\n".join(lines), fix=True).repair
    assert repair.changes and repair.verdict == "pass"
    assert DIGITS in repair.text


@pytest.mark.parametrize(
    ("as_resource", "digits"), [(False, DIGITS[8:]), (False, DIGITS[1:]), (True, DIGITS[1:])], ids=range(3)
)
def test_mlir_still_refuses_digits_that_do_not_fit(as_resource, digits):
    with pytest.raises(ParseError):
        Graph.of_text(module(as_resource, digits))
