"""Lowers one aten op: by the table, or else through its decomposition into other aten ops."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

from ..model.types import DType
from .aten import is_random, with_tensors
from .choices import Choices
from .lowerings.alternatives import alternatives_of
from .lowerings.call import Alternative, AtenCall
from .lowerings.complex_numbers import lower_complex
from .lowerings.registry import decomposition_of, lowering_of
from .options import ModelOptions
from .tensors import NoLowering, Tensor, as_input, constant, device_dtype

_TAKE_EMPTY = ("aten.cat.", "aten.new_")
"""The ops whose lowerings take operands without elements."""
_FIND_PIXELS = ("aten.grid_sampler",)
"""Their decompositions work out coordinates, which bfloat16 would round to other pixels."""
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


@dataclass(frozen=True)
class Setting:
    """How to lower one op of the model's graph, and the ops that it decomposes into."""

    options: ModelOptions
    float_type: DType
    choices: Choices
    place: str
    """The name of its location."""
    within: tuple[Any, ...] = ()
    """The ops whose decompositions are being lowered."""


def lower_op(node: Any, *, examples: Any, arguments: Any, result: Any, setting: Setting) -> Any:
    """`result`, with a `Tensor` in place of each of PyTorch's. Raises `NoLowering`.

    `examples` are the op's positional and keyword arguments, and `arguments` the same with `Tensor`s.
    """
    op = node.target
    if not isinstance(op, torch._ops.OpOverload):
        raise NoLowering("it is not an aten op")
    results = tensors_in(result)
    if not results:
        raise NoLowering("it reads a number from a tensor")
    if not any(part.numel() for part in results):
        return _fitted(None, result, setting.float_type)
    examples = with_defaults(op, *examples)
    arguments = with_defaults(op, *arguments)
    has_empty_operand = any(not part.numel() for part in tensors_in(examples))
    if has_empty_operand and not str(op).startswith(_TAKE_EMPTY):
        raise NoLowering("TT-NN has no empty tensors")

    call = AtenCall(
        op=op,
        arguments=examples[0],
        keywords=examples[1],
        results=results,
        used_results=used_results(node, len(results), is_part=bool(setting.within)),
        options=setting.options,
        float_type=setting.float_type,
    )
    if any(part.is_complex() for part in tensors_in((examples, result))):
        return lower_complex(node, call, arguments)
    arguments = _with_floats_as(setting.float_type, arguments, examples)
    alternative = _alternative(call, arguments, setting) if setting.choices.concern(setting.place) else None
    lowered = _by_table(call, arguments, alternative)
    if lowered is NotImplemented:
        lowered = _decomposed(call, arguments, setting)
    fitted = _fitted(lowered, result, setting.float_type)
    if fitted is None:
        raise NoLowering("its result has no lowering")
    if isinstance(fitted, list):
        for index in used_results(node, len(fitted), is_part=bool(setting.within)):
            if fitted[index] is None and result[index] is not None:
                raise NoLowering(f"its result {index} has no lowering")
    return fitted


def _with_floats_as(float_type: DType, arguments: Any, examples: Any) -> Any:
    """The arguments, with what PyTorch has as floats in this type. Masks stay as they are."""
    originals = iter(tensors_in(examples))

    def converted(x: Tensor) -> Tensor:
        return x.to(float_type) if next(originals).is_floating_point() else x

    return tree_map_only(Tensor, converted, arguments)


def _by_table(call: AtenCall, arguments: Any, alternative: Alternative | None) -> Any:
    """What the op's lowering gives, or else the alternative's. `NotImplemented` asks for the decomposition."""
    lowering = alternative.lowering if alternative else lowering_of(call.op)
    args, kwargs = arguments
    return lowering(call, *args, **kwargs) if lowering else NotImplemented


def _alternative(call: AtenCall, arguments: Any, setting: Setting) -> Alternative | None:
    """What to use in place of the op's usual lowering, if anything."""
    leaves, structure = tree_flatten(arguments)
    forms = [(x.type, bool(x.constant), call.weight_format(x)) if isinstance(x, Tensor) else repr(x) for x in leaves]
    signature = call.op, call.dtype, tuple(call.used_results), tuple(forms)
    # A trial has this op alone, so its operands come from no other.
    operands = tree_unflatten([as_input(x) if isinstance(x, Tensor) else x for x in leaves], structure)
    in_trial = replace(setting, choices=setting.choices.for_trial())

    def trial(alternative: Alternative | None) -> list[Tensor]:
        try:
            if alternative and not alternative.lowering:
                lowered = _decomposed(call, operands, in_trial)
            else:
                lowered = _by_table(call, operands, alternative)
        except NoLowering:
            return []
        parts = [lowered[index] for index in call.used_results] if isinstance(lowered, list | tuple) else [lowered]
        return parts if all(isinstance(part, Tensor) for part in parts) else []

    return setting.choices.choose(signature, setting.place, alternatives_of(call.op), trial)


def _fitted(lowered: Any, result: Any, float_type: DType) -> Any:
    """What a lowering gave, in the shapes and the types of PyTorch's result. None where it gave nothing."""
    if isinstance(result, list | tuple):
        parts = lowered or [None] * len(result)
        return [_fitted(part, expected, float_type) for part, expected in zip(parts, result, strict=True)]
    if not isinstance(result, torch.Tensor):
        return result
    if not result.numel():
        return constant(torch.empty(result.shape, dtype=result.dtype))
    if lowered is None:
        return None
    return lowered.to(device_dtype(result.dtype, float_type)).reshape(tuple(result.shape))


def _decomposed(call: AtenCall, arguments: Any, setting: Setting) -> Any:
    """Lowers each of the aten ops that the op decomposes into."""
    op = call.op
    within = setting.within
    decomposition = decomposition_of(op)
    if decomposition is None and is_random(op):
        raise NoLowering("its values are random")
    if decomposition is None or within.count(op) == _MOST_VISITS:
        if within and op is not within[0]:
            raise NoLowering(f"it needs {op}, which has no lowering")
        raise NoLowering("it has no lowering")
    if str(op).startswith(_FIND_PIXELS):
        setting = replace(setting, float_type=DType.F32)
    module = _traced(decomposition, (call.arguments, call.keywords))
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
                setting=replace(setting, within=(*within, op)),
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
