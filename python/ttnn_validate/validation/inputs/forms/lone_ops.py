"""Makes a function around ops that were pasted or logged without one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ....ir.op_text import read_op_text
from ....ir.parse_errors import undefined_alias
from ....ir.scan import Site, scan
from ....ir.spacing import without_comments
from ....ir.syntax import STRING
from ....model.errors import ParseError
from ....model.scheduler import STRUCTURAL_OPS
from ....model.types import DEVICE_TYPE_TEXT, Buffer
from ....model.wording import counted
from .outline import items_of
from .parts import TTNN_OP, Found, Gap, Passage, blanked, joined

EXECUTED = "Executing operation:"
LABEL = re.compile(rf"{EXECUTED}|Operation IR:|see current operation:")
SOFT_BREAK = "\t\t"
"""Stands for a line break in a made-up function, where a real one would move the ops from their lines."""

_ALIAS_USE = re.compile(rf"{STRING}|(?P<alias>[#!](?!loc\d*\b)[A-Za-z_][\w$-]*)(?![\w$.<-])")
_ALWAYS_DEFINED = frozenset(f"#{buffer}" for buffer in Buffer)
# MLIR prints this for an operand of an op that is in no function.
_UNKNOWN_VALUE = re.compile(r"<<UNKNOWN SSA VALUE>>")
_RESULT_TYPES = re.compile(r"\)\s*->\s*\S")
_ASSUMED = "on an otherwise empty device, which is an N150 unless --board names another"


@dataclass(frozen=True, slots=True)
class _LoneOp:
    """One op that stands in no function. One that could not be read has only its name and its place."""

    name: str
    line: int
    end: int
    """Its end in the text that it was read from."""
    operands: list[tuple[str, str]] = field(default_factory=list)
    """The name and the type of each."""
    results: list[tuple[str, str]] = field(default_factory=list)
    text: str = ""
    """The op in generic form, with a name for each result."""
    signature: str = ""
    """What decides how it runs: its text without the names of values, and without its location."""


def read_snippet(passage: Passage, found: Found) -> None:
    """Reads some ops out of a function's body, with aliases or without. They run in order, as one function."""
    code = without_comments(passage.text)
    aliases, defined = _alias_lines(code)
    body = _without_lines(code, aliases)
    ops: list[_LoneOp] = []
    position = 0
    for site in scan(body).sites:
        line = passage.line + site.line - 1
        _require_empty(Passage(body, passage.line), position, site.start)
        if site.name == "func.return":
            position = read_op_text(body, site).end
            continue
        op = _read_op(body, site, line)
        if cause := _obstacle(op, defined):
            raise ParseError(cause, line)
        ops.append(op)
        position = op.end
    _require_empty(Passage(body, passage.line), position, len(body))
    if not ops:
        raise ParseError("cannot read this as an op with its types", passage.line)
    found.modules.append(_module(Passage(aliases, passage.line), [_function("main", ops)]))
    found.notes.append(f"{counted(len(ops), 'op')} had no function, so one was made up and run {_ASSUMED}")
    found.wrapped = True


def read_labelled(passage: Passage, found: Found, skip_executed: bool) -> Passage:
    """Reads the ops that a log names one by one. Each different one runs alone. Returns the passage without them.

    `skip_executed` leaves out those that a runtime logged as it ran them, for a log that also has their graph.
    """
    labels = list(LABEL.finditer(passage.text))
    if not labels:
        return passage
    aliases, defined = _alias_lines(passage.text)
    before, *entries = passage.cut([label.end() for label in labels])
    rest = [before.text]
    distinct: dict[str, _LoneOp] = {}
    repeated = 0
    skipped = 0
    for label, entry in zip(labels, entries, strict=True):
        _, newline, later_lines = entry.text.partition("\n")
        rest.append(newline + later_lines)
        if skip_executed and label[0] == EXECUTED:
            skipped += 1
            continue
        op = _labelled_op(entry, defined, found)
        if op is None:
            continue
        if op.signature in distinct:
            repeated += 1
        else:
            distinct[op.signature] = op

    if skipped:
        found.notes.append(f"the log's modules were checked, and not its {counted(skipped, 'line')} of '{EXECUTED}'")
    if distinct:
        functions = [_function(f"line{op.line}", [op]) for op in distinct.values()]
        found.modules.append(_module(Passage(aliases, passage.line), functions))
        found.notes.append(
            f"{counted(len(distinct), 'logged op')} ran alone, {_ASSUMED}; "
            "what only a whole graph shows was not checked"
        )
        found.wrapped = True
    if repeated:
        found.notes.append(f"{counted(repeated, 'logged op')} only repeated an earlier one, and did not run again")
    return Passage("".join(rest), passage.line)


def _labelled_op(entry: Passage, defined: set[str], found: Found) -> _LoneOp | None:
    """The op after a label, if it is one that can run alone."""
    first_line, _, _ = entry.text.partition("\n")
    if not TTNN_OP.search(first_line):
        found.notes.append("logged calls, and other ops that are not TTNN's, were skipped")
        return None
    # A terminal or an editor may have wrapped the line, so the op is read to its end, wherever that is.
    with_names = _UNKNOWN_VALUE.sub(lambda use: f"%unknown{use.start()}", entry.text)
    code = without_comments(with_names) + "\n"
    sites = scan(code).sites
    if sites and sites[0].name in STRUCTURAL_OPS:
        found.notes.append("logged trace commands were skipped")
        return None
    op = _read_op(code, sites[0], entry.line) if sites else None
    if cause := _obstacle(op, defined):
        found.gaps.append(Gap(entry.line, cause))
        return None
    return op


def _read_op(code: str, site: Site, line: int) -> _LoneOp:
    """Reads the op at a site. One that is cut off, or not in generic form, gets no text."""
    parts = read_op_text(code, site)
    operands = [_plain_name(name) for name in _texts_at(code, parts.operands)]
    operand_types = _texts_at(code, parts.operand_types)
    result_types = _texts_at(code, parts.result_types)
    results = [_plain_name(name) for name in parts.result_names]
    if not results:
        results = [f"%line{line}_{index}" for index in range(len(result_types))]
    after_operands = code[parts.properties[0] : parts.end]

    is_generic = site.custom_end is None
    is_whole = parts.end < len(code) and _RESULT_TYPES.search(after_operands)
    has_all_types = len(operands) == len(operand_types) and len(results) == len(result_types)
    if not (is_generic and is_whole and has_all_types):
        return _LoneOp(name=site.name, line=line, end=parts.end)

    assignment = f"{', '.join(results)} = " if results else ""
    attributes = code[parts.properties[0] : parts.attributes[1]]
    same_operands = [operands.index(name) for name in operands]
    return _LoneOp(
        name=site.name,
        line=line,
        end=parts.end,
        operands=list(zip(operands, operand_types, strict=True)),
        results=list(zip(results, result_types, strict=True)),
        text=f'{assignment}"{site.name}"({", ".join(operands)}){after_operands}'.replace("\t", " "),
        signature=f"{site.name} {same_operands} {attributes} {operand_types} {result_types}",
    )


def _texts_at(code: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    return [_on_one_line(code[start:end]) for start, end in spans]


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def _plain_name(name: str) -> str:
    """A value's name in a form that an argument can have, which `%4#1` is not."""
    first, _, index = "".join(name.split()).partition("#")
    return f"%part{index}_of_{first[1:]}" if index else first


def _obstacle(op: _LoneOp | None, defined: set[str]) -> str | None:
    """Why the op cannot be checked without its module."""
    if op is None or not op.text:
        return 'this op is cut off or lacks its types; paste all of it, as in "ttnn.abs"(%0) : (TYPE) -> TYPE'
    for use in _ALIAS_USE.finditer(op.signature):
        alias = use["alias"]
        if alias and alias not in defined and alias not in _ALWAYS_DEFINED:
            return undefined_alias(alias)
    if "cluster_axis" in op.signature:
        return f"'{op.name}' works across a mesh, whose shape only its module gives; paste the whole module"
    return None


def _function(name: str, ops: list[_LoneOp]) -> Passage:
    """Makes a function that takes the values that the ops do not define, and returns those that they do not use."""
    given: dict[str, str] = {}
    made: dict[str, str] = {}
    for op in ops:
        for value, type in op.operands:
            if value not in made:
                given.setdefault(value, type)
        made.update(op.results)
    used = {value for op in ops for value, _ in op.operands}
    returned = {value: type for value, type in made.items() if value not in used and type != DEVICE_TYPE_TEXT}
    arguments = ", ".join(f"{value}: {type}" for value, type in given.items() if type != DEVICE_TYPE_TEXT)
    types = ", ".join(returned.values())
    head = [f"func.func @{name}({arguments}) -> ({types}) {{"]
    devices = [value for value, type in given.items() if type == DEVICE_TYPE_TEXT]
    head += [f'{value} = "ttnn.get_device"() : () -> {DEVICE_TYPE_TEXT}' for value in devices]
    body = joined([Passage(f"{op.text} ", op.line) for op in ops])
    ending = f"return {', '.join(returned)} : {types}" if returned else "return"
    statements = f"{SOFT_BREAK}  ".join([*head, body.text.rstrip(), ending])
    return Passage(f"{statements}{SOFT_BREAK}}}", body.line)


def _module(aliases: Passage, functions: list[Passage]) -> Passage:
    """Makes a module. MLIR wants aliases before their uses, so they all go on the line of the first function."""
    code = without_comments(aliases.text)
    definitions = [_on_one_line(code[item.start : item.end]) + SOFT_BREAK for item in items_of(code)]
    body = joined(functions)
    return Passage("".join([*dict.fromkeys(definitions), body.text, "\n"]), body.line)


def _alias_lines(code: str) -> tuple[str, set[str]]:
    """The text with only its alias definitions left, and their names."""
    pieces = []
    names = set()
    position = 0
    for item in items_of(code):
        if item.is_alias:
            pieces += [blanked(code[position : item.start]), code[item.start : item.end]]
            names.add(item.name)
            position = item.end
    return "".join([*pieces, blanked(code[position:])]), names


def _without_lines(code: str, taken: str) -> str:
    """The code, with an empty line wherever `taken` has a line that is not empty."""
    lines = []
    for line, taken_line in zip(code.split("\n"), taken.split("\n"), strict=True):
        lines.append("\n" if taken_line.strip() else f"{line}\n")
    return "".join(lines)


def _require_empty(passage: Passage, start: int, end: int) -> None:
    """Raises `ParseError` if anything stands between two ops, since it would go unchecked."""
    between = passage.text[start:end]
    if between.strip():
        line = passage.line_at(end - len(between.lstrip()))
        raise ParseError("this is neither an op with its types nor an alias; paste whole ops or functions", line)
