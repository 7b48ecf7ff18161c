"""What TT-NN refuses is the graph's error. What we cannot put to it is unchecked, and never an error."""

import pytest

from bindings.graphs import Case, describe, run_cases
from bindings.one_chip import CONV, POOL, generic
from ttnn_validate.model.failure import Kind, Severity

_CONV = "1x1x64x32 64x32x3x3:rm:host device -> 1x1x64x64"
_POOL = f"{POOL}, padding = array<i32: 0, 0>"
UNCHECKED = {
    Case("frobnicate", "32x32 -> 32x32"): "no TT-NN call",
    Case("adamw", "32x32 32x32 32x32 32x32 ->"): "tt-train",
    Case("relu", "32x32 -> 32x32", "sparkle = true"): "'sparkle'",
    Case("relu", "32x32 32x32 -> 32x32"): "takes at most 1",
    Case("add", "32x32 -> 32x32"): "takes at least 2",
    Case("sort", "32x64 -> 32x64", "dim = -1 : si8"): "it has 1 result, and ttnn.sort gives 2",
    Case("relu", "32x32 ->"): "it has 0 results",
    Case("softmax", "32x32 -> 32x32"): "lacks the attribute 'dimension'",
    Case("transpose", "32x32 -> 32x32", 'dim0 = "rows", dim1 = 1'): "does not take the call",
    Case("typecast", "32x32 -> 32x32:f32", "dtype = #ttcore.supportedDataTypes<u32>"): "'dtype'",
    Case("add", "32x32 32x32 -> 32x32", "activations = [#ttnn.unary_with_param<op_type = novel>]"): "NOVEL",
    Case("conv2d", _CONV, f"{CONV}, conv2d_config = #ttnn.conv2d_config<in_place = true>"): "does not take the call",
    Case("max_pool2d", "1x1x64x32:rm -> 1x1x16x32:rm", f"{_POOL}, in_place_halo = true"): "'in_place_halo'",
    Case("scatter", "32x32 32x32 -> 32x32"): "older releases",
    Case("generic", "32x32 32x32 ->", "program = #ttnn.mesh_program_descriptor<[]>"): "fabric",
}
_SCATTER = "dim = 0 : si32, scatter_reduce_type = #ttcore.reduce_type<max>"
REFUSED = {
    Case("bitwise_and", "32x32:f32 32x32:f32 -> 32x32:f32"): "not supported",
    Case("scatter", "32x64:rm 8x64:si32:rm 8x64:rm -> 32x64:rm", _SCATTER): "amax",
    Case("slice_dynamic", "32x64 2:u32 2:u32 -> 8x16"): "slice_dim and num_devices must be provided",
    Case("relu", "32x32:host -> 32x32"): "on the host",
    Case("reshape", "32x64 -> 64x64", "shape = [16, 128]"): "shape 16x128 where the IR declares 64x64",
    # Tensors of these sizes exist on the host as their types alone.
    Case("from_device", "512x512:rm -> 1024x512:rm:host"): "shape 512x512 where the IR declares 1024x512",
    Case("typecast", "512x512:host -> 1024x512:f32:host"): "shape 512x512 where the IR declares 1024x512",
    Case("reshape", "512x512:rm:host -> 1024x512:rm:host", "shape = [256, 1024]"): "shape 256x1024 where",
    Case("zeros", "-> 1024x512:host", "shape = #ttnn.shape<512x512>"): "shape 512x512 where the IR declares 1024x512",
    Case("ones", "device -> 8192x8192", "shape = #ttnn.shape<64x8192>"): "shape 64x8192 where",
    generic(2 << 20): "beyond max L1 size",
}
_PAD = "padding = array<i32: 0, 2, 0, 4>, value = 0.0 : f32, use_multicore = true"
ON_THE_HOST = (
    Case("pad", "32x64:rm:host -> 34x68:rm:host", _PAD),
    Case("quantize", "32x64:f32 1:f32:rm:host 1:si32:rm:host -> 32x64:si32"),
    Case("dump_tensor", "32x64:host ->", 'file_path = "/nonexistent/a.tensorbin"'),
)


@pytest.fixture(scope="module")
def failures():
    return run_cases([*UNCHECKED, *REFUSED, *ON_THE_HOST])


@pytest.mark.parametrize(("case", "words"), UNCHECKED.items(), ids=str)
def test_unchecked(failures, case, words):
    (failure,) = failures[case]
    assert (failure.kind, failure.severity) == (Kind.UNCHECKED, Severity.WARNING)
    assert words in failure.message


@pytest.mark.parametrize(("case", "words"), REFUSED.items(), ids=str)
def test_refused(failures, case, words):
    (failure,) = failures[case]
    assert failure.severity is Severity.ERROR
    assert words in failure.message


@pytest.mark.parametrize("case", ON_THE_HOST, ids=str)
def test_host_operand_that_is_allowed(failures, case):
    assert describe(failures[case]) == []


def test_point_to_point_leaves_chips_idle_without_a_crash():
    ends = "sender_coord = array<i64: 0, 0>, receiver_coord = array<i64: 0, 3>"
    good = Case("point_to_point", "32x64 -> 32x64", ends)
    bad = Case("point_to_point", "32x64 32x32 -> 32x32", ends)
    failures = run_cases([good, bad], "1x8")
    assert describe(failures[good]) == []
    assert [(failure.kind, failure.severity) for failure in failures[bad]] == [(None, Severity.ERROR)]


def test_a_large_tensor_that_is_spread_over_a_mesh_is_compared_with_its_type():
    mapper = "mapper_config = #ttnn.mesh_mapper_config<placements = [<replicate>, <shard, 1 : i64>]>"
    right, wrong = (
        Case("distribute_tensor", f"512x1024:rm:host device -> {part}:rm:host", mapper)
        for part in ("512x512", "512x256")
    )
    failures = run_cases([right, wrong], "1x2")
    assert describe(failures[right]) == []
    assert describe(failures[wrong]) == ["result_mismatch: TT-NN returned shape 512x512 where the IR declares 512x256"]
