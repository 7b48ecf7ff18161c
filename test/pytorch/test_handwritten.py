"""Hand-written TT-NN that needs PyTorch: `from_torch`, TT-NN's golden functions, and the cache of `as_tensor`."""

import json
import subprocess
import sys

import pytest

TESTS = """
import pytest, torch, ttnn

A = torch.randn(32, 64, generator=torch.Generator().manual_seed(0)).bfloat16()
TILED = dict(dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT)

def test_golden_function(device):
    result = ttnn.to_torch(ttnn.i0(ttnn.from_torch(A, device=device, **TILED)))
    assert torch.allclose(result.float(), torch.i0(A.float()), rtol=0.01)

def test_later_change(device):
    source = A.clone()
    tensor = ttnn.from_torch(source, device=device, **TILED)
    source.zero_()
    assert torch.equal(ttnn.to_torch(ttnn.neg(tensor)), -A)

def test_cached_weight(device, tmp_path):
    place = dict(device=device, memory_config=ttnn.DRAM_MEMORY_CONFIG, cache_file_name=tmp_path / "w")
    ttnn.as_tensor(A, **TILED, **place)
    cached = ttnn.as_tensor(torch.zeros_like(A), **TILED, **place)
    assert torch.equal(ttnn.to_torch(ttnn.neg(cached)), -A)

def test_block_format(device):
    result = ttnn.to_torch(ttnn.from_torch(A, dtype=ttnn.bfloat4_b, layout=ttnn.TILE_LAYOUT, device=device))
    assert 0.05 < (result - A).norm() / A.norm() < 0.3
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handwritten")
    (folder / "test_inner.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "--ttnn-validate", "--ttnn-json", "out.json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return {each["file"].split("::")[1]: each for each in json.loads((folder / "out.json").read_text())["results"]}


def test_the_values_are_right_and_their_source_is_named(results):
    assert [result["verdict"] for result in results.values()] == ["pass"] * 4
    assert "1 call by TT-NN's golden functions" in results["test_golden_function"]["values"]["summary"]
