"""Lowers one aten op: by the table, or else through its decomposition into other aten ops."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from .lowerings.call import AtenCall
from .lowerings.registry import decomposition_of, lowering_of
from .options import ModelOptions
from .tensors import NoLowering, Tensor, constant, device_dtype

_TAKE_EMPTY = ("aten.cat.", "aten.new_")
_VISITS = 2
"""A decomposition may use its own op on simpler operands. One that does so again has led in a circle."""


def tensors_in(value: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def bound(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Every argument of the op's schema, by position unless it is keyword-only."""
    # FX's lists are immutable, and some decompositions change theirs.
    positional, keywords = [list(value) if isinstance(value, list) else value for value in args], {}
    for argument in op._schema.arguments[len(args) :]:
        if argument.kwarg_only:
            # A schema gives types and layouts as numbers, so PyTorch's own default is the better one.
            if argument.name in kwargs or argument.name not in ("dtype", "layout", "memory_format"):
                keywords[argument.name] = kwargs.get(argument.name, argument.default_value)
        else:
            positional.append(kwargs.get(argument.name, argument.default_value))
    return positional, keywords


def used_results(node: Any, count: int, is_part: bool = False) -> list[int]:
    """Of an op that has several. If it `is_part` of a decomposition, what that only returns may yet go unused."""
    if any(user.target is not operator.getitem for user in node.users):
        return list(range(count))
    used = (item for item in node.users if any(not is_part or user.op != "output" for user in item.users))
    return sorted({item.args[1] % count for item in used})


def lower_op(
    node: Any, examples: Any, arguments: Any, result: Any, options: ModelOptions, within: tuple[Any, ...] = ()
) -> Any:
    """`result`, with a `Tensor` in place of each of PyTorch's. Raises `NoLowering`.

    `examples` are the op's positional and keyword arguments, and `arguments` the same with `Tensor`s. `within`
    holds the ops whose decompositions it is part of.
    """
    if not isinstance(op := node.target, torch._ops.OpOverload):
        raise NoLowering("it is not an aten op")
    results = tensors_in(result)
    if not results:
        raise NoLowering("it reads a number from a tensor")
    if any(part.is_complex() for part in tensors_in((examples, result))):
        raise NoLowering("TT-NN has no complex numbers")
    if not any(part.numel() for part in results):
        return _fitted(None, result)
    examples, (args, kwargs) = bound(op, *examples), bound(op, *arguments)
    if any(not part.numel() for part in tensors_in(examples)) and not str(op).startswith(_TAKE_EMPTY):
        raise NoLowering("TT-NN has no empty tensors")
    lowering = lowering_of(op)
    lowered = lowering(AtenCall(op, examples[0], results, options), *args, **kwargs) if lowering else NotImplemented
    if lowered is NotImplemented:
        lowered = _decomposed(op, examples, (args, kwargs), options, within)
    lowered = _fitted(lowered, result)
    if lowered is None:
        raise NoLowering("its result has no lowering")
    for index in used_results(node, len(lowered), bool(within)) if isinstance(lowered, list) else ():
        if lowered[index] is None and result[index] is not None:
            raise NoLowering(f"its result {index} has no lowering")
    return lowered


def _fitted(lowered: Any, result: Any) -> Any:
    if isinstance(result, list | tuple):
        return [_fitted(part, expected) for part, expected in zip(lowered or [None] * len(result), result, strict=True)]
    if not isinstance(result, torch.Tensor):
        return result
    if not result.numel():
        return constant(torch.empty(result.shape, dtype=result.dtype))
    if lowered is None:
        return None
    return lowered.to(device_dtype(result.dtype)).reshape(tuple(result.shape))


def _decomposed(op: Any, examples: Any, arguments: Any, options: ModelOptions, within: tuple[Any, ...]) -> Any:
    decomposition = decomposition_of(op)
    if decomposition is None and torch.Tag.nondeterministic_seeded in op.tags:
        raise NoLowering("its values are random")
    if decomposition is None or within.count(op) == _VISITS:
        is_part = within and op is not within[0]
        raise NoLowering(f"it needs {op}, which has no lowering" if is_part else "it has no lowering")
    module = _traced(decomposition, examples)
    given = iter(leaf for leaf in tree_leaves(arguments) if isinstance(leaf, Tensor))
    values: dict[Any, Any] = {}
    for node in module.graph.nodes:
        args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), values.__getitem__)
        if node.op == "placeholder":
            values[node] = next(given)
        elif node.op == "get_attr":
            values[node] = constant(getattr(module, node.target))
        elif node.op == "output":
            break
        elif node.target is operator.getitem:
            values[node] = args[0][args[1]]
        elif tensors_in(result := node.meta.get("val")):
            inner = torch.fx.node.map_arg((node.args, node.kwargs), lambda source: source.meta["val"])
            values[node] = lower_op(node, inner, (args, kwargs), result, options, (*within, op))
        elif node.users:
            raise NoLowering("it reads a number from a tensor")
    return args[0]


def _traced(decomposition: Any, examples: Any) -> Any:
    """Only shapes are computed."""
    leaves, structure = tree_flatten(examples)

    def function(*tensors: Any) -> Any:
        given = iter(tensors)
        args, kwargs = tree_unflatten([next(given) if isinstance(x, torch.Tensor) else x for x in leaves], structure)
        result = decomposition(*args, **kwargs)
        if result is NotImplemented:
            raise NoLowering("it has no lowering for these arguments")
        return list(result) if isinstance(result, tuple) else result

    def trace(traced: Any) -> Any:
        with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True):
            blanks = [torch.empty_strided(x.shape, x.stride(), dtype=x.dtype) for x in tensors_in(leaves)]
        # Or PyTorch would pick kernels that are for a CPU, as it does for an LSTM.
        # The public switch is locked once PyTorch's test utilities have been imported.
        enabled = torch.backends.mkldnn.enabled
        torch._C._set_mkldnn_enabled(False)
        try:
            return make_fx(traced, tracing_mode="fake", _allow_non_fake_inputs=True)(*blanks)
        finally:
            torch._C._set_mkldnn_enabled(enabled)

    try:
        module = trace(function)
        if any(getattr(node.target, "_schema", None) and node.target._schema.is_mutable for node in module.graph.nodes):
            module = trace(torch.func.functionalize(module))
    except (RuntimeError, AssertionError) as error:
        raise NoLowering(f"its decomposition cannot be traced ({str(error).splitlines()[0]})") from None
    module.graph.eliminate_dead_code()
    return module
