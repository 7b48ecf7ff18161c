import contextlib
import re
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.faults import fault
from support.places import EXAMPLES, ROOT
from support.ttmlir_binary import ttnn_binary
from ttnn_validate.binary import schema, writer
from ttnn_validate.binary.reader import read_ttnv
from ttnn_validate.binary.translate import translate
from ttnn_validate.binary.ttmlir import read_ttnn
from ttnn_validate.ir.module import parse_module
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.model.errors import BinaryError, InputError
from ttnn_validate.model.program import GoldenTensor
from ttnn_validate.model.types import DType
from ttnn_validate.validation.inputs.graph import Graph

TEXT = fault("conv_oom")
TTNV, TTNN = translate(parse_module(TEXT)).binary, ttnn_binary(TEXT)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def damaged(data):
    """Offsets and lengths, which do the harm, are words."""
    words = st.sampled_from([0, 1, 4, 255, 1 << 16, (1 << 31) - 1, (1 << 32) - 4]) | st.integers(0, len(data))
    edits = st.lists(st.tuples(st.integers(0, len(data) // 4 - 1), words), max_size=6)

    def apply(edits, length):
        result = bytearray(data)
        for index, word in edits:
            result[4 * index : 4 * index + 4] = word.to_bytes(4, "little")
        return bytes(result[:length])

    return st.builds(apply, edits, st.none() | st.integers(0, len(data)))


def test_a_program_survives_translation_whole():
    goldens = (GoldenTensor("output_0", (2,), DType.F32, bytes(8)),)
    assert read_ttnv(translate(parse_module(TEXT), goldens).binary) == replace(parse_program(TEXT), goldens=goldens)


def test_a_stored_binary_of_format_1_still_opens_and_runs(check):
    stored = Path(__file__).with_name("format1.ttnv").read_bytes()
    program = read_ttnv(stored)
    parsed = parse_program(program.source)
    # The release that wrote it gave a function without a location its place in the text.
    assert program == replace(parsed, functions=(replace(parsed.functions[0], location=program.functions[0].location),))
    assert [finding.kind for finding in check(stored).findings] == ["cb_clash"]


def test_a_newer_format_is_refused(monkeypatch):
    monkeypatch.setattr(writer, "FORMAT_VERSION", schema.FORMAT_VERSION + 1)
    with pytest.raises(BinaryError, match="upgrade it"):
        read_ttnv(translate(parse_module((EXAMPLES / "mlp.mlir").read_text())).binary)


@pytest.mark.parametrize("table", ["Binary", "Dictionary", "Function", "Golden"])
def test_the_code_s_slots_are_the_schema_s_fields(table):
    text = re.sub("//.*", "", (ROOT / "include/ttnn-validate/ttnv.fbs").read_text())
    fields = re.findall(r"(\w+)\s*:", re.search(rf"table {table} \{{(.*?)\}}", text, re.DOTALL)[1])
    assert {slot.name.lower(): slot.value for slot in getattr(schema, f"{table}Slot")} == {
        n: i for i, n in enumerate(fields)
    }


@pytest.mark.parametrize(("read", "data"), [(Graph.of_binary, TTNV), (read_ttnn, TTNN)], ids=["ttnv", "ttnn"])
@seeded
@given(st.data())
def test_damage_gives_a_clear_error_in_little_memory(read, data, draws):
    broken = draws.draw(damaged(data))
    tracemalloc.start()
    try:
        with contextlib.suppress(InputError):
            read(broken)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 200 * len(data)
