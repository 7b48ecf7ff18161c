"""Lowers one aten op: by the table, or else through its decomposition into other aten ops."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from .aten import is_random, with_tensors
from .lowerings.call import AtenCall
from .lowerings.registry import decomposition_of, lowering_of
from .options import ModelOptions
from .tensors import NoLowering, Tensor, constant, device_dtype

_TAKE_EMPTY = ("aten.cat.", "aten.new_")
"""The ops whose lowerings take operands without elements."""
_MOST_VISITS = 2
"""A decomposition may use its own op on simpler operands. One that does so again has led in a circle."""
_GIVEN_AS_NUMBERS = ("dtype", "layout", "memory_format")
"""A schema gives the defaults of these as numbers, so PyTorch's own default is the better one."""


def tensors_in(value: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def with_defaults(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Every argument of the op's schema, by position unless it is keyword-only."""
    # FX's lists are immutable, and some decompositions change theirs.
    positional = [list(value) if isinstance(value, list) else value for value in args]
    keywords = {}
    for argument in op._schema.arguments[len(args) :]:
        value = kwargs.get(argument.name, argument.default_value)
        if not argument.kwarg_only:
            positional.append(value)
        elif argument.name in kwargs or argument.name not in _GIVEN_AS_NUMBERS:
            keywords[argument.name] = value
    return positional, keywords


def used_results(node: Any, count: int, is_part: bool = False) -> list[int]:
    """The positions of the results that are used, of an op that has `count`.

    If the op `is_part` of a decomposition, a result that this only returns may yet go unused, and does not count.
    """
    if any(user.target is not operator.getitem for user in node.users):
        return list(range(count))
    used = set()
    for item in node.users:
        readers = list(item.users)
        if is_part:
            readers = [reader for reader in readers if reader.op != "output"]
        if readers:
            used.add(item.args[1] % count)
    return sorted(used)


def lower_op(
    node: Any, *, examples: Any, arguments: Any, result: Any, options: ModelOptions, within: tuple[Any, ...] = ()
) -> Any:
    """`result`, with a `Tensor` in place of each of PyTorch's. Raises `NoLowering`.

    `examples` are the op's positional and keyword arguments, and `arguments` the same with `Tensor`s. `within`
    holds the ops whose decompositions it is part of.
    """
    op = node.target
    if not isinstance(op, torch._ops.OpOverload):
        raise NoLowering("it is not an aten op")
    results = tensors_in(result)
    if not results:
        raise NoLowering("it reads a number from a tensor")
    if any(part.is_complex() for part in tensors_in((examples, result))):
        raise NoLowering("TT-NN has no complex numbers")
    if not any(part.numel() for part in results):
        return _fitted(None, result)
    examples = with_defaults(op, *examples)
    args, kwargs = with_defaults(op, *arguments)
    has_empty_operand = any(not part.numel() for part in tensors_in(examples))
    if has_empty_operand and not str(op).startswith(_TAKE_EMPTY):
        raise NoLowering("TT-NN has no empty tensors")

    lowered = NotImplemented
    lowering = lowering_of(op)
    if lowering:
        call = AtenCall(
            op=op,
            arguments=examples[0],
            keywords=examples[1],
            results=results,
            used_results=used_results(node, len(results), is_part=bool(within)),
            options=options,
        )
        lowered = lowering(call, *args, **kwargs)
    if lowered is NotImplemented:
        lowered = _decomposed(op, examples=examples, arguments=(args, kwargs), options=options, within=within)
    fitted = _fitted(lowered, result)
    if fitted is None:
        raise NoLowering("its result has no lowering")
    if isinstance(fitted, list):
        for index in used_results(node, len(fitted), is_part=bool(within)):
            if fitted[index] is None and result[index] is not None:
                raise NoLowering(f"its result {index} has no lowering")
    return fitted


def _fitted(lowered: Any, result: Any) -> Any:
    """What a lowering gave, in the shapes and the types of PyTorch's result. None where it gave nothing."""
    if isinstance(result, list | tuple):
        parts = lowered or [None] * len(result)
        return [_fitted(part, expected) for part, expected in zip(parts, result, strict=True)]
    if not isinstance(result, torch.Tensor):
        return result
    if not result.numel():
        return constant(torch.empty(result.shape, dtype=result.dtype))
    if lowered is None:
        return None
    return lowered.to(device_dtype(result.dtype)).reshape(tuple(result.shape))


def _decomposed(op: Any, *, examples: Any, arguments: Any, options: ModelOptions, within: tuple[Any, ...]) -> Any:
    """Lowers each of the aten ops that the op decomposes into."""
    decomposition = decomposition_of(op)
    if decomposition is None and is_random(op):
        raise NoLowering("its values are random")
    if decomposition is None or within.count(op) == _MOST_VISITS:
        if within and op is not within[0]:
            raise NoLowering(f"it needs {op}, which has no lowering")
        raise NoLowering("it has no lowering")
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
        elif tensors_in(node.meta.get("val")):
            values[node] = lower_op(
                node,
                examples=torch.fx.node.map_arg((node.args, node.kwargs), lambda source: source.meta["val"]),
                arguments=(args, kwargs),
                result=node.meta["val"],
                options=options,
                within=(*within, op),
            )
        elif node.users:
            raise NoLowering("it reads a number from a tensor")
    return args[0]


def _traced(decomposition: Any, examples: Any) -> Any:
    """The decomposition as a graph of aten ops, none of which works in place. Only shapes are computed."""
    leaves, structure = tree_flatten(examples)

    def function(*tensors: Any) -> Any:
        args, kwargs = tree_unflatten(with_tensors(leaves, tensors), structure)
        result = decomposition(*args, **kwargs)
        if result is NotImplemented:
            raise NoLowering("it has no lowering for these arguments")
        return list(result) if isinstance(result, tuple) else result

    try:
        module = _trace(function, tensors_in(leaves))
        if any(_works_in_place(node) for node in module.graph.nodes):
            module = _trace(torch.func.functionalize(module), tensors_in(leaves))
    except (RuntimeError, AssertionError) as error:
        raise NoLowering(f"its decomposition cannot be traced ({str(error).splitlines()[0]})") from None
    module.graph.eliminate_dead_code()
    return module


def _trace(function: Any, tensors: Sequence[Any]) -> Any:
    with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True):
        blanks = [torch.empty_strided(x.shape, x.stride(), dtype=x.dtype) for x in tensors]
    # With MKL-DNN on, PyTorch would pick kernels that are for a CPU, as it does for an LSTM.
    # The public switch is locked once PyTorch's test utilities have been imported.
    enabled = torch.backends.mkldnn.enabled
    torch._C._set_mkldnn_enabled(False)
    try:
        return make_fx(function, tracing_mode="fake", _allow_non_fake_inputs=True)(*blanks)
    finally:
        torch._C._set_mkldnn_enabled(enabled)


def _works_in_place(node: Any) -> bool:
    schema = getattr(node.target, "_schema", None)
    return schema is not None and bool(schema.is_mutable)
