"""A function whose values do not fit in memory at once is compared through the disk, with the same result."""

from dataclasses import replace

import numpy as np
import pytest

from support.numbers import comparison, dataflow, module
from ttnn_validate.golden import spill
from ttnn_validate.golden.footprint import bytes_needed
from ttnn_validate.model.files import cache_folder

TYPE = "64x64xbf16"
GRAPH = module(
    {"x": TYPE},
    f"a = ttnn.exp(x) : {TYPE}",
    f"b = ttnn.tanh(x) : {TYPE}",
    f"c = ttnn.add(a, b) : {TYPE}",
    f"d = ttnn.multiply(c, x) : {TYPE}",
)


@pytest.fixture
def little_memory(monkeypatch):
    needed = bytes_needed(dataflow(GRAPH))
    assert needed.spilling < needed.least
    monkeypatch.setattr("ttnn_validate.golden.comparison.host_memory", lambda: needed.spilling)
    monkeypatch.setattr(spill, "_LEAST_BYTES", 1)


def test_the_scores_are_the_same_and_no_file_is_left(request, monkeypatch):
    in_memory = comparison(GRAPH).accuracy
    request.getfixturevalue("little_memory")
    written = []
    really_map = spill._mapped
    monkeypatch.setattr(spill, "_mapped", lambda array: written.append(really_map(array)) or written[-1])
    on_disk = comparison(GRAPH).accuracy
    assert written and all(isinstance(array.base, np.memmap) for array in written)
    assert on_disk.ops == in_memory.ops
    assert on_disk.outputs == (replace(in_memory.outputs[0], bf16_alone=None),)
    assert not [path for path in cache_folder().iterdir() if path.is_file()]


def test_without_room_on_the_disk_it_is_unchecked(little_memory, monkeypatch):
    monkeypatch.setattr("ttnn_validate.golden.comparison.free_disk_bytes", lambda: 0)
    assert [failure.kind for failure in comparison(GRAPH).failures] == ["unchecked"]
