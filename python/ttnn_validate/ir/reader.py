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
from ..model.schedule import DEALLOCATE
from ..model.scheduler import STRUCTURAL_OPS
from ..model.types import Type
from .accounting import require_own_names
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
_WRITTEN_POSITION = re.compile(r'"-"\s*:\s*(\d+)\s*:\s*(\d+)')
_KERNEL_MARK = "ttkernel.thread"
_SYSTEM = "ttcore.system_desc"


def parse_program(text: str) -> Program:
    """Read a module of any dialect. See `binary.translate` for one that is to be run."""
    return read_program(parse_module(text))


def read_program(module: Module) -> Program:
    return read_program_and_sites(module)[0]


def read_program_and_sites(module: Module) -> tuple[Program, list[Site | None]]:
    """Also, by op id, where each op stands in the text."""
    reader = _Reader(module)
    functions = tuple(reader.functions(module.mlir.operation, on_host=False))
    reader.require_all_read()
    require_own_names(reader.device_modules)
    return Program(functions, make_attributes(reader.module_attributes), source=module.text), reader.op_sites


class _Reader:
    def __init__(self, module: Module) -> None:
        self.module_attributes: dict[str, str] = {}
        self.op_sites: list[Site | None] = []
        self.device_modules: list[list[Function]] = []
        """The functions of each module that has any for the device."""
        self._module = module
        self._accounted: set[int] = set()
        """The starts of the sites that are ops of device functions, or inside such ops."""
        self._strays: list[str] = []
        self._written_positions = frozenset(_WRITTEN_POSITION.findall(module.code))
        self._next_site = 0
        self._value_ids = count()
        self._types: dict[Any, Type] = Interned(lambda type: parse_type(module.spelled[str(type)]))
        self._locations: dict[str, Location] = Interned(parse_location)
        self._attributes: dict[tuple[str, tuple[tuple[str, str], ...]], Attributes] = Interned(self._parse_attributes)

    def functions(self, container: Any, on_host: bool) -> Iterator[Function]:
        if not on_host:
            self._add_module_attributes(container)
        own: list[Function] = []
        for op in (view.operation for region in container.regions for block in region for view in block):
            if op.name in _CONTAINERS:
                yield from self.functions(op, on_host or op.name == "ttcore.cpu_module")
            elif op.name == "func.func":
                own.append(self._function(op, on_host))
                yield own[-1]
            elif op.name == "ttcore.device":
                device = self._attributes_of(op, self._find_site(op.name)).texts.get("device_attr", "unit")
                self.module_attributes[op.name] = device
            else:
                self._pass_over(op, on_host)
        if own and not on_host:
            self.device_modules.append(own)

    def require_all_read(self) -> None:
        """Holds what MLIR gave against what the scan saw, so that no op of a TTNN module is lost between them."""
        ttnn_sites = [site for site in self._module.scan.sites if site.name.startswith("ttnn.")]
        for site in ttnn_sites:
            if site.start not in self._accounted:
                where = "outside any function" if site.name in self._strays else "in no function that the device runs"
                raise TranslationError(f"'{site.name}' stands {where}, so it cannot be checked", site.line)
        if self._strays and ttnn_sites:
            line = next((site.line for site in self._module.scan.sites if site.name == self._strays[0]), None)
            raise TranslationError(f"'{self._strays[0]}' stands outside any function, so it cannot be checked", line)

    def _add_module_attributes(self, container: Any) -> None:
        texts = self._attributes_of(container, None).texts
        if _SYSTEM in texts and self.module_attributes.get(_SYSTEM, texts[_SYSTEM]) != texts[_SYSTEM]:
            raise TranslationError("its modules are for different systems; check each on its own, with its aliases")
        self.module_attributes.update(texts)

    def _pass_over(self, op: Any, on_host: bool) -> None:
        """An op of a module that is neither a function nor a module. Only declarations belong there."""
        declares = op.name in ("ttcore.global", "sdy.mesh") or "sym_name" in op.attributes
        if not on_host and (len(op.regions) or not declares):
            self._strays.append(op.name)

    def _find_site(self, name: str) -> Site | None:
        sites = self._module.scan.sites
        for index in range(self._next_site, len(sites)):
            if sites[index].name == name:
                self._next_site = index + 1
                return sites[index]
        return None

    def _inner_sites(self, function: Site) -> list[Site]:
        """The sites in a function, at any depth."""
        sites = self._module.scan.sites
        first = self._next_site
        while self._next_site < len(sites) and sites[self._next_site].depth > function.depth:
            self._next_site += 1
        return sites[first : self._next_site]

    def _function(self, function: Any, on_host: bool) -> Function:
        fields = function.attributes
        site = self._find_site("func.func")
        if site is None:
            raise TranslationError(f"cannot find the function @{fields['sym_name'].value} in the text")
        line = site.line
        inner = self._inner_sites(site)
        # Last first, to be taken from the end.
        sites = [found for found in reversed(inner) if found.depth == site.depth + 1]
        runs = not on_host and _KERNEL_MARK not in fields
        if runs:
            self._accounted.update(found.start for found in inner)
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
                arguments.append(Argument(value, self._attributes[entries, ()], self._location(argument)))
            for view in blocks[0]:
                op = view.operation
                found = sites.pop() if sites and sites[-1].name == op.name else None
                if runs and (found is None or len(op.regions)):
                    _require_readable(op, found, sites[-1].line if sites and not found else line)
                ops.append(self._op(op, found, found.line if found else line, values))
        extra = tuple((key, str(fields[key])) for key in fields if key not in _FUNCTION_FIELDS)
        public = "sym_visibility" not in fields or fields["sym_visibility"].value == "public"
        location = self._location(function)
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
        attributes, location = self._attributes_of(op, site), self._location(op)
        return Op(len(self.op_sites) - 1, op.name, operands, tuple(results), attributes, location, line)

    def _value(self, value: Any, line: int) -> Value:
        try:
            return Value(next(self._value_ids), self._types[value.type])
        except TranslationError as error:
            raise TranslationError(str(error), line) from None

    def _location(self, owner: Any) -> Location:
        text = str(owner.location)
        position = _TEXT_POSITION.fullmatch(text)
        if position and position.groups() not in self._written_positions:
            # MLIR gives an op without a location its place in the text, which the line already says.
            return UNKNOWN_LOCATION
        return self._locations[text]

    def _attributes_of(self, op: Any, site: Site | None) -> Attributes:
        # MLIR cannot list the properties of an op that it does not know, so they come from the text.
        properties = self._module.code[slice(*site.properties)] if site and site.properties else ""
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
        expanded = self._module.spelled[text]
        return _RESOURCE.sub(lambda use: f'dense<"0x{resources[use[1]]}">' if use[1] in resources else use[0], expanded)


def _require_readable(op: Any, site: Site | None, line: int) -> None:
    """Refuse an op that would lose its properties or its regions unnoticed."""
    # MLIR itself lists the properties of the ops that it knows.
    if site is None and not op.context.is_registered_operation(op.name):
        raise TranslationError(f"cannot find '{op.name}' in the text, so its properties cannot be read", line)
    # These have no binding that would report the regions.
    if len(op.regions) and (op.name in STRUCTURAL_OPS or op.name == DEALLOCATE):
        raise TranslationError(f"'{op.name}' has a region, whose ops cannot be checked", site.line if site else line)
