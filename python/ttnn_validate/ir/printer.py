"""Prints a `Program` as a module that tt-mlir reads."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping

from ..model.location import UNKNOWN_LOCATION, Location
from ..model.program import Function, Op, Program, Value
from ..model.schedule import RETURN
from ..model.types import Type
from .attributes import join_dictionary
from .syntax import symbol

_LAYOUT = re.compile(r"#ttnn\.ttnn_(?:nd_)?layout<.*(?=>$)", re.DOTALL)
_BUFFER_TYPE = re.compile(r"#ttnn\.buffer_type<(?P<buffer>\w+)>")


class TypeSpeller:
    """Spells types with aliases for their layouts, as tt-mlir does, and defines those that it lacks."""

    def __init__(self, known: Mapping[str, str], taken: Iterable[str] = ()) -> None:
        """`known` holds the aliases that may be used, by name. No new one gets a name in `taken`."""
        self.definitions: list[str] = []
        """The lines that define the new aliases."""
        self._names: dict[str, str] = {}
        for name, text in known.items():
            self._names.setdefault(text, name)
        self._taken = {*known, *taken}

    def __call__(self, type: Type) -> str:
        return _LAYOUT.sub(self._layout_alias, type.text) if type.text.startswith("tensor<") else type.text

    def _layout_alias(self, found: re.Match[str]) -> str:
        layout = found[0]
        if layout not in self._names:
            self._define(layout, stem="ttnn_layout", spelling=_BUFFER_TYPE.sub(self._buffer_alias, layout))
        return self._names[layout]

    def _buffer_alias(self, found: re.Match[str]) -> str:
        buffer_type = found[0]
        if buffer_type not in self._names:
            self._define(buffer_type, stem=found["buffer"], spelling=buffer_type)
        return self._names[buffer_type]

    def _define(self, text: str, *, stem: str, spelling: str) -> None:
        name = f"#{stem}"
        number = 0
        while name in self._taken:
            number += 1
            name = f"#{stem}{number}"
        self._names[text] = name
        self._taken.add(name)
        self.definitions.append(f"{name} = {spelling}")


def layout_text(type: Type) -> str:
    found = _LAYOUT.search(type.text)
    return found[0] if found else ""


def print_program(program: Program) -> str:
    """Print the functions that have a body and run on the device."""
    spell = TypeSpeller({})
    attributes = dict(program.attributes.texts)
    device = attributes.pop("ttcore.device", None)
    attributes.pop("sym_name", None)
    body = []
    if device:
        body.append(f"  ttcore.device @default_device = {device.removeprefix('#ttcore.device')}")
    for function in program.functions:
        if function.ops and not function.on_host:
            body += _function_lines(function, spell)
    head = f"module attributes {{{join_dictionary(attributes)}}} {{" if attributes else "module {"
    return "\n".join([*spell.definitions, head, *body, "}", ""])


def print_op(op: Op, name: Callable[[Value], str], spell: Callable[[Type], str]) -> str:
    """One op in generic form. `name` gives each value's name, and `spell` each type's text."""
    operands = ", ".join(map(name, op.operands))
    operand_types = ", ".join(spell(value.type) for value in op.operands)
    if op.name == RETURN:
        return f"return {operands} : {operand_types}{_suffix(op.location)}" if operands else "return"
    results = ", ".join(map(name, op.results))
    texts = op.attributes.texts
    properties = {key: text for key, text in texts.items() if not is_discardable(key)}
    discardable = {key: text for key, text in texts.items() if is_discardable(key)}
    signature = f"({operand_types}) -> {_result_types(op.results, spell)}"
    dictionaries = print_dictionaries(properties, discardable)
    printed = f'"{op.name}"({operands}){dictionaries} : {signature}{_suffix(op.location)}'
    return f"{results} = {printed}" if results else printed


def is_discardable(attribute: str) -> bool:
    """Attributes with a dialect's prefix are discardable; the op's own are its properties."""
    return "." in attribute


def print_dictionaries(properties: Mapping[str, str], discardable: Mapping[str, str]) -> str:
    """What follows an op's operands, with a space before each dictionary that is not empty."""
    printed = ""
    if properties:
        printed += f" <{{{join_dictionary(properties)}}}>"
    if discardable:
        printed += f" {{{join_dictionary(discardable)}}}"
    return printed


def _function_lines(function: Function, spell: TypeSpeller) -> list[str]:
    names = {argument.value.id: f"%arg{position}" for position, argument in enumerate(function.arguments)}
    results = (result for op in function.ops for result in op.results)
    names.update({result.id: f"%{number}" for number, result in enumerate(results)})

    def name(value: Value) -> str:
        return names[value.id]

    arguments = []
    for argument in function.arguments:
        type = spell(argument.value.type)
        attributes = print_dictionaries(properties={}, discardable=argument.attributes.texts)
        arguments.append(f"{name(argument.value)}: {type}{attributes}{_suffix(argument.location)}")
    keyword = "func.func" if function.public else "func.func private"
    head = f"  {keyword} {symbol(function.name)}({', '.join(arguments)})"
    if function.results:
        head += f" -> {_result_types(function.results, spell)}"
    if function.attributes:
        head += f" attributes {{{join_dictionary(function.attributes.texts)}}}"
    body = [f"    {print_op(op, name, spell)}" for op in function.ops]
    return [f"{head} {{", *body, "  }"]


def _result_types(results: tuple[Value, ...], spell: Callable[[Type], str]) -> str:
    types = ", ".join(spell(value.type) for value in results)
    return types if len(results) == 1 else f"({types})"


def _suffix(location: Location) -> str:
    return "" if location == UNKNOWN_LOCATION else f" {location.text}"
