"""Rebuilds and checks one aten call, from the signature that was recorded of it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from ..model.errors import InputError
from ..model.report import Report
from ..pytorch import check
from .contents import with_contents, with_random_floats
from .signatures import parse_argument


class SignatureWarning(UserWarning):
    """Says why a signature gives no arguments."""


class MetricStrRenderer:
    """Makes one argument of a recorded call. Alone, it cannot know what range indices have."""

    def __init__(self, op_name: str | None, input_str: str) -> None:
        self.op_name = op_name
        self.input_str = input_str

    def render_input_val(self) -> tuple[dict[str, Any] | None, bool]:
        """Its `name` and `val`, with True; or else None, False and a `SignatureWarning`. Tensors are random floats."""
        try:
            name, value = parse_argument(self.input_str)
        except InputError as error:
            warnings.warn(f"{self.op_name}: {error}", SignatureWarning, stacklevel=2)
            return None, False
        return {"name": name, "val": with_random_floats(value)}, True


class MetricStringListHandler:
    """Makes all the arguments of a recorded call."""

    def __init__(self, op_name: str | None, input_strings: Sequence[str]) -> None:
        self.op_name = op_name
        self.input_strings = input_strings

    def build_input_args_kwargs(self, input_vals: Sequence[Mapping[str, Any]]) -> tuple[list[Any], dict[str, Any]]:
        """Arguments and keywords, from what `MetricStrRenderer` gives."""
        return _positional_and_keywords({given["name"]: given["val"] for given in input_vals})

    def render_input_args_kwargs(self) -> tuple[list[Any] | None, dict[str, Any] | None, bool]:
        return render_metric_string_list_to_input_args_kwargs(self.op_name, self.input_strings)


def render_metric_string_list_to_input_args_kwargs(
    op_name: str | None, input_strings: Sequence[str]
) -> tuple[list[Any] | None, dict[str, Any] | None, bool]:
    """Makes arguments and keywords for the op, and returns them with True. `self` and all before it are positional.

    A signature that gives none, such as one with a symbolic size, gives `None, None, False` and a `SignatureWarning`.
    Without an op's name, every tensor holds random floats.
    """
    try:
        args, kwargs = _arguments(op_name, input_strings)
    except InputError as error:
        warnings.warn(f"{op_name}: {error}", SignatureWarning, stacklevel=2)
        return None, None, False
    return args, kwargs, True


def check_aten_call(op_name: str, input_strings: Sequence[str], **options: Any) -> Report:
    """Validate that call alone. Keywords are those of `ttnn_validate.pytorch.check`."""
    try:
        op = _find(op_name)
        args, kwargs = _arguments(op_name, input_strings)
    except InputError as error:
        return Report.invalid(op_name, error)
    report = check(lambda args, kwargs: op(*args, **kwargs), (args, kwargs), **options)
    return replace(report, file=op_name)


def _arguments(op_name: str | None, input_strings: Sequence[str]) -> tuple[list[Any], dict[str, Any]]:
    parsed = dict(parse_argument(text) for text in input_strings)
    if op_name is None:
        return _positional_and_keywords({name: with_random_floats(value) for name, value in parsed.items()})
    bare_name, _ = _name_and_overload(op_name)
    try:
        values = with_contents(bare_name, parsed)
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError) as error:
        raise InputError(f"its arguments do not say what range its indices have ({error!r})") from None
    return _positional_and_keywords(values)


def _positional_and_keywords(values: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    names = list(values)
    positional_count = names.index("self") + 1 if "self" in names else 0
    args = [values[name] for name in names[:positional_count]]
    kwargs = {name: values[name] for name in names[positional_count:]}
    return args, kwargs


def _name_and_overload(op_name: str) -> tuple[str, str]:
    """`aten.add.Tensor` gives `add` and `Tensor`."""
    name, _, overload = op_name.removeprefix("aten.").partition(".")
    return name, overload or "default"


def _find(op_name: str) -> Any:
    name, overload = _name_and_overload(op_name)
    overloads = getattr(torch.ops.aten, name, None)
    op = getattr(overloads, overload, None)
    if not isinstance(op, torch._ops.OpOverload):
        raise InputError("PyTorch has no such aten op")
    return op
