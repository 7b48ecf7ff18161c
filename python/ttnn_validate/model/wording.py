"""Figures, tensors and ops in words, the same way everywhere."""

from __future__ import annotations

from collections.abc import Iterable

from .schedule import ARGUMENT, Step
from .types import Buffer, TensorType


def size(count: float) -> str:
    """Bytes. What fits in one core's L1 stays in KiB, so that such figures can be compared at a glance."""
    if count < 1 << 10:
        return f"{count:,.0f} B"
    if count < 1 << 22:
        return f"{count / (1 << 10):,.{int(count < 10 << 10)}f} KiB"
    return f"{count / (1 << 20):,.1f} MiB" if count < 1 << 30 else f"{count / (1 << 30):,.2f} GiB"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *others, last = [*items] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def storage(type: TensorType) -> str:
    """As in "tiled, height-sharded in L1"."""
    paging = "tiled" if type.tiled else "row-major"
    if not type.layout or type.buffer is Buffer.HOST:
        return f"{paging}, on the host"
    return f"{paging}, {type.layout.memory_layout.replace('_', '-')} in {type.buffer.name}"


def described(type: TensorType) -> str:
    return f"{type} ({storage(type)})"


def maker(step: Step) -> str:
    """What made a value: an op, or the caller."""
    op = step.op
    if op.name != ARGUMENT:
        return str(op.place)
    name = op.attributes.get("ttir.name") or op.location.name
    return f"an argument of @{step.function}" if name == "unknown" else f'the argument "{name}"'
