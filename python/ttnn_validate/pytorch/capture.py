"""Exports a model's aten graph."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.utils._pytree import GetAttrKey, MappingKey, keystr, tree_flatten, tree_flatten_with_path, tree_unflatten

from ..model.errors import InputError
from .aten import with_tensors
from .lower_graph import AtenGraph
from .lower_op import tensors_in
from .origins import WRAPPED, plain_path


def as_arguments(inputs: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A mapping holds keywords, a list or tuple holds positional arguments, and anything else is the only one."""
    if isinstance(inputs, Mapping):
        return (), dict(inputs)
    if isinstance(inputs, list | tuple):
        return tuple(inputs), {}
    return (inputs,), {}


def name_of(model: Any) -> str:
    return str(getattr(model, "__name__", type(model).__name__))


class _Flat(torch.nn.Module):  # type: ignore[misc]
    """A model that takes and gives only tensors. `torch.export` refuses other results, such as a cache object."""

    def __init__(self, model: Callable[..., Any], inputs: Any, on_result: Callable[[Any], None]) -> None:
        super().__init__()
        self._on_result = on_result
        setattr(self, WRAPPED, model)
        self._leaves, self._structure = tree_flatten(inputs)

    def forward(self, *tensors: Any) -> list[Any]:
        args, kwargs = tree_unflatten(with_tensors(self._leaves, tensors), self._structure)
        result = getattr(self, WRAPPED)(*args, **kwargs)
        self._on_result(result)
        return tensors_in(result)


def export_graph(model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> AtenGraph:
    """The model's aten graph for these arguments. Raises `InputError`."""
    inputs = tuple(args), dict(kwargs)
    parameters = model.parameters() if hasattr(model, "parameters") else ()
    if any(tensor.is_meta for tensor in [*tensors_in(inputs), *parameters]):
        raise InputError("its weights or inputs are on the meta device, where they have no values")
    # One tensor that is given twice is two inputs.
    tensors = [tensor.detach().clone() for tensor in tensors_in(inputs)]
    result_names: list[str] = []
    flat = _Flat(model, inputs, on_result=lambda result: result_names.extend(_result_names(result)))
    exported = _export(flat, tensors)
    if not exported.graph_signature.user_outputs:
        raise InputError("it returns no tensor, so there is nothing to check")

    state = {**exported.state_dict, **exported.constants}
    given = iter(tensors)
    given_names = iter(_input_names(args, kwargs))
    arguments = []
    names = {}
    weights = set()
    for position, spec in enumerate(exported.graph_signature.input_specs):
        if spec.kind is InputKind.USER_INPUT:
            arguments.append(next(given))
            names[position] = next(given_names)
        else:
            arguments.append(state.get(spec.target))
            names[position] = plain_path(spec.target or spec.arg.name)
            weights.add(position)
    output_names = _output_names(exported.graph_signature.output_specs, result_names)
    return AtenGraph(
        name_of(model),
        exported.graph_module,
        arguments,
        names=names,
        weights=frozenset(weights),
        output_names=output_names,
    )


def _export(flat: _Flat, tensors: Sequence[Any]) -> Any:
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            exported = torch.export.export(flat, tuple(tensors), strict=False)
            return exported.run_decompositions({})
    except Exception as error:  # The model's own code runs here, and may raise anything.
        cause = next(iter(str(error).strip().splitlines()), "")
        advice = "if it runs in PyTorch, try the torch.compile backend, which takes a model in pieces"
        raise InputError(f"torch.export cannot export it ({type(error).__name__}: {cause}); {advice}") from error


def _input_names(args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[str]:
    """One for each tensor among the arguments."""
    names = [f"input_{position}" for position in range(len(tensors_in(args)))]
    for keyword, value in kwargs.items():
        names += [keyword] * len(tensors_in(value))
    return names


def _result_names(result: Any) -> list[str]:
    """For each tensor in what a model returns, a path such as `hidden_states[2]`. Empty if that names nothing."""
    try:
        leaves, _structure = tree_flatten_with_path(result)
    except ValueError:
        # A container was registered without keys.
        return []
    names = []
    for path, leaf in leaves:
        if isinstance(leaf, torch.Tensor):
            has_a_name = any(isinstance(key, GetAttrKey | MappingKey) for key in path)
            parts = [f".{key.key}" if isinstance(key, MappingKey) else keystr((key,)) for key in path]
            names.append("".join(parts).removeprefix(".") if has_a_name else "")
    return names


def _output_names(specs: Sequence[Any], result_names: Sequence[str]) -> list[str]:
    """An exported graph also returns the new value of each buffer or input that the model changes."""
    remaining = iter(result_names)
    names = []
    for spec in specs:
        if spec.kind is OutputKind.USER_OUTPUT:
            names.append(next(remaining, ""))
        elif spec.kind is OutputKind.BUFFER_MUTATION:
            names.append(plain_path(spec.target))
        else:
            names.append("")
    return names
