"""Reads the types, locations and attributes of MLIR's ops. Each distinct one is parsed once."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ..model.attributes import LONG_LITERAL, NO_ATTRIBUTES, Attributes, Dense, HexLiteral
from ..model.location import UNKNOWN_LOCATION, Location
from ..model.types import Type
from .attributes import parse_attribute, split_dictionary
from .interning import Interned
from .locations import LazyLocation
from .long_constants import long_constants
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
        self._resources = {name: HexLiteral(module.code, *digits) for name, digits in module.scan.resources.items()}
        """The module's own, and one for each long constant that has been met."""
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
        written = self._properties(site) if site else ""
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

    def _properties(self, site: Site) -> str:
        """The op's properties as they are written, but with each long constant made a resource."""
        if site.properties is None:
            return ""
        code = self._module.code
        position, end = site.properties
        written = ""
        for constant in long_constants(code, site):
            literal = HexLiteral(code, *constant.digits)
            self._resources[f"sha256_{literal.digest}"] = literal
            literal_start, literal_end = constant.literal
            written += f"{code[position:literal_start]}dense_resource<sha256_{literal.digest}>"
            position = literal_end
        return written + code[position:end]

    def _parse(self, written: str, listed: Entries) -> Attributes:
        texts = {}
        values = {}
        for name, text in {**dict(listed), **split_dictionary(written)}.items():
            texts[name], values[name] = self._text_and_value(self._module.spelled[text])
        return Attributes(texts, values)

    def _text_and_value(self, text: str) -> tuple[str, Any]:
        """Resources are written out in the text, unless the attribute is a long constant."""
        use = _RESOURCE.match(text)
        literal = self._resources.get(use[1]) if use else None
        if literal and literal.digit_count >= LONG_LITERAL and isinstance(self._values[text], Dense):
            return text, replace(self._values[text], literal=literal)
        text = _RESOURCE.sub(self._inlined_resource, text)
        return text, self._values[text]

    def _inlined_resource(self, use: re.Match[str]) -> str:
        return f"dense<{self._resources[use[1]]}>" if use[1] in self._resources else use[0]
