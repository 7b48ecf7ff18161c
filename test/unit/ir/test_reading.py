"""The short cuts in reading a module give what the long way gives."""

import copy

import pytest

from ttnn_validate.ir import locations
from ttnn_validate.ir.locations import LazyLocation, parse_location
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.ir.scan import scan

NESTED = 'loc("net/mul"(callsite("f"("model.py":11:52) at "g"("export.py":9:6))))'


def test_a_lazy_location_stands_for_the_parsed_one():
    parsed = parse_location(NESTED)
    for lazy in (LazyLocation(NESTED), copy.deepcopy(LazyLocation(NESTED))):
        assert (lazy.name, lazy.source, lazy.callers) == ("net/mul", parsed.source, parsed.callers)
        assert {parsed: 1}[lazy] == {lazy: 1}[parsed] == 1
        assert lazy == LazyLocation(NESTED) != LazyLocation('loc("other")')


def test_reading_a_module_parses_no_location(monkeypatch):
    parsed = []
    monkeypatch.setattr(locations, "parse_location", lambda text: parsed.append(text) or parse_location(text))
    program = parse_program(f'func.func @f() {{ "x.a"() : () -> () {NESTED} return }}')
    assert not parsed
    assert next(program.ops()).location.name == "net/mul"
    assert parsed == [NESTED]


@pytest.mark.parametrize("properties", ["", "a = 1", "a = {b = 1}", 'a = "}>"'])
@pytest.mark.parametrize("results", ["()", "tensor<2xf32, #layout>", "tensor<2x!t.tile<32x32, f32>>", "!t.device"])
@pytest.mark.parametrize("location", ["", " loc(#loc1)", ' loc("name")'])
def test_an_op_s_ending_hides_nothing_on_its_line(properties, results, location):
    text = f'{{ "x.a"() <{{{properties}}}> : () -> {results}{location} return }} "x.b"() : () -> ()'
    found = scan(text)
    assert [(site.name, site.depth) for site in found.sites] == [("x.a", 1), ("func.return", 1), ("x.b", 0)]
    assert text[slice(*found.sites[0].properties)] == properties
    assert found.brace_ends == {0: text.index(' "x.b"')}
