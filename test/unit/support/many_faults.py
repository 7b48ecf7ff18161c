"""Graphs with many errors. Each function adds one error, whose sizes make it unlike any other of another `number`."""

from .builder import Builder, dram, height_sharded, host, i32s, l1, per_core

_FRONT_PADDING = {"padding": i32s(0, 0, 0, 0, 2, 0, 2, 0), "use_multicore": "true", "value": "0.0 : f32"}
_ATTENTION = {"is_causal": "true", "operandSegmentSizes": i32s(1, 1, 1, 0, 0)}


def on_the_host(g, number):
    return g.op("exp", g.argument(host(32, 32 + number)), to=dram(32, 32 + number), at=f"host{number}")


def freed_early(g, number):
    made = g.op("relu", g.argument(dram(32, 32 + number)))
    g.free(made)
    return g.op("exp", made, at=f"freed{number}")


def bad_blocks(g, number):
    left, right = g.argument(dram(256, 192)), g.argument(dram(192, 256 - number % 32))
    return g.matmul(left, right, f"blocks{number}", (4 + number // 32 * 3, 1, 1))


def padded_tiles(g, number):
    source = g.argument(dram(1, 1 + number, 32, 32))
    return g.op("pad", source, to=dram(1, 1 + number, 34, 34), at=f"pad{number}", **_FRONT_PADDING)


def attention_in_f32(g, number):
    """Its first proposals fail."""
    operands = [g.argument(dram(1, 1 + number, 32, 32, dtype="f32"))] * 3
    return g.op("scaled_dot_product_attention", *operands, at=f"attention{number}", **_ATTENTION)


def too_few_cores(g, number):
    shape = (1, 24 + number, 8, 32)
    sharded = g.op("to_memory_config", g.argument(dram(*shape)), to=height_sharded(shape, (5, 0), 1), at=f"few{number}")
    result = g.op("to_memory_config", sharded, to=dram(*shape))
    g.free(sharded)
    return result


def clash(g, number):
    source = g.argument(dram(*per_core(1000)))
    held = g.op("neg", source, to=l1(*source.type.shape), at=f"held{number}")
    left = g.argument(dram(2048, 512 + 256 * (number % 8)))
    right = g.argument(dram(left.type.shape[1], 2048 - number // 8))
    g.free(g.matmul(left, right, f"clash{number}", (8, 8, 8)))
    g.free(g.op("exp", held, to=source.type))
    g.free(held)
    return left


def larger_than_l1(g, number):
    source = g.argument(dram(*per_core(1400 + 2 * number)))
    large = g.op("relu", source, to=l1(*source.type.shape), at=f"large{number}")
    g.free(g.op("neg", large, to=source.type))
    g.free(large)
    return source


def token_not_sharded(g, number):
    """Only the search of other storage mends it."""
    indices = [dram(*shape, dtype="si32", tiled=False) for shape in ((8,), (8, 4))]
    operands = [g.argument(type) for type in (dram(64 + number, 8, 32, 128), dram(1, 8, 8, 128), *indices)]
    g.op("paged_update_cache", *operands, to=[], at=f"token{number}", share_cache=False)
    return operands[0]


def two_faults(g, number):
    """The second shows once the first is mended."""
    shape = (2, 1 + number, 32, 32)
    query, key = g.argument(host(*shape, dtype="f32", tiled=True)), g.argument(dram(*shape, dtype="f32"))
    return g.op("scaled_dot_product_attention", query, key, key, to=key.type, at=f"two{number}", **_ATTENTION)


def exp_of_integers(g, number):
    """It has no fix, since no cast keeps its values."""
    return g.op("exp", g.argument(dram(32, 32 + number, dtype="si32")), at=f"integers{number}")


MENDABLE = (
    on_the_host,
    freed_early,
    bad_blocks,
    padded_tiles,
    attention_in_f32,
    too_few_cores,
    clash,
    larger_than_l1,
    token_not_sharded,
    two_faults,
)


def graph_of(faults, times):
    """Each of the faults, that many times over."""
    g = Builder()
    return g.returning(*(fault(g, number) for number in range(times) for fault in faults))
