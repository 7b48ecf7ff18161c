"""Writes one-op functions from short descriptions, and runs many of them in one worker.

A signature is `OPERANDS -> RESULTS`, each a word:

    32x64               bf16, tiled, interleaved in DRAM
    32x64:f32:rm:l1     a data type, row-major, in L1 (or `host`), in any order
    32x64:width=2x1     sharded in L1 (`height`, `width` or `block`) over 2 by 1 cores, x by y; `dram` for DRAM
    device, semaphore   made by the function itself
    -                   an optional operand that is absent; the op then gets `operandSegmentSizes`

Any other word names a type in the case's `types`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ttnn_validate.binary.reader import read_ttnv
from ttnn_validate.binary.translate import translate
from ttnn_validate.device.environment import DeviceKind
from ttnn_validate.device.target import DeviceOptions, choose_target
from ttnn_validate.ir.module import parse_module
from ttnn_validate.ir.type_builder import element_text, tensor_type
from ttnn_validate.model.failure import Failure
from ttnn_validate.model.scheduler import make_schedule
from ttnn_validate.model.types import Buffer, DType
from ttnn_validate.runtime.debug_env import DebugEnv
from ttnn_validate.runtime.dispatch import Runtime
from ttnn_validate.runtime.protocol import RunOptions

SEMAPHORE = "!ttnn.global_semaphore"
COMPUTE = "compute_config = #ttnn.device_compute_kernel_config<math_fidelity = hifi4, fp32_dest_acc_en = true>"
_DTYPES = {dtype.value: dtype for dtype in DType}
_OPAQUE = {"device": "!ttnn.device", "semaphore": SEMAPHORE}


def cores(x1: int, y1: int, x0: int = 0, y0: int = 0) -> str:
    return f"#ttnn.core_range_set<[#ttnn.core_range<({x0},{y0}), ({x1},{y1})>]>"


def type_text(word: str) -> str:
    if word in _OPAQUE:
        return _OPAQUE[word]
    sizes, *options = word.split(":")
    shape = [int(size) for size in sizes.split("x") if size]
    dtype = next((_DTYPES[option] for option in options if option in _DTYPES), DType.BF16)
    if "host" in options:
        buffer = Buffer.HOST
    elif "l1" in options:
        buffer = Buffer.L1
    else:
        buffer = Buffer.DRAM
    plain = tensor_type(shape, dtype, "rm" not in options, buffer)
    scheme, _, grid = next((option for option in options if "=" in option), "").partition("=")
    if not scheme:
        return plain.text
    x, y = map(int, grid.split("x"))
    split = {"height": (x * y, 1), "width": (1, x * y), "block": (y, x)}[scheme]
    unit = 32 if plain.tiled else 1
    whole = math.prod(plain.padded_shape[:-1]), plain.padded_shape[-1]
    rows, columns = (math.ceil(size / unit / parts) for size, parts in zip(whole, split, strict=True))
    element = f"!ttcore.tile<32x32, {dtype}>" if plain.tiled else element_text(dtype)
    memref = f"memref<{rows}x{columns}x{element}, #ttnn.buffer_type<{'dram' if 'dram' in options else 'l1'}>>"
    placement = f"<{split[0]}x{split[1]}>, {memref}, <{scheme}_sharded>, core_ranges = {cores(x - 1, y - 1)}"
    return f"{plain.text.partition(', <1x1>')[0]}, {placement}>>"


@dataclass(frozen=True)
class Case:
    """One op to run, with its types in short form, as in `32x64 32x8:u32 -> 32x8`."""

    op: str
    signature: str
    attributes: str = ""
    types: Mapping[str, str] = field(default_factory=dict, hash=False, compare=False)

    @property
    def name(self) -> str:
        return self.op if "." in self.op else f"ttnn.{self.op}"

    def __str__(self) -> str:
        return self.op

    def function(self, name: str, mesh: str) -> str:
        given, made = (side.split() for side in self.signature.split("->"))
        values = [(f"%{word}" if word in _OPAQUE else f"%a{i}", word) for i, word in enumerate(given) if word != "-"]
        operands = {value: self.types.get(word) or type_text(word) for value, word in values}
        results = [self.types.get(word) or type_text(word) for word in made]
        attributes = [self.attributes] if self.attributes else []
        if "-" in given:
            attributes.append(f"operandSegmentSizes = array<i32: {', '.join(str(int(w != '-')) for w in given)}>")
        arguments = ", ".join(f"{value}: {type}" for value, type in operands.items() if value[1:] not in _OPAQUE)
        semaphore = f"""%semaphore = "ttnn.create_global_semaphore"(%device) <{{core_range_set = {cores(7, 7)}}}>
          : (!ttnn.device) -> {SEMAPHORE}"""
        return f"""func.func @{name}({arguments}) {{
          %device = "ttnn.get_device"() <{{mesh_shape = #ttnn<mesh_shape {mesh}>}}> : () -> !ttnn.device
          {semaphore if "semaphore" in given else ""}
          {f"%r:{len(results)} =" if results else ""} "{self.name}"({", ".join(operands)}) <{{{", ".join(attributes)}}}>
            : ({", ".join(operands.values())}) -> ({", ".join(results)})
          return
        }}"""


def run_module(text: str, options: DeviceOptions | None = None) -> dict[str, list[Failure]]:
    """The failures in each entry function, on the mock."""
    binary = translate(parse_module(text)).binary
    program = read_ttnv(binary)
    entries = make_schedule(program).entries
    with DebugEnv(use_graph_capture=True).applied(), Runtime() as runtime:
        target = choose_target(program, DeviceKind.MOCK, options or DeviceOptions())
        failures = runtime.submit(binary, target, RunOptions()).failures
    return {entry.function.name: [f for f in failures if f.step in entry.steps] for entry in entries}


def run_cases(
    cases: Sequence[Case], mesh: str = "1x1", options: DeviceOptions | None = None
) -> dict[Case, list[Failure]]:
    functions = "\n".join(case.function(f"case{index}", mesh) for index, case in enumerate(cases))
    return dict(zip(cases, run_module(f"module {{\n{functions}\n}}", options).values(), strict=True))


def describe(failures: Sequence[Failure]) -> list[str]:
    return [f"{failure.kind}: {failure.message}" for failure in failures]
