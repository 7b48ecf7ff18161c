"""An MLIR module to a `Program`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from ..model.attributes import NO_ATTRIBUTES, Attributes
from ..model.errors import TranslationError
from ..model.location import UNKNOWN_LOCATION, Location
from ..model.program import Argument, Function, Op, Program, Value
from ..model.types import Type
from .attributes import make_attributes, split_dictionary
from .interning import Interned
from .locations import parse_location
from .module import Module, parse_module
from .scan import Site
from .types import parse_type

_CONTAINERS = frozenset({"builtin.module", "ttcore.device_module", "ttcore.cpu_module"})
_FUNCTION_FIELDS = frozenset({"sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"})
_RESOURCE = re.compile(r"dense_resource<([^>]*)>")
_TEXT_POSITION = re.compile(r'loc\("-":(\d+):(\d+)\)')


def parse_program(text: str) -> Program:
    """Read a module of any dialect. See `binary.translate` for one that is to be run."""
    return read_program(parse_module(text))


def read_program(module: Module) -> Program:
    return read_program_and_sites(module)[0]


def read_program_and_sites(module: Module) -> tuple[Program, list[Site | None]]:
    """Also, by op id, where each op stands in the text."""
    reader = _Reader(module)
    functions = tuple(reader.functions(module.mlir.operation, on_host=False))
    return Program(functions, make_attributes(reader.module_attributes), source=module.text), reader.op_sites


class _Reader:
    def __init__(self, module: Module) -> None:
        self.module_attributes: dict[str, str] = {}
        self.op_sites: list[Site | None] = []
        self._module = module
        self._next_site = 0
        self._value_ids = count()
        self._types: dict[Any, Type] = Interned(lambda type: parse_type(module.aliases.expand(str(type))))
        self._locations: dict[str, Location] = Interned(parse_location)
        self._attributes: dict[tuple[str, tuple[tuple[str, str], ...]], Attributes] = Interned(self._parse_attributes)

    def functions(self, container: Any, on_host: bool) -> Iterator[Function]:
        if not on_host:
            self.module_attributes.update(self._attributes_of(container, None).texts)
        for op in (view.operation for region in container.regions for block in region for view in block):
            if op.name in _CONTAINERS:
                yield from self.functions(op, on_host or op.name == "ttcore.cpu_module")
            elif op.name == "func.func":
                yield self._function(op, on_host)
            elif op.name == "ttcore.device":
                device = self._attributes_of(op, self._find_site(op.name)).texts.get("device_attr", "unit")
                self.module_attributes[op.name] = device
            elif op.name.startswith("ttnn."):
                site = self._find_site(op.name)
                raise TranslationError(f"'{op.name}' stands outside any function", site.line if site else None)

    def _find_site(self, name: str) -> Site | None:
        sites = self._module.scan.sites
        for index in range(self._next_site, len(sites)):
            if sites[index].name == name:
                self._next_site = index + 1
                return sites[index]
        return None

    def _body_sites(self, function: Site | None) -> list[Site]:
        """The sites directly in a function, last first."""
        sites, body = self._module.scan.sites, []
        while function and self._next_site < len(sites) and sites[self._next_site].depth > function.depth:
            if sites[self._next_site].depth == function.depth + 1:
                body.append(sites[self._next_site])
            self._next_site += 1
        return body[::-1]

    def _function(self, function: Any, on_host: bool) -> Function:
        site = self._find_site("func.func")
        line, sites, fields = site.line if site else 0, self._body_sites(site), function.attributes
        name, blocks = fields["sym_name"].value, list(function.regions[0])
        plain = len(blocks) == 1 and blocks[0].operations[len(blocks[0].operations) - 1].name == "func.return"
        if blocks and not plain and not on_host:
            raise TranslationError(f"@{name} is not one straight run of ops that ends in a return", line)
        values: dict[Any, Value] = {}
        arguments: list[Argument] = []
        ops: list[Op] = []
        if plain:
            dictionaries = list(fields["arg_attrs"]) if "arg_attrs" in fields else []
            for position, argument in enumerate(blocks[0].arguments):
                value = values[argument] = self._value(argument, line)
                entries = str(dictionaries[position])[1:-1] if dictionaries else ""
                arguments.append(Argument(value, self._attributes[entries, ()], self._location(argument, site)))
            for view in blocks[0]:
                op = view.operation
                found = sites.pop() if sites and sites[-1].name == op.name else None
                ops.append(self._op(op, found, found.line if found else line, values))
        extra = tuple((key, str(fields[key])) for key in fields if key not in _FUNCTION_FIELDS)
        public = "sym_visibility" not in fields or fields["sym_visibility"].value == "public"
        location = self._location(function, site)
        return Function(
            name, tuple(arguments), tuple(ops), public, on_host, self._attributes["", extra], location, line
        )

    def _op(self, op: Any, site: Site | None, line: int, values: dict[Any, Value]) -> Op:
        operands = tuple([values[operand] for operand in op.operands])
        results = []
        for result in op.results:
            values[result] = value = self._value(result, line)
            results.append(value)
        self.op_sites.append(site)
        attributes, location = self._attributes_of(op, site), self._location(op, site)
        return Op(len(self.op_sites) - 1, op.name, operands, tuple(results), attributes, location, line)

    def _value(self, value: Any, line: int) -> Value:
        try:
            return Value(next(self._value_ids), self._types[value.type])
        except TranslationError as error:
            raise TranslationError(str(error), line) from None

    def _location(self, owner: Any, site: Site | None) -> Location:
        text = str(owner.location)
        if site and (position := _TEXT_POSITION.fullmatch(text)) and int(position[1]) == site.line:
            # MLIR gives an op without a location its place in the text, which the line already says.
            line_end = self._module.text.find("\n", site.start)
            if "loc(" not in self._module.text[site.start : line_end if line_end >= 0 else None]:
                return UNKNOWN_LOCATION
        return self._locations[text]

    def _attributes_of(self, op: Any, site: Site | None) -> Attributes:
        # MLIR cannot list the properties of an op that it does not know, so they come from the text.
        properties = self._module.text[slice(*site.properties)] if site and site.properties else ""
        listed = op.attributes
        extra = tuple([(name, str(listed[name])) for name in listed]) if len(listed) else ()
        if op.name not in _CONTAINERS and len(op.regions):
            # Regions are not modelled. As an attribute that nothing consumes, they cannot pass unnoticed.
            extra += (("regions", str(len(op.regions))),)
        return self._attributes[properties, extra] if properties or extra else NO_ATTRIBUTES

    def _parse_attributes(self, key: tuple[str, tuple[tuple[str, str], ...]]) -> Attributes:
        texts = {**dict(key[1]), **split_dictionary(key[0])}
        return make_attributes({name: self._expand(text) for name, text in texts.items()})

    def _expand(self, text: str) -> str:
        resources = self._module.scan.resources
        expanded = self._module.aliases.expand(text)
        return _RESOURCE.sub(lambda use: f'dense<"0x{resources[use[1]]}">' if use[1] in resources else use[0], expanded)
