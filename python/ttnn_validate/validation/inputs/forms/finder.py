"""Decides which form a text has, and hands each stretch of it to that form's reader."""

from __future__ import annotations

import re

from ....ir.spacing import without_comments
from .dumps import DUMP_HEADER, read_dump
from .logs import is_stage_log, read_stage_log
from .lone_ops import LABEL, read_labelled, read_snippet
from .outline import holds_module, items_of, separate, split_modules
from .parts import TTNN_OP, Found, Gap, Passage, blanked, joined, line_before

SEPARATOR = re.compile(r"^[ \t]*// -----[ \t]*$\n?", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*(?:```+[^`\n]*|~~~+[^\n]*)$\n?", re.MULTILINE)
_INLINE_CODE = re.compile(r"\A(\s*)`+([^`\n]+)`+\s*\Z")
_CODE = re.compile(r"^[ \t]*(?!//)\S", re.MULTILINE)
_TYPED_TTNN_OP = re.compile(rf"{TTNN_OP.pattern}[^\n]*->")
_OP_OR_ALIAS_START = re.compile(r'\s*(?:%\S.*=|"ttnn\.|[#!]\w+ =)')
_CONTAINER = re.compile(r'func\.func\b|(?<![\w."])(?:builtin\.)?module\s*(?:\{|@|attributes\b)|"builtin\.module"')


def is_embedded(text: str) -> bool:
    """Whether the IR stands among other things: in a log, a dump or Markdown."""
    # The tests for a substring only save the slower search.
    if ("```" in text or "~~~" in text) and _FENCE.search(text):
        return True
    if _INLINE_CODE.match(text) or is_stage_log(text) or DUMP_HEADER.search(text):
        return True
    has_label = "operation:" in text or "Operation IR:" in text
    return has_label and any(_begins_outside_mlir(text, label.start()) for label in LABEL.finditer(text))


def read_plain(passage: Passage, found: Found) -> None:
    """Reads text that is IR from its first line to its last."""
    for chunk in _chunks(passage):
        if not _CODE.search(chunk.text):
            continue
        if _is_snippet(chunk.text):
            read_snippet(chunk, found)
        else:
            found.modules += split_modules(chunk)


def read_embedded(passage: Passage, found: Found) -> None:
    """Reads text with other things around its IR. A TTNN op that no reader takes is a gap."""
    rest = Passage(_INLINE_CODE.sub(r"\1\2\n", passage.text), passage.line)
    if is_stage_log(rest.text):
        rest = read_stage_log(rest, found)
        if found.modules and DUMP_HEADER.search(rest.text):
            rest = read_dump(rest, Found())
            found.notes.append("the log's dumps of single passes were skipped for its final modules")
    if _FENCE.search(rest.text):
        rest = _read_fences(rest, found)
    if DUMP_HEADER.search(rest.text):
        rest = read_dump(rest, found)
    if holds_module(rest.text):
        ir, rest = separate(rest)
        read_plain(ir, found)
    elif not found.modules and not LABEL.search(rest.text):
        rest = _read_op_lines(rest, found)
    has_graph = not found.wrapped and any(TTNN_OP.search(module.text) for module in found.modules)
    rest = read_labelled(rest, found, skip_executed=has_graph)
    unread_op = _TYPED_TTNN_OP.search(without_comments(rest.text))
    if unread_op:
        cause = "this TTNN op stands outside every module that could be read; paste its whole function"
        found.gaps.append(Gap(rest.line_at(unread_op.start()), cause))


def _read_fences(passage: Passage, found: Found) -> Passage:
    """Reads the fences that hold IR. Returns all else: the prose, and fences of logs, commands and the like."""
    rest: list[Passage] = []
    aliases: list[Passage] = []
    has_ir = False
    for index, piece in enumerate(passage.split(_FENCE)):
        is_prose = index % 2 == 0
        if is_prose or is_embedded(piece.text):
            rest.append(piece)
        elif holds_module(piece.text) or TTNN_OP.search(piece.text):
            has_ir = True
            rest.append(_read_fence(joined([*aliases, piece]), found))
            aliases.clear()
        elif all(item.is_alias for item in items_of(without_comments(piece.text))):
            # They belong to the next fence that holds IR.
            aliases.append(piece)
    if has_ir:
        found.notes.append("the IR in its Markdown fences was checked, and the text around them was skipped")
    return joined(sorted([*rest, *aliases], key=lambda piece: piece.line))


def _read_fence(fence: Passage, found: Found) -> Passage:
    """Reads the IR in one fence. Returns its other lines, such as the command that printed it."""
    if not holds_module(fence.text):
        return _read_op_lines(fence, found)
    ir, rest = separate(fence)
    read_plain(ir, found)
    return Passage(rest.text.rstrip("\n"), rest.line)


def _read_op_lines(passage: Passage, found: Found) -> Passage:
    """Reads lone ops that have other lines before or after them, and returns those lines."""
    lines = passage.text.split("\n")
    code_lines = without_comments(passage.text).split("\n")
    starts = [index for index, line in enumerate(code_lines) if _OP_OR_ALIAS_START.match(line)]
    if not starts:
        return passage
    first = starts[0]
    if not TTNN_OP.search("\n".join(code_lines[first:])):
        return passage
    # The last op's types may have been wrapped onto later lines.
    lines_with_types = [index for index, line in enumerate(code_lines) if "tensor<" in line]
    end = max([starts[-1], *lines_with_types]) + 1

    snippet = "\n".join(lines[first:end])
    read_plain(Passage(snippet, passage.line + first), found)
    rest = "\n".join([*lines[:first], blanked(snippet), *lines[end:]])
    return Passage(rest.rstrip("\n"), passage.line)


def _chunks(passage: Passage) -> list[Passage]:
    """The parts of a file that is meant for --split-input-file."""
    if "// -----" not in passage.text:
        return [passage]
    return passage.split(SEPARATOR)


def _is_snippet(text: str) -> bool:
    """Whether it holds TTNN ops, and no function or module around them."""
    if holds_module(text):
        return False
    code = without_comments(text)
    return not _CONTAINER.search(code) and bool(TTNN_OP.search(code))


def _begins_outside_mlir(text: str, position: int) -> bool:
    """Whether this position is in neither a comment nor the string of an op's attribute or location."""
    before = line_before(text, position)
    in_string = before.count('"') % 2 == 1
    return "//" not in before and not in_string
