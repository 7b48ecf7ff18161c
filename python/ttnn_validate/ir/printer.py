"""Prints a `Program` as a module that tt-mlir reads."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping

from ..model.location import UNKNOWN_LOCATION, Location
from ..model.program import Function, Op, Program, Value
from ..model.types import Type
from .attributes import join_dictionary
from .syntax import symbol

_LAYOUT = re.compile(r"#ttnn\.ttnn_(?:nd_)?layout<.*(?=>$)", re.DOTALL)
_BUFFER_TYPE = re.compile(r"#ttnn\.buffer_type<\w+>")


class TypeSpeller:
    """Spells types with aliases for their layouts, as tt-mlir does, and defines those that it lacks."""

    def __init__(self, known: Mapping[str, str], taken: Iterable[str] = ()) -> None:
        self.definitions: list[str] = []
        self._names = {text: name for name, text in reversed(list(known.items()))}
        self._taken = {*known, *taken}

    def __call__(self, type: Type) -> str:
        return _LAYOUT.sub(self._layout, type.text) if type.text.startswith("tensor<") else type.text

    def _layout(self, layout: re.Match[str]) -> str:
        if layout[0] not in self._names:
            short = _BUFFER_TYPE.sub(lambda buffer: self._define(buffer[0], buffer[0][18:-1], buffer[0]), layout[0])
            self._define(layout[0], "ttnn_layout", short)
        return self._names[layout[0]]

    def _define(self, text: str, stem: str, spelling: str) -> str:
        if text not in self._names:
            names = (f"#{stem}{number or ''}" for number in range(len(self._taken) + 1))
            name = self._names[text] = next(name for name in names if name not in self._taken)
            self._taken.add(name)
            self.definitions.append(f"{name} = {spelling}")
        return self._names[text]


def layout_text(type: Type) -> str:
    found = _LAYOUT.search(type.text)
    return found[0] if found else ""


def print_program(program: Program) -> str:
    """Print the functions that have a body and run on the device."""
    spell = TypeSpeller({})
    attributes = dict(program.attributes.texts)
    device = attributes.pop("ttcore.device", None)
    attributes.pop("sym_name", None)
    body = [f"  ttcore.device @default_device = {device.removeprefix('#ttcore.device')}"] if device else []
    for function in program.functions:
        if function.ops and not function.on_host:
            body += _function_lines(function, spell)
    head = f"module attributes {{{join_dictionary(attributes)}}} {{" if attributes else "module {"
    return "\n".join([*spell.definitions, head, *body, "}", ""])


def print_op(op: Op, name: Callable[[Value], str], spell: Callable[[Type], str]) -> str:
    operands = ", ".join(map(name, op.operands))
    operand_types = ", ".join(spell(value.type) for value in op.operands)
    if op.name == "func.return":
        return f"return {operands} : {operand_types}{_suffix(op.location)}" if operands else "return"
    results = ", ".join(map(name, op.results))
    # Attributes with a dialect's prefix are discardable; the op's own are its properties.
    properties = join_dictionary({key: text for key, text in op.attributes.texts.items() if "." not in key})
    discardable = join_dictionary({key: text for key, text in op.attributes.texts.items() if "." in key})
    return (
        (f"{results} = " if results else "")
        + f'"{op.name}"({operands})'
        + (f" <{{{properties}}}>" if properties else "")
        + (f" {{{discardable}}}" if discardable else "")
        + f" : ({operand_types}) -> {_result_types(op.results, spell)}{_suffix(op.location)}"
    )


def _function_lines(function: Function, spell: TypeSpeller) -> list[str]:
    names = {argument.value.id: f"%arg{position}" for position, argument in enumerate(function.arguments)}
    results = (result for op in function.ops for result in op.results)
    names.update({result.id: f"%{number}" for number, result in enumerate(results)})
    arguments = ", ".join(
        f"{names[argument.value.id]}: {spell(argument.value.type)}"
        + (f" {{{join_dictionary(argument.attributes.texts)}}}" if argument.attributes else "")
        + _suffix(argument.location)
        for argument in function.arguments
    )
    head = f"  func.func {'' if function.public else 'private '}{symbol(function.name)}({arguments})"
    if function.results:
        head += f" -> {_result_types(function.results, spell)}"
    if function.attributes:
        head += f" attributes {{{join_dictionary(function.attributes.texts)}}}"
    return [f"{head} {{", *(f"    {print_op(op, lambda value: names[value.id], spell)}" for op in function.ops), "  }"]


def _result_types(results: tuple[Value, ...], spell: Callable[[Type], str]) -> str:
    types = ", ".join(spell(value.type) for value in results)
    return types if len(results) == 1 else f"({types})"


def _suffix(location: Location) -> str:
    return "" if location == UNKNOWN_LOCATION else f" {location.text}"
