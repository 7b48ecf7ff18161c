"""Reads the types, locations and attributes of MLIR's ops. Each distinct one is parsed once."""

from __future__ import annotations

import re
from typing import Any

from ..model.attributes import NO_ATTRIBUTES, Attributes
from ..model.location import UNKNOWN_LOCATION, Location
from ..model.types import Type
from .attributes import parse_attribute, split_dictionary
from .interning import Interned
from .locations import LazyLocation
from .module import Module
from .scan import Site
from .types import parse_type

CONTAINERS = frozenset({"builtin.module", "ttcore.device_module", "ttcore.cpu_module"})
"""The ops that hold functions."""

_RESOURCE = re.compile(r"dense_resource<([^>]*)>")
_SYMBOL = re.compile(r'@[A-Za-z_][\w$.]*|@"[^"\\\n]*"')
_TEXT_POSITION = re.compile(r'loc\("-":(\d+):(\d+)\)')
_WRITTEN_POSITION = re.compile(r'"-"\s*:\s*(\d+)\s*:\s*(\d+)')

Entries = tuple[tuple[str, str], ...]
"""Attributes that MLIR lists: the name and the text of each."""


class OpDetails:
    """Turns what MLIR's bindings and the text say of one module's ops into the model's data."""

    def __init__(self, module: Module) -> None:
        self.types: dict[Any, Type] = Interned(lambda type: parse_type(module.spelled[str(type)]))
        """By MLIR's type."""
        self._module = module
        self._written_positions = frozenset(_WRITTEN_POSITION.findall(module.code))
        self._locations: dict[Any, Location] = Interned(self._location)
        self._values: dict[str, Any] = Interned(parse_attribute)
        self._attributes: dict[tuple[str, Entries], Attributes] = Interned(lambda key: self._parse(*key))

    def location(self, owner: Any) -> Location:
        return self._locations[owner.location.attr]

    def _location(self, attribute: Any) -> Location:
        text = str(attribute)
        position = _TEXT_POSITION.fullmatch(text)
        if position and position.groups() not in self._written_positions:
            # MLIR gives an op without a location its place in the text, which the line already says.
            return UNKNOWN_LOCATION
        return LazyLocation(text)

    def attributes(self, written: str = "", listed: Entries = ()) -> Attributes:
        """From a dictionary as it is `written`, without its braces, and from entries that MLIR has `listed`."""
        return self._attributes[written, listed]

    def attributes_of(self, op: Any, site: Site | None) -> Attributes:
        # MLIR cannot list the properties of an op that it does not know, so they come from the text.
        written = self._module.code[slice(*site.properties)] if site and site.properties else ""
        known = op.attributes
        listed = tuple([(name, str(known[name])) for name in known]) if len(known) else ()
        if len(op.regions) and op.name not in CONTAINERS:
            # Regions are not modelled. As an attribute that nothing consumes, they cannot pass unnoticed.
            listed += (("regions", str(len(op.regions))),)
            symbols = dict.fromkeys(_SYMBOL.findall(op.get_asm(use_local_scope=True, assume_verified=True)))
            if symbols:
                listed += (("regions.symbols", f"[{', '.join(symbols)}]"),)
        if not written and not listed:
            return NO_ATTRIBUTES
        return self._attributes[written, listed]

    def _parse(self, written: str, listed: Entries) -> Attributes:
        entries = {**dict(listed), **split_dictionary(written)}
        texts = {name: self._expanded(text) for name, text in entries.items()}
        return Attributes(texts, {name: self._values[text] for name, text in texts.items()})

    def _expanded(self, text: str) -> str:
        return _RESOURCE.sub(self._inlined_resource, self._module.spelled[text])

    def _inlined_resource(self, use: re.Match[str]) -> str:
        resources = self._module.scan.resources
        return f'dense<"0x{resources[use[1]]}">' if use[1] in resources else use[0]
