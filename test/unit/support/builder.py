"""Writes small TTNN modules: `ProgramBuilder`, with short names, a location for every op, and a few whole ops."""

import math

from ttnn_validate.dialect import attributes as spell
from ttnn_validate.ir.builder import ProgramBuilder
from ttnn_validate.ir.locations import named_location
from ttnn_validate.ir.printer import print_program
from ttnn_validate.ir.type_builder import sharded_type, tensor_type
from ttnn_validate.model.location import SourceLine
from ttnn_validate.model.types import TILE, Buffer, CoreRange, DType, MemoryLayout


def dram(*shape, dtype="bf16", tiled=True):
    return tensor_type(shape, DType(dtype), tiled)


def host(*shape, dtype="bf16", tiled=False):
    return tensor_type(shape, DType(dtype), tiled, buffer=Buffer.HOST)


def l1(*shape):
    return tensor_type(shape, DType.BF16, buffer=Buffer.L1)


def per_core(kib):
    """The shape of a tensor that takes this much of each of 64 cores' L1."""
    return 2048, 16 * kib


def height_sharded(shape, last_core, tiles_per_shard):
    """On the cores from (0,0) to `last_core`."""
    shard_shape = (tiles_per_shard * TILE, math.ceil(shape[-1] / TILE) * TILE)
    cores = CoreRange(0, 0, *last_core)
    return sharded_type(shape, DType.BF16, MemoryLayout.HEIGHT_SHARDED, cores=cores, shard_shape=shard_shape)


def i32s(*numbers):
    return spell.array(numbers)


class Builder:
    """Builds one function and gives its text. With `source`, each op's location is the next line of that file."""

    def __init__(self, source=None):
        self._builder = ProgramBuilder()
        self._source = source

    def _location(self, name):
        line = SourceLine(self._source, 40 + self._builder.op_count, 9) if self._source else None
        return named_location(name, line)

    def argument(self, type, name="x"):
        return self._builder.argument(type, at=name)

    def op(self, name, *operands, to=None, at=None, **attributes):
        """`to` is the result's type, or a list of them; by default, the first operand's."""
        location = self._location(at or name)
        if isinstance(to, list):
            return self._builder.add(f"ttnn.{name}", operands, to, attributes=attributes, at=location)
        return self._builder.op(f"ttnn.{name}", *operands, result=to, at=location, **attributes)

    def device(self):
        return self._builder.device(at=self._location("get_device"))

    def free(self, value, force=False, at="free"):
        self._builder.deallocate(value, force=force, at=self._location(at))

    def matmul(self, left, right, at="matmul", blocks=None, fused="", **attributes):
        """`blocks` is in0_block_w, then per_core_m and per_core_n, for a program config on 8x8 cores.

        `fused` is the text of more fields for that config, with a comma after each.
        """
        if blocks:
            inner, rows, columns = blocks
            sizes = spell.MatmulBlocks(in0_block_w=inner, per_core_m=rows, per_core_n=columns)
            config = spell.matmul_2d_config((8, 8), sizes)
            attributes["matmul_program_config"] = config.replace("fuse_batch", f"{fused}fuse_batch")
        to = dram(left.type.shape[0], right.type.shape[1])
        return self.op("matmul", left, right, to=to, at=at, **attributes, transpose_a=False, transpose_b=False)

    def conv2d(self, device, size, channels, kernel=3, dtype="bf16", at="conv", transposed=False, **attributes):
        height, width = size
        fan_in, fan_out = channels
        stride = 2 if transposed else 1
        margin = 0 if transposed else kernel // 2
        image = self.argument(dram(1, 1, height * width, fan_in, dtype=dtype, tiled=transposed), "image")
        weight = self.argument(host(fan_out, fan_in, kernel, kernel, dtype=dtype), "weight")
        numbers = {"batch_size": 1, "groups": 1, "in_channels": fan_in, "out_channels": fan_out}
        numbers |= {"input_height": height, "input_width": width}
        described = {name: spell.integer(number, "i32") for name, number in numbers.items()}
        described |= {"dilation": i32s(1, 1), "kernel_size": i32s(kernel, kernel), "stride": i32s(stride, stride)}
        described["padding"] = spell.array([margin] * 4)
        described["conv2d_config"] = spell.conv2d_config(weights_dtype=dtype, config_tensors_in_dram=not transposed)
        if transposed:
            described["output_padding"] = i32s(0, 0)
        else:
            described["conv2d_slice_config"] = spell.conv2d_slice_config("l1_full")
        name = "conv_transpose2d" if transposed else "conv2d"
        to = dram(1, 1, height * width * stride**2, fan_out, dtype=dtype)
        return self.op(name, image, weight, device, to=to, at=at, **{**described, **attributes})

    def max_pool2d(self, batch, size, channels, stride, at="pool"):
        image = self.argument(dram(1, 1, batch * size * size, channels, tiled=False), "image")
        sizes = {"batch_size": batch, "channels": channels, "input_height": size, "input_width": size}
        window = {"dilation": i32s(1, 1), "kernel_size": i32s(3, 3), "padding": i32s(1, 1)}
        flags = {"ceil_mode": False, "config_tensors_in_dram": True, "reallocate_halo_output": True}
        to = dram(1, 1, batch * (size // 2) ** 2, channels, tiled=False)
        return self.op("max_pool2d", image, to=to, at=at, stride=i32s(stride, stride), **sizes, **window, **flags)

    def returning(self, *values):
        return print_program(self._builder.finish(*values))
