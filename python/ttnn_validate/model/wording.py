"""Figures, tensors and ops in words, the same way everywhere."""

from __future__ import annotations

from collections.abc import Iterable

from .location import UNKNOWN_LOCATION
from .schedule import ARGUMENT, Step
from .types import Buffer, TensorType

_KIB = 1 << 10
_MIB = 1 << 20
_GIB = 1 << 30
_NAMES_LISTED = 3


def size(count: float) -> str:
    """A number of bytes. What fits in one core's L1 stays in KiB, so that such figures can be compared at a glance."""
    if count < _KIB:
        return f"{count:,.0f} B"
    if count < 10 * _KIB:
        return f"{count / _KIB:,.1f} KiB"
    if count < 4 * _MIB:
        return f"{count / _KIB:,.0f} KiB"
    if count < _GIB:
        return f"{count / _MIB:,.1f} MiB"
    return f"{count / _GIB:,.2f} GiB"


def counted(count: int, noun: str) -> str:
    """As in "1 op" and "1,200 ops"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def listed(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    words = list(items)
    if not words:
        return "none"
    if len(words) == 1:
        return words[0]
    return f"{', '.join(words[:-1])} and {words[-1]}"


def some_of(names: Iterable[str]) -> str:
    """As in "'a', 'b', 'c' and 7 more"."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > _NAMES_LISTED + 1:
        quoted[_NAMES_LISTED:] = [f"{len(quoted) - _NAMES_LISTED:,} more"]
    return listed(quoted)


def dimensions(shape: Iterable[int]) -> str:
    """As in "32x64"."""
    return "x".join(map(str, shape))


def paging(tiled: bool) -> str:
    return "tiled" if tiled else "row-major"


def storage(type: TensorType) -> str:
    """As in "tiled, height-sharded in L1"."""
    if not type.layout or type.buffer is Buffer.HOST:
        return f"{paging(type.tiled)}, on the host"
    placement = type.layout.memory_layout.replace("_", "-")
    return f"{paging(type.tiled)}, {placement} in {type.buffer.name}"


def described(type: TensorType) -> str:
    return f"{type} ({storage(type)})"


def maker(step: Step) -> str:
    """What made a value: an op, or the caller."""
    op = step.op
    if op.name != ARGUMENT:
        return op.place.prose
    name = op.attributes.get("ttir.name") or op.location.name
    if name == UNKNOWN_LOCATION.name:
        return f"an argument of @{step.function}"
    return f'the argument "{name}"'
