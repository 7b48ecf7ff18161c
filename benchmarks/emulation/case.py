"""One op with its types and its data, from a short description.

A signature is `OPERANDS -> RESULTS`, each a word:

    32x64               tiled, interleaved in DRAM, of the data type under test, with the default data
    32x64:u32:rm:l1     a data type of its own, row-major, in L1 (or `host`), in any order
    1x2x32x64:cores=2   sharded by height over two cores (`columns=2`: by width)
    32x64:0.5..4        uniform in this range, without its end
    32x64:whole=-3..3   whole numbers in this range
    32x64:distinct      no two elements of a row are equal
    2x8:counting        0, 1, 2 and so on
    32x64:statistics    from 40 to 60 in the first column of each tile, and otherwise zeros
    device              the device
    -                   an optional operand that is absent; the op then gets `operandSegmentSizes`
"""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from ttnn_validate.host.calls import array_dtype
from ttnn_validate.host.chip.formats import stored
from ttnn_validate.ir.builder import ProgramBuilder
from ttnn_validate.ir.type_builder import sharded_type, tensor_type
from ttnn_validate.model.types import TILE, Buffer, CoreRange, DType, MemoryLayout

BF16 = (DType.BF16,)
F32 = (DType.F32,)
FLOATS = BF16 + F32
INTEGERS = (DType.I32,)
ALL = FLOATS + INTEGERS

_DTYPES = {dtype.value: dtype for dtype in DType}
_BUFFERS = {"host": Buffer.HOST, "l1": Buffer.L1}
_SHARDINGS = {"cores": MemoryLayout.HEIGHT_SHARDED, "columns": MemoryLayout.WIDTH_SHARDED}
_CORES_IN_A_ROW = 8
_LARGE_INTEGER = 1 << 25
"""More than a float32 holds exactly, so that a detour through one shows."""


@dataclass(frozen=True)
class Case:
    """One op on one kind of data."""

    op: str
    signature: str
    attributes: tuple[tuple[str, str], ...]
    dtype: DType
    variant: str = ""
    """What sets it apart from the op's other cases."""

    def __str__(self):
        return " ".join(filter(None, (self.op, self.dtype.value, self.variant)))

    def program(self):
        """A function whose last op is this one."""
        given, made = (side.split() for side in self.signature.split("->"))
        builder = ProgramBuilder()
        operands = [self._operand(builder, word) for word in given if word != "-"]
        attributes = dict(self.attributes)
        if "-" in given:
            sizes = ", ".join(str(int(word != "-")) for word in given)
            attributes["operandSegmentSizes"] = f"array<i32: {sizes}>"
        types = [self._type(word) for word in made]
        results = builder.add(f"ttnn.{self.op}", operands, types, attributes=attributes)
        return builder.finish(*results)

    def arguments(self):
        """What the device holds for each tensor operand. It is the same in every run."""
        random = np.random.default_rng(zlib.crc32(self.signature.encode()))
        given, _ = self.signature.split("->")
        arrays = []
        for word in given.split():
            if word not in ("-", "device"):
                type = self._type(word)
                values = _draw(random, type, _options(word))
                arrays.append(stored(values.astype(array_dtype(type.dtype)), type.dtype))
        return arrays

    def _operand(self, builder, word):
        return builder.device() if word == "device" else builder.argument(self._type(word))

    def _type(self, word):
        shape = [int(size) for size in word.partition(":")[0].split("x") if size]
        options = _options(word)
        dtype = next((_DTYPES[option] for option in options if option in _DTYPES), self.dtype)
        tiled = "rm" not in options
        for name, layout in _SHARDINGS.items():
            if name in options:
                last_row, last_column = divmod(int(options[name]) - 1, _CORES_IN_A_ROW)
                return sharded_type(shape, dtype, layout, cores=CoreRange(0, 0, last_column, last_row), tiled=tiled)
        buffer = next((_BUFFERS[option] for option in options if option in _BUFFERS), Buffer.DRAM)
        return tensor_type(shape, dtype, tiled, buffer)


def cases(ops, signature, dtypes, variant="", **attributes):
    """A case for each of the ops, which are words, in each data type. Attributes are MLIR text."""
    first = Case("", signature, tuple(attributes.items()), DType.BF16, variant)
    return [replace(first, op=op, dtype=dtype) for op in ops.split() for dtype in dtypes]


def compute_config(fidelity, *, fp32=False, packer=False, approximate=False):
    flags = {"math_approx_mode": approximate, "fp32_dest_acc_en": fp32, "packer_l1_acc": packer}
    named = ", ".join(f"{name} = {str(flag).lower()}" for name, flag in flags.items())
    return f"#ttnn.device_compute_kernel_config<math_fidelity = {fidelity}, {named}>"


def _options(word):
    """Those of a word by name. A bare range has the name `range`."""
    options = {}
    for option in word.split(":")[1:]:
        name, _, value = option.partition("=")
        if ".." in name:
            options["range"] = name
        else:
            options[name] = value
    return options


def _draw(random, type, options):
    if "counting" in options:
        return np.arange(type.volume).reshape(type.shape)
    if "statistics" in options:
        return random.uniform(40, 60, type.shape) * (np.arange(type.shape[-1]) % TILE == 0)
    if "distinct" in options:
        width = type.shape[-1]
        rows = np.broadcast_to(np.arange(width) - width // 2, type.shape)
        return random.permuted(rows, axis=-1) * (0.125 if type.dtype.is_float else _LARGE_INTEGER // width + 1)
    if bounds := options.get("whole") or options.get("range"):
        low, high = map(float, bounds.split(".."))
        values = random.uniform(low, high, type.shape)
        return values if type.dtype.is_float and "whole" not in options else np.floor(values)
    if type.dtype.is_float:
        return random.standard_normal(type.shape)
    return random.integers(-_LARGE_INTEGER, _LARGE_INTEGER, type.shape)
