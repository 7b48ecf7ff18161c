"""Exports a model's aten graph."""

from __future__ import annotations

import logging
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.export.graph_signature import InputKind, OutputKind

from ..model.errors import InputError
from .blanks import Blanks, is_blank
from .containers import Contents, contents_of, copied, replace_tensors, restored
from .lower_graph import AtenGraph
from .origins import WRAPPED, plain_path

_OF_A_MODULE = re.compile(r"\._(parameters|buffers)\.[^.]+$")


def as_arguments(inputs: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A mapping holds keywords, a list or tuple holds positional arguments, and anything else is the only one."""
    if isinstance(inputs, Mapping):
        return (), dict(inputs)
    if isinstance(inputs, list | tuple):
        return tuple(inputs), {}
    return (inputs,), {}


def name_of(model: Any) -> str:
    return str(getattr(model, "__name__", type(model).__name__))


class _Call:
    """One call of a model, as a function from tensors to tensors. `torch.export` takes few other containers."""

    def __init__(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        self._arguments = args, kwargs
        self.inputs: dict[int, tuple[str, Any]] = {}
        """Each tensor among the arguments with its first name, by its id."""
        for name, tensor in _named_tensors(*self._arguments):
            self.inputs.setdefault(id(tensor), (name, tensor))
        self.result_names: list[str] = []
        self.closed_results: list[str] = []

    def run(self, model: Callable[..., Any], tensors: Sequence[Any]) -> list[Any]:
        """The tensors that the model returns, then those that it leaves in its arguments, as in a cache."""
        args, kwargs = copied(self._arguments, dict(zip(self.inputs, tensors, strict=True)))
        returned = contents_of(model(*args, **kwargs))
        results = [(_result_name(path), tensor) for path, tensor in returned.tensors]
        known = {id(tensor) for tensor in tensors} | {id(tensor) for _, tensor in results}
        results += [(name, tensor) for name, tensor in _named_tensors(args, kwargs) if id(tensor) not in known]
        self.result_names = [name for name, _ in results]
        self.closed_results = [f"result{path} ({type(value).__name__})" for path, value in returned.closed]
        return [tensor for _, tensor in results]


class _Flat(torch.nn.Module):  # type: ignore[misc]
    """A model that takes and gives only tensors.

    `torch.export` names only the weights of submodules, and refuses any other that has no values. So the weights that
    a function finds among its variables are made buffers here, and put in their places for the call.
    """

    def __init__(self, model: Callable[..., Any], call: _Call) -> None:
        super().__init__()
        owner = getattr(model, "__self__", model)
        if isinstance(owner, torch.nn.Module):
            setattr(self, WRAPPED, owner)
        self._run: Callable[[Sequence[Any]], list[Any]] = lambda tensors: call.run(model, tensors)
        self._call = call
        self._reachable: Callable[[], Contents] = lambda: contents_of(owner)
        self._loose: dict[str, tuple[str, Any]] = {}
        """By the name of its buffer, each such weight with its path."""

        known = {*map(id, self.parameters()), *map(id, self.buffers()), *call.inputs}
        for path, tensor in self._reachable().tensors:
            if id(tensor) not in known and (is_blank(tensor) or _OF_A_MODULE.search(path)):
                known.add(id(tensor))
                name = f"loose_{len(self._loose)}"
                self.register_buffer(name, tensor.detach())
                self._loose[name] = path, tensor

    def path_of(self, target: str) -> str:
        """Where the model has the weight that the exported graph knows by this name."""
        return self._loose[target][0] if target in self._loose else target

    def forward(self, *tensors: Any) -> list[Any]:
        pairs = [(tensor, getattr(self, name)) for name, (_, tensor) in self._loose.items()]
        self._replace({id(own): traced for own, traced in pairs})
        before = self._reachable()
        results = self._run(tensors)
        assigned = _new_buffers(before, self._reachable())
        self._call.result_names += assigned
        self._replace({id(traced): own for own, traced in pairs})
        return [*results, *assigned.values()]

    def _replace(self, by_id: Mapping[int, Any]) -> None:
        if by_id:
            replace_tensors(self._reachable(), lambda tensor: by_id.get(id(tensor), tensor))


def export_graph(model: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> AtenGraph:
    """The model's aten graph for these arguments, which are left as they were, like the model. Raises `InputError`."""
    args, kwargs = list(args), dict(kwargs)
    reachable = contents_of([model, args, kwargs])
    with restored(reachable):
        blanks = Blanks()
        replace_tensors(reachable, lambda tensor: _stand_in(tensor, blanks))
        call = _Call(args, kwargs)
        given = list(call.inputs.values())
        # A tensor in a tuple is still as it was given.
        tensors = [_stand_in(tensor, blanks).detach().clone() for _, tensor in given]
        flat = _Flat(model, call)
        exported = _export(flat, tensors)
    signature = exported.graph_signature
    if not signature.user_outputs:
        hidden = "".join(f"; {closed} cannot be opened" for closed in call.closed_results)
        raise InputError(f"it returns no tensor, so there is nothing to check{hidden}")

    state = {**exported.state_dict, **exported.constants}
    inputs = zip((name for name, _ in given), tensors, strict=True)
    arguments = []
    names = {}
    weights = set()
    for position, spec in enumerate(signature.input_specs):
        if spec.kind is InputKind.USER_INPUT:
            names[position], tensor = next(inputs)
            arguments.append(tensor)
        else:
            arguments.append(state.get(spec.target))
            names[position] = plain_path(flat.path_of(spec.target or spec.arg.name))
            weights.add(position)
    changed_names = _changed_names(signature, names)
    return AtenGraph(
        name_of(model),
        exported.graph_module,
        arguments,
        names=names,
        weights=frozenset(weights),
        output_names=[*changed_names, *call.result_names],
        first_result=len(changed_names),
        closed_results=call.closed_results,
    )


def _new_buffers(before: Contents, after: Contents) -> dict[str, Any]:
    """By name. `torch.export` misses that a submodule assigns to a buffer, as in `self.total = self.total + x`."""
    known = {id(tensor) for _, tensor in before.tensors}
    buffers = ((path, tensor) for path, tensor in after.tensors if "._buffers." in path)
    return {plain_path(path): tensor for path, tensor in buffers if id(tensor) not in known}


def _stand_in(tensor: Any, blanks: Blanks) -> Any:
    """What the model gets for one of the caller's tensors while it is traced."""
    if is_blank(tensor):
        return blanks.like(tensor)
    # PyTorch really computes with single numbers as it traces, so it would count up the caller's counter.
    is_one_number = tensor.numel() == 1 and not tensor.requires_grad
    return tensor.clone() if is_one_number and not isinstance(tensor, torch.nn.Parameter) else tensor


def _export(flat: _Flat, tensors: Sequence[Any]) -> Any:
    try:
        with _quietly(), torch.no_grad():
            exported = torch.export.export(flat, tuple(tensors), strict=False)
            return exported.run_decompositions({})
    except Exception as error:  # The model's own code runs here, and may raise anything.
        cause = next(iter(str(error).strip().splitlines()), "")
        advice = "if it runs in PyTorch, try the torch.compile backend, which takes a model in pieces"
        raise InputError(f"torch.export cannot export it ({type(error).__name__}: {cause}); {advice}") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Without PyTorch's warnings, or the traceback that it logs before it raises an error of shapes."""
    log = logging.getLogger("torch._subclasses.fake_tensor")
    was_disabled = log.disabled
    log.disabled = True
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        log.disabled = was_disabled


def _named_tensors(args: Sequence[Any], kwargs: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The tensors among the arguments. Those of a module or a function are weights, and are left out."""
    positional = {f"input_{position}": value for position, value in enumerate(args)}
    for name, value in (*positional.items(), *kwargs.items()):
        for path, tensor in contents_of(value, enters_code=False).tensors:
            yield name + path, tensor


def _result_name(path: str) -> str:
    """A path such as `hidden_states[2]`. One of positions alone names nothing."""
    return path.removeprefix(".") if "." in path else ""


def _changed_names(signature: Any, names: Mapping[int, str]) -> list[str]:
    """Before the model's results, an exported graph returns the new value of each buffer or input that it changes."""
    known = {}
    for position, spec in enumerate(signature.input_specs):
        known[spec.target or spec.arg.name] = names[position]
    return [known.get(spec.target, "") for spec in signature.output_specs if spec.kind is not OutputKind.USER_OUTPUT]
