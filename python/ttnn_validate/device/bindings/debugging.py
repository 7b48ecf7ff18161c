"""Ops that help to debug a graph. Checking one never touches the files that it names."""

from __future__ import annotations

from types import MappingProxyType

from .. import tensors
from ..calls import Call, Expression, call
from .view import ANYWHERE, Binding, OpView


def dump_tensor(op: OpView) -> Call | None:
    op.ignore("file_path")
    return None if op.type_of(op.input).on_host else call("from_device", op.input)


def load_tensor(op: OpView) -> Call | None:
    path = op["file_path"]
    if not op.mock:
        raise tensors.Unbound(f"its elements are in {path}, which is not read")
    return None if tensors.is_large_on_host(op.result) else tensors.blank_tensor(op.result)


def _marker(op: OpView) -> Expression:
    """An op of the debug dialect passes its operand on, if it has a result."""
    op.ignore(*op.op.attributes)
    if not op.op.results:
        return None
    if op.mock and tensors.is_large_on_host(op.result):
        return None
    return op.input


BINDINGS = MappingProxyType(
    {
        "dump_tensor": Binding(dump_tensor, host_operands=ANYWHERE, caveat="the file is not written"),
        "load_tensor": Binding(load_tensor, caveat="the file is not read"),
    }
)
DEBUG_DIALECT = MappingProxyType(
    {
        f"debug.{name}": Binding(_marker, host_operands=ANYWHERE)
        for name in ("annotate", "breakpoint", "memory_snapshot", "print", "region_end", "region_start")
    }
)
