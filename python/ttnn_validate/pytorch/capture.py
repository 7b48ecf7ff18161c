"""Exports a model's aten graph."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.export.graph_signature import InputKind
from torch.utils._pytree import tree_flatten, tree_unflatten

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

    def __init__(self, model: Callable[..., Any], inputs: Any) -> None:
        super().__init__()
        setattr(self, WRAPPED, model)
        self._leaves, self._structure = tree_flatten(inputs)

    def forward(self, *tensors: Any) -> list[Any]:
        args, kwargs = tree_unflatten(with_tensors(self._leaves, tensors), self._structure)
        return tensors_in(getattr(self, WRAPPED)(*args, **kwargs))


def export_graph(model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> AtenGraph:
    """The model's aten graph for these arguments. Raises `InputError`."""
    inputs = tuple(args), dict(kwargs)
    parameters = model.parameters() if hasattr(model, "parameters") else ()
    if any(tensor.is_meta for tensor in [*tensors_in(inputs), *parameters]):
        raise InputError("its weights or inputs are on the meta device, where they have no values")
    # One tensor that is given twice is two inputs.
    tensors = [tensor.detach().clone() for tensor in tensors_in(inputs)]
    exported = _export(model, inputs, tensors)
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
    return AtenGraph(name_of(model), exported.graph_module, arguments, names=names, weights=frozenset(weights))


def _export(model: Callable[..., Any], inputs: Any, tensors: Sequence[Any]) -> Any:
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            exported = torch.export.export(_Flat(model, inputs), tuple(tensors), strict=False)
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
