"""Writes small TTNN modules."""

import math
import re

from ttnn_validate.ir.attributes import make_attributes
from ttnn_validate.ir.locations import named_location
from ttnn_validate.ir.printer import print_program
from ttnn_validate.ir.type_builder import DEVICE_TYPE, tensor_type
from ttnn_validate.ir.types import parse_type
from ttnn_validate.model.location import SourceLine
from ttnn_validate.model.program import Argument, Function, Op, Program, Value
from ttnn_validate.model.types import Buffer, DType


def dram(*shape, dtype="bf16", tiled=True):
    return tensor_type(shape, DType(dtype), tiled)


def host(*shape, dtype="bf16", tiled=False):
    return tensor_type(shape, DType(dtype), tiled, Buffer.HOST)


def l1(*shape):
    return tensor_type(shape, DType.BF16, buffer=Buffer.L1)


def per_core(kib):
    """The shape of a tensor that takes this much of each of 64 cores' L1."""
    return 2048, 16 * kib


def height_sharded(shape, last_core, tiles_per_shard):
    """On the cores from (0,0) to `last_core`."""
    x, y = last_core
    memref = f"memref<{tiles_per_shard}x{math.ceil(shape[-1] / 32)}x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<l1>>"
    cores = f"core_ranges = #ttnn.core_range_set<[#ttnn.core_range<(0,0), ({x},{y})>]>"
    layout = f"<{(x + 1) * (y + 1)}x1>, {memref}, <height_sharded>, {cores}>>"
    return parse_type(re.sub(r"<1x1>, memref.*", layout, dram(*shape).text))


def i32s(*numbers):
    return f"array<i32: {', '.join(map(str, numbers))}>"


class Builder:
    """With `source`, each op's location is the next line of that file."""

    def __init__(self, source=None):
        self._arguments, self._ops, self._values, self._source = [], [], 0, source

    def _value(self, type):
        self._values += 1
        return Value(self._values, type)

    def argument(self, type, name="x"):
        self._arguments.append(Argument(self._value(type), location=named_location(name)))
        return self._arguments[-1].value

    def op(self, name, *operands, to=None, at=None, **attributes):
        """`to` is the result's type, or a list of them; by default, the first operand's."""
        types = to if isinstance(to, list) else [to or operands[0].type]
        results = tuple(map(self._value, types))
        line = SourceLine(self._source, 40 + len(self._ops), 9) if self._source else None
        location = named_location(at or name, line)
        self._ops.append(Op(-1, f"ttnn.{name}", operands, results, make_attributes(attributes), location))
        return results if isinstance(to, list) else results[0]

    def device(self):
        return self.op("get_device", to=DEVICE_TYPE, mesh_shape="#ttnn<mesh_shape 1x1>")

    def free(self, value, force=False, at="free"):
        self.op("deallocate", value, to=[], at=at, force=str(force).lower())

    def matmul(self, left, right, at="matmul", blocks=None, fused="", **attributes):
        """`blocks` is in0_block_w, then per_core_m and per_core_n, for a program config on 8x8 cores."""
        if blocks:
            inner, rows, columns = blocks
            attributes["matmul_program_config"] = (
                "#ttnn.matmul_multi_core_reuse_multi_cast_program_config<compute_with_storage_grid_size = "
                f"#ttnn.core_coord<8, 8>, in0_block_w = {inner}, out_subblock_h = 1, out_subblock_w = 1, "
                f"out_block_h = {rows}, out_block_w = {columns}, per_core_m = {rows}, per_core_n = {columns}, "
                f"transpose_mcast = false, {fused}fuse_batch = true>"
            )
        to = dram(left.type.shape[0], right.type.shape[1])
        return self.op("matmul", left, right, to=to, at=at, **attributes, transpose_a="false", transpose_b="false")

    def conv2d(self, device, size, channels, kernel=3, dtype="bf16", at="conv", transposed=False, **attributes):
        (height, width), (fan_in, fan_out), stride = size, channels, 1 + transposed
        image = self.argument(dram(1, 1, height * width, fan_in, dtype=dtype, tiled=transposed), "image")
        weight = self.argument(host(fan_out, fan_in, kernel, kernel, dtype=dtype), "weight")
        numbers = {"batch_size": 1, "groups": 1, "in_channels": fan_in, "out_channels": fan_out}
        numbers |= {"input_height": height, "input_width": width}
        described = {name: f"{number} : i32" for name, number in numbers.items()}
        described |= {"dilation": i32s(1, 1), "kernel_size": i32s(kernel, kernel), "stride": i32s(stride, stride)}
        described["padding"] = i32s(*[0 if transposed else kernel // 2] * 4)
        in_dram = str(not transposed).lower()
        described["conv2d_config"] = f"#ttnn.conv2d_config<weights_dtype = {dtype}, config_tensors_in_dram = {in_dram}>"
        if transposed:
            described["output_padding"] = i32s(0, 0)
        else:
            described["conv2d_slice_config"] = "#ttnn.conv2d_slice_config<l1_full, 0>"
        name, to = (
            "conv_transpose2d" if transposed else "conv2d",
            dram(1, 1, height * width * stride**2, fan_out, dtype=dtype),
        )
        return self.op(name, image, weight, device, to=to, at=at, **{**described, **attributes})

    def max_pool2d(self, batch, size, channels, stride, at="pool"):
        image = self.argument(dram(1, 1, batch * size * size, channels, tiled=False), "image")
        numbers = {"batch_size": batch, "channels": channels, "input_height": size, "input_width": size}
        described = {name: f"{number} : si32" for name, number in numbers.items()}
        described |= {"dilation": i32s(1, 1), "kernel_size": i32s(3, 3), "padding": i32s(1, 1)}
        to = dram(1, 1, batch * (size // 2) ** 2, channels, tiled=False)
        flags = {"ceil_mode": "false", "config_tensors_in_dram": "true", "reallocate_halo_output": "true"}
        return self.op("max_pool2d", image, to=to, at=at, stride=i32s(stride, stride), **described, **flags)

    def returning(self, *values):
        ending = Op(-1, "func.return", values, ())
        return print_program(Program((Function("main", tuple(self._arguments), (*self._ops, ending)),)))
