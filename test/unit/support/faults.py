"""Small graphs that fail, each in one way. The op at fault is at "bad", and the one to blame at "culprit"."""

from dataclasses import dataclass

from .builder import Builder, dram, height_sharded, host, i32s, l1, per_core


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    text: str
    says: str
    """Part of its explanation or of its notes."""
    fix: str | None = None
    """Part of the summary of the fix that makes it validate."""


def passing(ops=3):
    g = Builder()
    value = g.argument(dram(64, 128))
    for number in range(ops):
        value, old = g.op("relu", value, at=f"relu{number}"), value
        g.free(old)
    return g.returning(value)


def clash(layers=1, kib=1000):
    g = Builder()
    left, right = g.argument(dram(2048, 512)), g.argument(dram(512, 2048))
    source, results = g.argument(dram(*per_core(kib))), []
    for _ in range(layers):
        held = g.op("neg", source, to=l1(*per_core(kib)), at="culprit")
        results.append(g.matmul(left, right, "bad", blocks=(8, 8, 8)))
        results.append(g.op("exp", held, to=source.type))
        g.free(held)
    return g.returning(*results)


def l1_oom():
    g = Builder()
    source = g.argument(dram(*per_core(700)))
    held = g.op("neg", source, to=l1(*per_core(700)), at="culprit")
    wanted = g.op("exp", source, to=l1(*per_core(700)), at="bad")
    moved = g.op("to_memory_config", wanted, to=source.type)
    g.free(wanted)
    return g.returning(g.op("add", held, moved, to=source.type))


def viewed_tensor_in_the_way():
    g = Builder()
    source = g.argument(dram(*per_core(700)))
    held = g.op("neg", source, to=l1(*per_core(700)), at="culprit")
    view = g.op("reshape", held, to=l1(2, 1024, 11200), shape="[2 : i32, 1024 : i32, 11200 : i32]")
    wanted = g.op("exp", source, to=l1(*per_core(700)), at="bad")
    g.free(wanted)
    return g.returning(g.op("exp", view, to=dram(2, 1024, 11200)))


def larger_than_l1():
    g = Builder()
    source = g.argument(dram(*per_core(2000)))
    return g.returning(g.op("neg", g.op("relu", source, to=l1(*per_core(2000)), at="bad"), to=source.type))


def fragmentation():
    g = Builder()
    first, second, third = (g.argument(dram(*per_core(kib))) for kib in (500, 64, 780))
    temporary = g.op("neg", first, to=l1(*first.type.shape))
    survivor = g.op("neg", second, to=l1(*second.type.shape), at="culprit")
    g.free(temporary)
    return g.returning(g.op("neg", third, to=l1(*third.type.shape), at="bad"), g.op("neg", survivor, to=second.type))


def convolution(size, channels, **settings):
    g = Builder()
    return g.returning(g.conv2d(g.device(), size, channels, at="bad", **settings))


def l1_small():
    g = Builder()
    device = g.device()
    heights = (520, 488, 456, 424, 392, 360)
    places = ["earlier"] * 5 + ["bad"]
    pairs = zip(heights, places, strict=True)
    return g.returning(*(g.conv2d(device, (h, 512), (16, 16), 2, at=at, transposed=True) for h, at in pairs))


def padded_permute():
    g = Builder()
    thin = g.op(
        "permute",
        g.argument(dram(2, 16384, 16384)),
        to=dram(16384, 16384, 2),
        at="bad",
        permutation="array<i64: 1, 2, 0>",
    )
    return g.returning(g.op("reshape", thin, to=dram(16384, 32768), shape="[16384 : i32, 32768 : i32]"))


def one_op(name, operands, to=None, **attributes):
    g = Builder()
    return g.returning(g.op(name, *map(g.argument, operands), to=to, at="bad", **attributes))


def bad_blocks(blocks=(4, 1, 1), **settings):
    g = Builder()
    return g.returning(g.matmul(g.argument(dram(256, 192)), g.argument(dram(192, 256)), "bad", blocks, **settings))


def too_few_cores(returned):
    g = Builder()
    sharded = g.op(
        "to_memory_config", g.argument(dram(1, 24, 8, 32)), to=height_sharded((1, 24, 8, 32), (5, 0), 1), at="bad"
    )
    return g.returning(sharded if returned else g.op("to_memory_config", sharded, to=dram(1, 24, 8, 32)))


def freed(view, force):
    g = Builder()
    made = g.op("relu", g.argument(dram(4, 32, 64)))
    used = g.op("reshape", made, to=dram(128, 64), shape="[128 : i32, 64 : i32]") if view else made
    g.free(made, force, "culprit")
    return g.returning(g.op("exp", used, at="bad"))


def freed_twice():
    g = Builder()
    source = g.argument(dram(32, 32))
    result = g.op("relu", source)
    g.free(source, at="culprit")
    g.free(source, at="bad")
    return g.returning(result)


def pool(batch, size, channels, stride):
    g = Builder()
    return g.returning(g.max_pool2d(batch, size, channels, stride, "bad"))


def distributed_from_the_device():
    g = Builder()
    mapper = "#ttnn.mesh_mapper_config<placements = [<replicate>, <replicate>]>"
    return g.returning(g.op("distribute_tensor", g.argument(dram(32, 64)), g.device(), at="bad", mapper_config=mapper))


_ATTENTION = {"is_causal": "true", "operandSegmentSizes": i32s(1, 1, 1, 0, 0)}
_FRONT_PADDING = {"padding": i32s(0, 0, 0, 0, 2, 0, 2, 0), "use_multicore": "true", "value": "0.0 : f32"}
_GATHER = {"all_gather_dim": "1 : si32", "cluster_axis": "1 : ui32"}
_NO_PADDING = {"padding": i32s(0, 0, 0, 0)}

FAULTS = (
    Fault("clash", "cb_clash", clash(), "holds 1,000 KiB per core until line", "in DRAM"),
    Fault("l1_oom", "l1_oom", l1_oom(), "needs 700 KiB of L1 per core; 597 KiB of 1,297 KiB is free", "in DRAM"),
    Fault("view_in_l1", "l1_oom", viewed_tensor_in_the_way(), "holds 700 KiB", "keep its result in DRAM"),
    Fault("larger_than_l1", "l1_oom", larger_than_l1(), "needs 2,000 KiB", "keep its result in DRAM"),
    Fault("fragmentation", "l1_fragmentation", fragmentation(), "the largest gap", "in DRAM"),
    Fault("conv_oom", "l1_oom", convolution((512, 640), (64, 64)), "its own intermediates", "slices"),
    Fault(
        "conv_overflow",
        "cb_overflow",
        convolution((128, 128), (96, 64), kernel=7, dtype="f32"),
        "an empty core",
        "act_block_h",
    ),
    Fault("l1_small", "l1_small_oom", l1_small(), "5 earlier ops", "config_tensors_in_dram = true"),
    Fault("padding", "dram_oom", padded_permute(), "94% of it is tile padding", "row-major"),
    Fault(
        "huge",
        "dram_oom",
        one_op("repeat", [dram(1, 2048, 2048)], dram(2000, 2048, 2048), repeat_dims="#ttnn.shape<2000x1x1>"),
        "fits on p150",
    ),
    Fault(
        "long_rows",
        "cb_overflow",
        one_op("concat", [dram(3, 1 << 19, dtype="f32")] * 2, dram(6, 1 << 19, dtype="f32"), dim="0 : si32"),
        "a single row",
        "swap",
    ),
    Fault(
        "dtype",
        "dtype_unsupported",
        one_op("scaled_dot_product_attention", [dram(1, 2, 64, 64, dtype="f32")] * 3, **_ATTENTION),
        "given f32",
        "cast f32 to bf16",
    ),
    Fault(
        "layout",
        "layout_unsupported",
        one_op("pad", [dram(1, 4, 32, 32)], dram(1, 4, 34, 34), **_FRONT_PADDING),
        "is tiled",
        "row-major",
    ),
    Fault("shards", "shard_invalid", too_few_cores(returned=False), "it needs 24 of them", "interleaved in DRAM"),
    Fault("returned_shards", "shard_invalid", too_few_cores(returned=True), "on 6 cores", "128x32 shards"),
    Fault(
        "grid",
        "grid_too_large",
        one_op("to_memory_config", [dram(352, 32)], height_sharded((352, 32), (10, 0), 1)),
        "11 columns",
    ),
    Fault("blocks", "program_config", bad_blocks(), "K = 6", "in0_block_w = 3"),
    Fault(
        "rank",
        "rank_limit",
        one_op("multiply", [dram(3, 2, 2, 2, 2, 32, 32), dram(1, 2, 1, 2, 2, 32, 32)]),
        "rank 7",
        "reshape",
    ),
    Fault("broadcast", "broadcast", one_op("add", [dram(64, 96), dram(64, 128)]), "they are 96 and 128"),
    Fault("empty", "zero_volume", one_op("where", [dram(2, 0, 32, dtype="f32")] * 3), "which is empty"),
    Fault("freed", "use_after_free", freed(view=False, force=False), "is freed by", "after the tensor's last use"),
    Fault("freed_view", "use_after_free", freed(view=True, force=True), "views of one buffer", "force = false"),
    Fault("freed_twice", "use_after_free", freed_twice(), "is freed by", "remove it"),
    Fault("host", "host_operand", one_op("exp", [host(64, 64)], dram(64, 64)), "never passes a to_device", "to_device"),
    Fault("shape", "result_mismatch", pool(8, 320, 64, 2), "the caller expects", "8x160x160x64"),
    Fault("stride", "crash", pool(1, 64, 32, 0), "its stride is [0, 0]"),
    Fault("kernel", "crash", convolution((4, 64), (32, 32), kernel=7, **_NO_PADDING), "the padded input's is 4"),
    Fault("no_mesh", "op_rejected", one_op("all_gather", [dram(32, 64)], dram(32, 128), **_GATHER), "meshShape"),
    Fault("not_on_host", "op_rejected", distributed_from_the_device(), 'the argument "x", is on the device'),
    Fault(
        "other", "op_rejected", one_op("matmul", [dram(32, 64), dram(96, 32)], dram(32, 32)), "it is given 32x64xbf16"
    ),
)


def fault(name):
    return next(fault for fault in FAULTS if fault.name == name).text
