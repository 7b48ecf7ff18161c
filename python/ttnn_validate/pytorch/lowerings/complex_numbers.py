"""Complex numbers as two real tensors, which is enough for rotary embeddings. TT-NN has no type for them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, NamedTuple

from torch.utils._pytree import tree_map_only

from ..tensors import NoLowering, Tensor, TorchData, from_torch, full, op
from .call import AtenCall, Lowering
from .elementwise import elementwise
from .movement import joined, sliced
from .registry import find, lowering_of


class Complex(NamedTuple):
    """It becomes IR only as part of the real tensor that is made of it, so neither the host nor a golden sees it."""

    real: Tensor
    imag: Tensor


def lower_complex(node: Any, call: AtenCall, arguments: Any) -> Tensor | Complex:
    """For an op that takes or gives complex numbers. Raises `NoLowering`."""
    lowering = find(_LOWERINGS, call.op)
    if not lowering or not _ends_in_real_numbers(node):
        raise NoLowering("TT-NN has no complex numbers")
    args, kwargs = tree_map_only(Tensor, lambda x: _operand(call, x), arguments)
    result: Tensor | Complex = lowering(call, *args, **kwargs)
    return result


def _ends_in_real_numbers(node: Any) -> bool:
    """Whether the ops after it can go on until they give a real tensor."""
    if not node.meta["val"].is_complex():
        return True
    readers = [user for user in node.users if not str(user.target).startswith(("aten._assert_", "aten.sym_"))]
    return all(
        hasattr(user.target, "_schema") and find(_LOWERINGS, user.target) and _ends_in_real_numbers(user)
        for user in readers
    )


def _operand(call: AtenCall, x: Tensor) -> Tensor | Complex:
    source = x.origin
    if not isinstance(source, TorchData) or not source.value.is_complex():
        return x.to(call.float_type) if x.dtype.is_float else x
    parts = []
    for name in Complex._fields:
        variable = source.variable and f"{source.variable}.{name}"
        part = replace(source, value=getattr(source.value, name), variable=variable)
        parts.append(from_torch(part, call.float_type))
    return Complex(*parts)


def _moved(call: AtenCall, x: Complex, *args: Any, **kwargs: Any) -> Complex:
    """An op that treats both parts alike."""
    lowering = lowering_of(call.op)
    assert lowering
    return Complex(*(lowering(call, part, *args, **kwargs) for part in x))


def _converted(call: AtenCall, x: Tensor | Complex, **_: Any) -> Tensor | Complex:
    if isinstance(x, Tensor):
        return Complex(x.to(call.dtype), full(x.shape, 0, call.dtype))
    if call.is_mask:
        return elementwise("logical_or", *x).to(call.dtype)
    return x if call.results[0].is_complex() else x.real.to(call.dtype)


def _product(call: AtenCall, a: Any, b: Any) -> Complex:
    def times(x: Any, y: Any) -> Tensor:
        return elementwise("multiply", x, y, dtype=call.float_type)

    # Python's numbers have both parts too.
    if isinstance(a, Tensor):
        return Complex(times(a, b.real), times(a, b.imag))
    if isinstance(b, Tensor | int | float):
        return Complex(times(a.real, b), times(a.imag, b))
    real = elementwise("subtract", times(a.real, b.real), times(a.imag, b.imag))
    return Complex(real, elementwise("add", times(a.real, b.imag), times(a.imag, b.real)))


def _polar(call: AtenCall, length: Tensor, angle: Tensor) -> Complex:
    return Complex(*(elementwise("multiply", length, op(name, angle)) for name in ("cos", "sin")))


def _from_pairs(call: AtenCall, pairs: Tensor) -> Complex:
    return Complex(*(sliced(pairs, -1, start, start + 1).reshape(call.shape) for start in (0, 1)))


def _as_pairs(call: AtenCall, x: Complex) -> Tensor:
    return joined([part.reshape((*part.shape, 1)) for part in x], -1)


_MOVES = (
    *("_unsafe_view", "alias", "clone", "expand", "index.Tensor", "permute", "select.int", "slice.Tensor", "squeeze"),
    *("transpose.int", "unsqueeze", "view.default"),
)

_LOWERINGS: Mapping[str, Lowering] = MappingProxyType(
    {
        **dict.fromkeys(_MOVES, _moved),
        "_conj": lambda call, x: Complex(x.real, op("neg", x.imag)),
        "_to_copy": _converted,
        "complex": lambda call, real, imag: Complex(real.expand(call.shape), imag.expand(call.shape)),
        "mul": _product,
        "polar": _polar,
        "view_as_complex": _from_pairs,
        "view_as_real": _as_pairs,
    }
)
