"""Programs that are built from Python values print, read back as they were, and run on the mock."""

from dataclasses import replace

import pytest

from support.builder import dram, host
from ttnn_validate.dialect import attributes
from ttnn_validate.dialect.attributes import MatmulBlocks
from ttnn_validate.ir.builder import ProgramBuilder
from ttnn_validate.ir.printer import print_program
from ttnn_validate.ir.type_builder import sharded_type
from ttnn_validate.model.errors import InputError
from ttnn_validate.model.program import GoldenTensor
from ttnn_validate.model.types import Buffer, CoreRange, DType, MemoryLayout
from ttnn_validate.validation.inputs.graph import Graph

HEIGHT, WIDTH, BLOCK = MemoryLayout.HEIGHT_SHARDED, MemoryLayout.WIDTH_SHARDED, MemoryLayout.BLOCK_SHARDED
ROW_OF_8 = CoreRange(0, 0, 7, 0)
TWO_ROWS_OF_4 = CoreRange(0, 0, 3, 1)
TEN_CORES = [ROW_OF_8, CoreRange(0, 1, 1, 1)]


def content(program):
    """All that a program says, but for the numbers of its values and lines."""
    (function,) = program.functions
    values = [argument.value for argument in function.arguments] + [v for op in function.ops for v in op.results]
    arguments = [(argument.attributes, argument.location) for argument in function.arguments]
    ops = [(op.id, op.name, list(map(values.index, op.operands)), op.attributes, op.location) for op in function.ops]
    return function.name, function.attributes, program.attributes, [value.type for value in values], arguments, ops


@pytest.fixture
def run(check):
    """The findings of a program, once it has read back as it was built."""

    def findings(program):
        assert content(Graph.of_program(program).program) == content(program)
        report = check(print_program(program))
        assert report.error is None
        return [(finding.kind, finding.message) for finding in report.findings]

    return findings


def test_python_values_become_attributes(run):
    builder = ProgramBuilder("forward", function_attributes={"tt.function_type": '"forward_device"'})
    x = builder.argument(dram(64, 128), at="x", attributes={"ttir.name": '"x"'})
    x = builder.op("ttnn.leaky_relu", x, at="leak", parameter=0.25, memory_config=None)
    x = builder.op("ttnn.softmax", x, dimension=1, numericStable=True, compute_config=attributes.compute_config("lofi"))
    late = builder.argument(dram(64, 128))
    program = builder.finish(builder.op("ttnn.add", x, late))

    leak, softmax, _, _ = program.ops()
    assert (dict(leak.attributes), leak.location.name) == ({"parameter": 0.25}, "leak")
    assert softmax.attributes.texts["dimension"] == "1 : si32"
    assert softmax.attributes["numericStable"] is True
    assert softmax.attributes["compute_config"].fields["math_fidelity"] == "lofi"
    assert run(program) == []


@pytest.mark.parametrize(
    ("memory_layout", "cores", "tiled", "shard_shape"),
    [
        (HEIGHT, ROW_OF_8, True, (64, 256)),
        (HEIGHT, TEN_CORES, True, (32, 256)),
        (HEIGHT, ROW_OF_8, False, (40, 256)),
        (WIDTH, TWO_ROWS_OF_4, True, (320, 32)),
        (BLOCK, TWO_ROWS_OF_4, True, (160, 64)),
    ],
)
def test_a_sharded_type_is_what_ttnn_makes_of_its_memory_config(run, memory_layout, cores, tiled, shard_shape):
    type = sharded_type((2, 160, 256), DType.BF16, memory_layout, cores=cores, tiled=tiled)
    builder = ProgramBuilder()
    x = builder.argument(dram(2, 160, 256, tiled=tiled))
    moved = builder.op("ttnn.to_memory_config", x, result=type, memory_config=attributes.memory_config(type))

    assert (type.shard.shape, type.layout.memory_layout, type.buffer) == (shard_shape, memory_layout, Buffer.L1)
    assert run(builder.finish(moved)) == []


def test_a_shard_shape_that_is_given_reaches_ttnn(run):
    builder = ProgramBuilder()
    too_small = sharded_type((512, 64), DType.BF16, HEIGHT, cores=ROW_OF_8, shard_shape=(32, 64))
    moved = builder.op("ttnn.to_memory_config", builder.argument(dram(512, 64)), result=too_small)
    assert [kind for kind, _ in run(builder.finish(moved))] == ["shard_invalid"]


@pytest.mark.parametrize(
    ("memory_layout", "options", "cause"),
    [
        (BLOCK, {"cores": TEN_CORES}, "one rectangle"),
        (HEIGHT, {"cores": []}, "at least one core"),
        (HEIGHT, {"cores": ROW_OF_8, "shard_shape": (40, 64)}, "whole tiles"),
        (MemoryLayout.INTERLEAVED, {"cores": ROW_OF_8}, "is not sharding"),
    ],
)
def test_sharding_that_cannot_be_spelled_is_refused(memory_layout, options, cause):
    with pytest.raises(ValueError, match=cause):
        sharded_type((256, 64), DType.BF16, memory_layout, **options)


def matmul(config, left, right, result):
    builder = ProgramBuilder()
    operands = builder.argument(left), builder.argument(right)
    return builder.finish(builder.op("ttnn.matmul", *operands, result=result, matmul_program_config=config))


def interleaved_matmul(config):
    return matmul(config, dram(64, 128), dram(128, 256), dram(64, 256))


def matmul_with_reuse(inner):
    blocks = MatmulBlocks(in0_block_w=inner, per_core_m=2, per_core_n=8, out_subblock=(1, 4))
    return interleaved_matmul(attributes.matmul_reuse_config((1, 1), blocks))


def matmul_in_2d(inner):
    blocks = MatmulBlocks(in0_block_w=inner, per_core_m=1, per_core_n=2, out_block=(1, 1))
    gelu = attributes.activation("gelu", 1.0)
    return interleaved_matmul(attributes.matmul_2d_config((4, 2), blocks, fused_activation=gelu))


def matmul_in_1d(inner):
    blocks = MatmulBlocks(in0_block_w=inner, per_core_m=2, per_core_n=1)
    relu = attributes.activation("relu")
    return interleaved_matmul(attributes.matmul_1d_config((8, 1), blocks, mcast_in0=True, fused_activation=relu))


def matmul_from_sharded_dram(inner):
    config = attributes.matmul_dram_sharded_config(MatmulBlocks(in0_block_w=inner, per_core_m=1, per_core_n=3))
    return matmul(
        config,
        left=sharded_type((32, 1024), DType.BF16, WIDTH, cores=ROW_OF_8),
        right=sharded_type((1024, 768), DType.BF16, WIDTH, cores=CoreRange(0, 0, 11, 0), buffer=Buffer.DRAM),
        result=sharded_type((32, 768), DType.BF16, WIDTH, cores=ROW_OF_8),
    )


@pytest.mark.parametrize("build", [matmul_with_reuse, matmul_in_2d, matmul_in_1d, matmul_from_sharded_dram])
def test_ttnn_judges_a_matmul_by_its_program_config(run, build):
    assert run(build(inner=2)) == []
    ((_, message),) = run(build(inner=3))
    assert "in0_block_w" in message


def test_a_convolution_takes_its_configs(run):
    builder = ProgramBuilder()
    image = builder.argument(dram(1, 1, 1024, 32, tiled=False))
    weight = builder.argument(host(64, 32, 3, 3))
    sizes = {"batch_size": 1, "groups": 1, "in_channels": 32, "out_channels": 64, "input_height": 32, "input_width": 32}
    window = {"kernel_size": (3, 3), "stride": (1, 1), "padding": (1, 1), "dilation": (1, 1)}
    config = attributes.conv2d_config(
        weights_dtype=DType.BFP8,
        activation=attributes.activation("relu"),
        act_block_h_override=32,
        shard_layout=HEIGHT,
        config_tensors_in_dram=True,
    )
    result = builder.op(
        "ttnn.conv2d",
        *(image, weight, builder.device()),
        result=dram(1, 1, 1024, 64),
        conv2d_config=config,
        conv2d_slice_config=attributes.conv2d_slice_config("dram_height", 2),
        compute_config=attributes.compute_config("hifi2", fp32_accumulation=False),
        **{name: attributes.integer(size, "i32") for name, size in sizes.items()},
        **{name: attributes.array(pair) for name, pair in window.items()},
    )
    assert run(builder.finish(result)) == []


def test_temporaries_are_freed_once_and_after_their_last_use(run):
    builder = ProgramBuilder()
    x = builder.argument(dram(32, 32))
    ones = builder.op("ttnn.ones", builder.device(), result=x.type, shape=attributes.shape((32, 32)))
    zeros = builder.op("ttnn.zeros", builder.device(), result=x.type, shape=attributes.shape((32, 32)))
    builder.deallocate(zeros, force=True)
    total = builder.op("ttnn.add", x, ones)
    product = builder.op("ttnn.multiply", total, ones)
    program = builder.finish(product, free_temporaries=True)

    names = [op.name.partition(".")[2] for op in program.ops()]
    assert names == [
        "get_device",
        "ones",
        "zeros",
        "deallocate",
        "add",
        "multiply",
        "deallocate",
        "deallocate",
        "return",
    ]
    assert [op.operands[0] for op in program.ops() if op.name == "ttnn.deallocate"] == [zeros, total, ones]
    assert run(program) == []


def test_what_cannot_be_inferred_is_refused():
    builder = ProgramBuilder()
    with pytest.raises(ValueError, match="give `result`"):
        builder.op("ttnn.ones")
    with pytest.raises(TypeError, match="permutation"):
        builder.op("ttnn.permute", builder.argument(dram(32, 32)), permutation=[1, 0])


def test_the_graph_of_a_program_has_lines_and_its_goldens():
    builder = ProgramBuilder()
    program = builder.finish(builder.op("ttnn.relu", builder.argument(dram(1))))
    goldens = (GoldenTensor("input_0", (1,), DType.F32, bytes(4)),)
    graph = Graph.of_program(replace(program, goldens=goldens))

    relu, _ = graph.program.ops()
    assert '"ttnn.relu"' in graph.lines[relu.line - 1]
    assert Graph.of_binary(graph.binary).program.goldens == goldens


def test_the_graph_of_a_program_is_verified():
    builder = ProgramBuilder()
    x = builder.argument(dram(32, 32))
    builder.add("ttnn.deallocate", [x, x], [])
    with pytest.raises(InputError, match="deallocate"):
        Graph.of_program(builder.finish(x))
