"""Attributes as tt-mlir spells them."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Sequence


def integer(value: int, type: str = "si32") -> str:
    return f"{value} : {type}"


def number(value: int | float) -> str:
    if isinstance(value, int):
        return integer(value, "i32")
    return f"{value:.9e} : f32" if math.isfinite(value) else f"0x{struct.pack('>f', value).hex().upper()} : f32"


def boolean(value: object) -> str:
    return "true" if value else "false"


def ints(values: Iterable[int]) -> str:
    return f"[{', '.join(integer(value, 'i32') for value in values)}]"


def array(values: Iterable[int], type: str = "i32") -> str:
    return f"array<{type}: {', '.join(map(str, values))}>"


def shape(sizes: Sequence[int]) -> str:
    return f"#ttnn.shape<{'x'.join(map(str, sizes))}>"


def compute_config(fidelity: str = "hifi4", fp32_accumulation: bool = True, packer_l1_acc: bool = False) -> str:
    """A config replaces all of an op's defaults, so each field is named."""
    return (
        f"#ttnn.device_compute_kernel_config<math_fidelity = {fidelity}, math_approx_mode = false, "
        f"fp32_dest_acc_en = {boolean(fp32_accumulation)}, packer_l1_acc = {boolean(packer_l1_acc)}>"
    )
