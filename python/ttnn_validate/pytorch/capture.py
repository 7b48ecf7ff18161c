"""Exports a model's aten graph."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.export.graph_signature import InputKind
from torch.utils._pytree import tree_flatten, tree_unflatten

from ..model.errors import InputError
from .lower_graph import AtenGraph
from .lower_op import tensors_in
from .origins import WRAPPED, plain_path


def as_arguments(inputs: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A mapping holds keywords, a list or tuple holds positional arguments, and anything else is the only one."""
    if isinstance(inputs, Mapping):
        return (), dict(inputs)
    return (tuple(inputs) if isinstance(inputs, list | tuple) else (inputs,)), {}


def name_of(model: Any) -> str:
    return str(getattr(model, "__name__", type(model).__name__))


class _Flat(torch.nn.Module):  # type: ignore[misc]
    """Tensors in and tensors out. `torch.export` refuses other results, such as a language model's cache."""

    def __init__(self, model: Callable[..., Any], inputs: Any) -> None:
        super().__init__()
        setattr(self, WRAPPED, model)
        self._leaves, self._structure = tree_flatten(inputs)

    def forward(self, *tensors: Any) -> list[Any]:
        given = iter(tensors)
        leaves = [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in self._leaves]
        args, kwargs = tree_unflatten(leaves, self._structure)
        return tensors_in(getattr(self, WRAPPED)(*args, **kwargs))


def export_graph(model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> AtenGraph:
    """Raises `InputError`."""
    inputs = tuple(args), dict(kwargs)
    if any(tensor.is_meta for tensor in [*tensors_in(inputs), *getattr(model, "parameters", list)()]):
        raise InputError("its weights or inputs are on the meta device, where they have no values")
    # One tensor that is given twice is two inputs.
    tensors = [tensor.detach().clone() for tensor in tensors_in(inputs)]
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            exported = torch.export.export(_Flat(model, inputs), tuple(tensors), strict=False).run_decompositions({})
    except Exception as error:  # The model's own code runs here, and may raise anything.
        cause = next(iter(str(error).strip().splitlines()), "")
        advice = "if it runs in PyTorch, try the torch.compile backend, which takes a model in pieces"
        raise InputError(f"torch.export cannot export it ({type(error).__name__}: {cause}); {advice}") from error
    if not exported.graph_signature.user_outputs:
        raise InputError("it returns no tensor, so there is nothing to check")
    state, specs = {**exported.state_dict, **exported.constants}, exported.graph_signature.input_specs
    names = iter([*(f"input_{i}" for i in range(len(tensors_in(args)))), *_keyword_names(kwargs)])
    given, weights = iter(tensors), {i for i, spec in enumerate(specs) if spec.kind is not InputKind.USER_INPUT}
    return AtenGraph(
        name_of(model),
        exported.graph_module,
        [state.get(spec.target) if i in weights else next(given) for i, spec in enumerate(specs)],
        {i: plain_path(spec.target or spec.arg.name) if i in weights else next(names) for i, spec in enumerate(specs)},
        frozenset(weights),
    )


def _keyword_names(kwargs: Mapping[str, Any]) -> list[str]:
    return [key for key, value in kwargs.items() for _ in tensors_in(value)]
