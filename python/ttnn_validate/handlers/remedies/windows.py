"""The geometry of the window that a convolution or a pool slides over its input."""

from __future__ import annotations

from ...dialect.traits import ops_where, traits_of
from ...dialect.vocabulary import Family
from ...model.program import Op

WINDOW_OPS = ops_where(lambda traits: traits.takes_conv2d_config or traits.family is Family.POOL)

_AXES = ("height", "width")


def is_pool(op: Op) -> bool:
    return traits_of(op.name).family is Family.POOL


def kernel_overhang(op: Op) -> str | None:
    """Says so if the op's kernel is larger than its input."""
    # A transposed convolution slides its kernel over its output.
    if op.name not in WINDOW_OPS or op.name == "ttnn.conv_transpose2d":
        return None
    for name in ("kernel_size", "dilation", "padding"):
        sizes = op.attributes.get(name)
        if not isinstance(sizes, tuple) or len(sizes) < len(_AXES):
            return None
    for axis, name in enumerate(_AXES):
        extent = op.attributes.get(f"input_{name}")
        if not isinstance(extent, int):
            continue
        padded = extent + _padding_along(op, axis)
        span = op.attributes["dilation"][axis] * (op.attributes["kernel_size"][axis] - 1) + 1
        if span > padded:
            return f"the kernel's {name} is {span}, and the padded input's is {padded}"
    return None


def _padding_along(op: Op, axis: int) -> int:
    """The padding at both ends of an axis, added up."""
    padding: tuple[int, ...] = op.attributes["padding"]
    if len(padding) < 2 * len(_AXES):
        return 2 * padding[axis]
    if is_pool(op):
        # Top, left, bottom, right.
        return sum(padding[axis::2])
    # Top, bottom, left, right.
    return sum(padding[2 * axis : 2 * axis + 2])
