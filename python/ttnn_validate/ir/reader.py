"""An MLIR module to a `Program`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

from ..model.errors import TranslationError
from ..model.program import Argument, Function, Op, Program, Value
from ..model.schedule import DEALLOCATE, RETURN
from ..model.scheduler import STRUCTURAL_OPS
from .accounting import require_own_names
from .attributes import make_attributes
from .module import Module, parse_module
from .op_details import CONTAINERS, OpDetails
from .scan import KERNEL_MARK, Site

_FUNCTION_FIELDS = frozenset({"sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"})
"""The attributes of a `func.func` that `Function` has other places for."""
_SYSTEM = "ttcore.system_desc"


def parse_program(text: str) -> Program:
    """Read a module of any dialect. See `binary.translate` for one that is to be run."""
    return read_program(parse_module(text))


def read_program(module: Module) -> Program:
    return read_program_and_sites(module)[0]


def read_program_and_sites(module: Module) -> tuple[Program, list[Site | None]]:
    """The program, and by op id, where each op stands in the text."""
    reader = _Reader(module)
    functions = tuple(reader.functions(module.mlir.operation, on_host=False))
    reader.require_all_read()
    require_own_names(reader.device_modules)
    return Program(functions, make_attributes(reader.module_attributes), source=module.text), reader.op_sites


class _Reader:
    """Walks MLIR's ops and the scan's sites side by side, and pairs each op with its site."""

    def __init__(self, module: Module) -> None:
        self.module_attributes: dict[str, str] = {}
        self.op_sites: list[Site | None] = []
        self.device_modules: list[list[Function]] = []
        """The functions of each module that has any for the device."""
        self._module = module
        self._accounted: set[int] = set()
        """The starts of the sites that are ops of device functions, or inside such ops."""
        self._outside_functions: list[str] = []
        """The names of ops that stand in a module itself, and are no declarations."""
        self._details = OpDetails(module)
        self._next_site = 0
        self._value_ids = count()

    def functions(self, container: Any, on_host: bool) -> Iterator[Function]:
        if not on_host:
            self._add_module_attributes(container)
        own: list[Function] = []
        for op in _ops_in(container):
            if op.name in CONTAINERS:
                yield from self.functions(op, on_host or op.name == "ttcore.cpu_module")
            elif op.name == "func.func":
                function = self._function(op, on_host)
                own.append(function)
                yield function
            elif op.name == "ttcore.device":
                attributes = self._details.attributes_of(op, self._find_site(op.name))
                self.module_attributes[op.name] = attributes.texts.get("device_attr", "unit")
            else:
                self._pass_over(op, on_host)
        if own and not on_host:
            self.device_modules.append(own)

    def require_all_read(self) -> None:
        """Compares what MLIR gave with what the scan saw, so that no op of a TTNN module is lost between them."""
        sites = self._module.scan.sites
        ttnn_sites = [site for site in sites if site.name.startswith("ttnn.")]
        for site in ttnn_sites:
            if site.start not in self._accounted:
                is_outside = site.name in self._outside_functions
                where = "outside any function" if is_outside else "in no function that the device runs"
                raise TranslationError(f"'{site.name}' stands {where}, so it cannot be checked", site.line)
        if self._outside_functions and ttnn_sites:
            name = self._outside_functions[0]
            line = next((site.line for site in sites if site.name == name), None)
            raise TranslationError(f"'{name}' stands outside any function, so it cannot be checked", line)

    def _add_module_attributes(self, container: Any) -> None:
        texts = self._details.attributes_of(container, None).texts
        systems = {attributes[_SYSTEM] for attributes in (texts, self.module_attributes) if _SYSTEM in attributes}
        if len(systems) > 1:
            raise TranslationError("its modules are for different systems; check each on its own, with its aliases")
        self.module_attributes.update(texts)

    def _pass_over(self, op: Any, on_host: bool) -> None:
        """Notes an op of a module that is neither a function nor a module. Only declarations belong there."""
        declares = op.name in ("ttcore.global", "sdy.mesh") or "sym_name" in op.attributes
        if not on_host and (len(op.regions) or not declares):
            self._outside_functions.append(op.name)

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
        inner = self._inner_sites(site)
        runs = not on_host and KERNEL_MARK not in fields
        if runs:
            self._accounted.update(found.start for found in inner)
        name = fields["sym_name"].value
        blocks = list(function.regions[0])
        arguments: list[Argument] = []
        ops: list[Op] = []
        if len(blocks) == 1 and _ends_in_return(blocks[0]):
            values: dict[Any, Value] = {}
            arguments = self._arguments(function, values, site.line)
            own_sites = [found for found in inner if found.depth == site.depth + 1]
            ops = self._ops(blocks[0], own_sites, values, function_line=site.line, runs=runs)
        elif blocks and not on_host:
            raise TranslationError(f"@{name} is not one straight run of ops that ends in a return", site.line)
        listed = tuple((key, str(fields[key])) for key in fields if key not in _FUNCTION_FIELDS)
        return Function(
            name=name,
            arguments=tuple(arguments),
            ops=tuple(ops),
            public="sym_visibility" not in fields or fields["sym_visibility"].value == "public",
            on_host=on_host,
            attributes=self._details.attributes(listed=listed),
            location=self._details.location(function),
            line=site.line,
        )

    def _arguments(self, function: Any, values: dict[Any, Value], line: int) -> list[Argument]:
        """The function's arguments. `values` gains ours for each of MLIR's."""
        fields = function.attributes
        dictionaries = list(fields["arg_attrs"]) if "arg_attrs" in fields else []
        arguments = []
        for position, argument in enumerate(function.regions[0].blocks[0].arguments):
            value = self._value(argument, line)
            values[argument] = value
            written = str(dictionaries[position])[1:-1] if dictionaries else ""
            arguments.append(Argument(value, self._details.attributes(written), self._details.location(argument)))
        return arguments

    def _ops(
        self, block: Any, sites: list[Site], values: dict[Any, Value], *, function_line: int, runs: bool
    ) -> list[Op]:
        """The ops of a function's body. An op that the scan did not see has no site, and gets the function's line."""
        # Last first, to be taken from the end.
        waiting = sites[::-1]
        ops = []
        for view in block:
            op = view.operation
            site = waiting.pop() if waiting and waiting[-1].name == op.name else None
            if runs and (site is None or len(op.regions)):
                _require_readable(op, site, waiting[-1].line if waiting else function_line)
            ops.append(self._op(op, site, values, line=site.line if site else function_line))
        return ops

    def _op(self, op: Any, site: Site | None, values: dict[Any, Value], *, line: int) -> Op:
        operands = tuple([values[operand] for operand in op.operands])
        results = []
        for result in op.results:
            value = self._value(result, line)
            values[result] = value
            results.append(value)
        op_id = len(self.op_sites)
        self.op_sites.append(site)
        return Op(
            id=op_id,
            name=op.name,
            operands=operands,
            results=tuple(results),
            attributes=self._details.attributes_of(op, site),
            location=self._details.location(op),
            line=line,
        )

    def _value(self, value: Any, line: int) -> Value:
        try:
            return Value(next(self._value_ids), self._details.types[value.type])
        except TranslationError as error:
            raise TranslationError(str(error), line) from None


def _ops_in(container: Any) -> Iterator[Any]:
    for region in container.regions:
        for block in region:
            for view in block:
                yield view.operation


def _ends_in_return(block: Any) -> bool:
    last = block.operations[len(block.operations) - 1]
    return bool(last.name == RETURN)


def _require_readable(op: Any, site: Site | None, line: int) -> None:
    """Refuses an op that would lose its properties or its regions unnoticed. `line` is for one without a site."""
    # MLIR itself lists the properties of the ops that it knows.
    if site is None and not op.context.is_registered_operation(op.name):
        raise TranslationError(f"cannot find '{op.name}' in the text, so its properties cannot be read", line)
    # These have no binding that would report the regions.
    if len(op.regions) and (op.name in STRUCTURAL_OPS or op.name == DEALLOCATE):
        raise TranslationError(f"'{op.name}' has a region, whose ops cannot be checked", site.line if site else line)
