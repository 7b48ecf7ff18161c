import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.faults import fault
from ttnn_validate.ir.attributes import parse_attribute
from ttnn_validate.ir.locations import parse_location
from ttnn_validate.ir.syntax import quote
from ttnn_validate.model.attributes import Dense, Raw, Struct, Symbol
from ttnn_validate.model.errors import InputError
from ttnn_validate.validation.inputs.graph import Graph

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)
TOKENS = [
    *'<>()[]{}",:=x-@#!%\\ \n',
    "array<i32:",
    "dense<",
    "#ttnn.config<",
    "tensor<4xf32>",
    "true",
    "0x7F80",
    "1e999",
]
TOKENS += ["9" * 5000, "1", "2.5", " : f32", " : i32", "name", "->", "<" * 3000]
soup = st.lists(st.sampled_from(TOKENS), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-3 : si32", -3),
        ("0xFF800000 : f32", float("-inf")),
        ("array<i32: 1, 2>", (1, 2)),
        ("#ttnn.layout<tile>", "tile"),
        ("@f", Symbol("f")),
        ("#ttnn.conv2d_config<a = 1, b = relu>", Struct("conv2d_config", (), {"a": 1, "b": "relu"})),
    ],
)
def test_attributes_become_plain_values(text, value):
    assert parse_attribute(text) == value


@seeded
@given(soup)
def test_any_text_is_a_value_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        assert isinstance(parse_attribute(text), bool | int | float | str | tuple | Struct | Symbol | Dense | Raw)


@seeded
@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_name_survives_a_location(name):
    assert parse_location(f"loc({quote(name)})").name == name


@pytest.mark.parametrize(
    ("text", "name", "source"),
    [
        ('loc("a"("m.py":4:2))', "a", "m.py:4:2"),
        ('loc(fused["a", "b"("m.py":4:2)])', "a", "m.py:4:2"),
        ('loc("m.py":4:2)', "m.py:4:2", "m.py:4:2"),
        ("loc(unknown)", "unknown", "None"),
    ],
)
def test_a_location_gives_its_first_name_and_its_source_line(text, name, source):
    location = parse_location(text)
    assert (location.name, str(location.source)) == (name, source)


@seeded
@given(st.integers(0, len(fault("blocks"))), st.integers(0, 30), soup)
def test_a_damaged_module_is_a_graph_or_a_clear_error(start, length, inserted):
    text = fault("blocks")
    with contextlib.suppress(InputError):
        assert Graph.of_text(text[:start] + inserted + text[start + length :]).schedule.steps
