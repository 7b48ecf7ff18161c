"""Tells modules that follow one another apart, and from the other lines of a log."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from ....ir.scan import alias_end
from ....ir.spacing import without_comments
from ....ir.syntax import STRING, SYMBOL, brace_end
from .parts import Passage, blanked

_MODULE = r'(?:builtin\.)?module(?=\s*(?:\{|@|attributes\b))|"builtin\.module"|"?ttcore\.(?:device|cpu)_module'
_FUNCTION = r'func\.func(?=\s+(?:private\s+|public\s+|nested\s+)?@)|"func\.func"\s*\(\)'
_ITEM = re.compile(
    rf"[ \t]*(?:(?P<alias>[#!][A-Za-z_][\w$-]*)[ \t]*=[ \t]*(?P<location>loc\b)?"
    rf"|(?P<module>{_MODULE})|(?P<function>{_FUNCTION})|(?P<resources>\{{-#)|(?P<empty>$))",
    re.MULTILINE,
)
_OP_START = re.compile(rf'([ \t]*)(?=[bfmt"])(?:{_MODULE}|{_FUNCTION})')
# A search for a line feed is much quicker than one for the start of a line.
_LATER_OP_START = re.compile(rf"\n{_OP_START.pattern}")
# A function's signature may go on after its arguments, on the next line.
_BRACKET_OR_LINE_END = re.compile(rf"{STRING}|[(){{]|\n(?!\s*(?:->|attributes\b|\{{\s))")
_ALIAS_USE = re.compile(r"[#!][A-Za-z_][\w$-]*(?![\w$.<-])")
_FUNCTION_NAME = re.compile(rf"func\.func\s+(?:\w+\s+)?(?P<custom>{SYMBOL})|sym_name = (?P<generic>{STRING})")


class SectionKind(Enum):
    """What can stand at the top level of a text. `OTHER` is a line that is not IR."""

    ALIAS = auto()
    LOCATION_ALIAS = auto()
    MODULE = auto()
    FUNCTION = auto()
    RESOURCES = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class Section:
    """Whole lines at the top level of a text."""

    kind: SectionKind
    start: int
    end: int
    name: str = ""
    """That of an alias or a function."""

    @property
    def is_alias(self) -> bool:
        return self.kind in (SectionKind.ALIAS, SectionKind.LOCATION_ALIAS)

    @property
    def is_op(self) -> bool:
        return self.kind in (SectionKind.MODULE, SectionKind.FUNCTION)


@dataclass
class _Unit:
    """Top-level ops, with the aliases that were printed before and after them."""

    start: int
    defined: set[str] = field(default_factory=set)
    """The aliases that it defines."""
    used: set[str] = field(default_factory=set)
    """The aliases that it mentions."""
    functions: set[str] = field(default_factory=set)
    is_module: bool = False

    def absorb(self, other: _Unit) -> None:
        self.defined |= other.defined
        self.used |= other.used
        self.functions |= other.functions


def holds_module(text: str) -> bool:
    """Whether a line begins a module or a function."""
    return bool(_OP_START.match(text) or _LATER_OP_START.search(text))


def items_of(code: str) -> Iterator[Section]:
    """The sections of a text that has no comments. Empty lines are left out."""
    position = 0
    while position < len(code):
        found = _ITEM.match(code, position)
        if found and found.lastgroup == "empty":
            position = _line_end(code, position)
            continue
        section = _section_at(code, position, found)
        yield section
        position = section.end


def _section_at(code: str, start: int, found: re.Match[str] | None) -> Section:
    """The section that begins with this match of `_ITEM`."""
    if found is None:
        return Section(SectionKind.OTHER, start, _line_end(code, start))
    if found["alias"]:
        kind = SectionKind.LOCATION_ALIAS if found["location"] else SectionKind.ALIAS
        end = _line_end(code, start)
        if not _is_complete(code[found.end() : end]):
            value_start = code.index("=", start) + 1
            end = _line_end(code, alias_end(code, value_start))
        return Section(kind, start, end, name=found["alias"])

    end = op_end(code, start)
    if found["module"]:
        return Section(SectionKind.MODULE, start, end)
    if found["resources"]:
        return Section(SectionKind.RESOURCES, start, end)
    named = _FUNCTION_NAME.search(code, start, end)
    if named is None:
        return Section(SectionKind.FUNCTION, start, end)
    return Section(SectionKind.FUNCTION, start, end, name=named["custom"] or named["generic"])


def op_end(code: str, position: int) -> int:
    """The end of the first line on which every brace and parenthesis that opens from here is closed."""
    depth = 0
    while token := _BRACKET_OR_LINE_END.search(code, position):
        position = token.end()
        if token[0] == "{":
            position = brace_end(code, token.start())
        elif token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth -= 1
        elif token[0] == "\n" and depth <= 0:
            return position
    return len(code)


def separate(passage: Passage) -> tuple[Passage, Passage]:
    """The IR of a log, and its other lines. Each has empty lines in place of the other's."""
    text = passage.text
    ir: list[str] = []
    rest: list[str] = []
    position = 0
    for item in items_of(without_comments(text)):
        if item.kind is SectionKind.OTHER:
            ir_before = text[position : item.start]
            other = text[item.start : item.end]
            ir += [ir_before, blanked(other)]
            rest += [blanked(ir_before), other]
            position = item.end
    ir.append(text[position:])
    return Passage("".join(ir), passage.line), Passage("".join(rest), passage.line)


def split_modules(passage: Passage) -> list[Passage]:
    """The modules that were printed one after another, or else the whole passage. Comments go with what follows."""
    indentations = _LATER_OP_START.findall(passage.text)
    if first := _OP_START.match(passage.text):
        indentations.insert(0, first[1])
    if not indentations or indentations.count(indentations[0]) < 2:
        # Only one op stands at the top level.
        return [passage]
    code = without_comments(passage.text)
    items = list(items_of(code))
    if any(item.kind is SectionKind.OTHER for item in items):
        return [passage]
    groups: list[_Unit] = []
    for unit in _units(code, items):
        if not groups or _stands_apart(unit, groups[-1]):
            groups.append(unit)
        else:
            groups[-1].absorb(unit)
    return passage.cut([group.start for group in groups[1:]])


def _line_end(code: str, position: int) -> int:
    """The position after the next line feed, or else the end of the text."""
    line_feed = code.find("\n", position)
    return len(code) if line_feed < 0 else line_feed + 1


def _is_complete(value: str) -> bool:
    """A quick guess that an alias's value ends on its first line."""
    if not value.strip():
        return False
    closers = value.count(">") - value.count("->")
    return value.count("<") == closers and value.count("(") == value.count(")")


def _units(code: str, items: list[Section]) -> Iterator[_Unit]:
    """Makes a unit of each op and its aliases. Those after the last op go with it."""
    ops = [index for index, item in enumerate(items) if item.is_op]
    first = 0
    for index, following in zip(ops, [*ops[1:], None], strict=False):
        op = items[index]
        if following is None:
            last = len(items) - 1
        else:
            defined = {item.name for item in items[first:index]}
            wanted = set(_ALIAS_USE.findall(code, op.start, op.end)) - defined
            last = index + _count_trailing(items[index + 1 : following], defined, wanted)
        start = items[first - 1].end if first else 0
        yield _Unit(
            start=start,
            defined={item.name for item in items[first : last + 1] if item.is_alias},
            used=set(_ALIAS_USE.findall(code, start, items[last].end)),
            functions={op.name},
            is_module=op.kind is SectionKind.MODULE,
        )
        first = last + 1


def _count_trailing(between: list[Section], defined: set[str], wanted: set[str]) -> int:
    """How many of the items between two ops belong to the first, which has `defined` and still lacks `wanted`."""
    seen = set(defined)
    count = 0
    for position, item in enumerate(between, 1):
        if item.kind is SectionKind.RESOURCES:
            return position
        if item.kind is SectionKind.ALIAS or item.name in seen:
            break
        seen.add(item.name)
        # An alias is printed after those that it is made of, so the op itself uses the last of its own.
        if item.name in wanted:
            count = position
    return count


def _stands_apart(unit: _Unit, before: _Unit) -> bool:
    """Whether the unit begins another module, as opposed to continuing the one before it."""
    if unit.defined & before.defined:
        return True
    shares_aliases = unit.used & before.defined or before.used & unit.defined
    if shares_aliases:
        return False
    return unit.is_module or before.is_module or bool(unit.functions & before.functions)
