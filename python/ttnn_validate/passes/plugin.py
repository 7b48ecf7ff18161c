"""Answers the C++ pass plugin: a module in generic form comes in, and its diagnostics go out as JSON.

The module was printed to memory, so its lines mean nothing to the user. An op goes by its number in a pre-order walk.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..ir.scan import scan
from ..model.errors import ParseError, UsageError, ValidationError
from ..model.prose import Line, lines_in, with_lines_named
from ..model.report import InputProblem
from ..model.text import printable
from ..validation.engine import Engine
from .diagnostics import NOTE, Diagnostic, PassResult
from .graph_capture import ValidateGraphCapture
from .manager import run_passes

PROTOCOL = "1"


@dataclass(frozen=True, slots=True)
class _NumberedOp:
    """An op as the plugin knows it."""

    number: int
    name: str


_OpsByLine = Mapping[int, _NumberedOp]


def answer(protocol: str, options: Sequence[str], module: bytes) -> str:
    """The reply to one request of the plugin. Each of `options` is `name=value`, with nothing quoted."""
    if protocol != PROTOCOL:
        raise UsageError(f"the plugin speaks protocol {protocol} and this validator {PROTOCOL}; build it again")
    text = module.decode(errors="replace")
    outcome = _run(text, options)
    ops = _ops_by_line(text) if outcome.diagnostics else {}
    reply: dict[str, Any] = {
        "failed": outcome.failed,
        "diagnostics": [_diagnostic(diagnostic, ops) for diagnostic in outcome.diagnostics],
    }
    if not outcome.failed and outcome.text != text:
        reply["module"] = outcome.text
    return json.dumps(reply)


def _run(text: str, options: Sequence[str]) -> PassResult:
    settings = []
    for option in options:
        name, _, value = option.partition("=")
        settings.append((name, value))
    try:
        pass_ = ValidateGraphCapture.of_options(settings)
        with Engine() as engine:
            return run_passes("<module>", text, passes=[pass_], engine=engine)
    except ValidationError as error:
        return PassResult.invalid(InputProblem(str(error)))


def _ops_by_line(text: str) -> _OpsByLine:
    try:
        sites = scan(text).sites
    except ParseError:
        return {}
    return {site.line: _NumberedOp(number, site.name) for number, site in enumerate(sites)}


def _diagnostic(diagnostic: Diagnostic, ops: _OpsByLine) -> dict[str, Any]:
    by_number = partial(with_lines_named, name=partial(_op_on, ops=ops))
    notes = []
    for label, text in diagnostic.details:
        prefix = "" if label in ("", NOTE) else f"{label}: "
        notes.append(_at(diagnostic.line, prefix + by_number(text), ops))
    # A number alone would not lead the user to an op, so each gets a note at its location.
    for line in sorted(_mentioned_lines(diagnostic) & ops.keys()):
        notes.append(_at(line, f"op {ops[line].number} is this '{ops[line].name}'", ops))
    located = _at(diagnostic.line, by_number(diagnostic.message), ops)
    return {"severity": diagnostic.severity, **located, "notes": notes}


def _op_on(line: Line, ops: _OpsByLine) -> str:
    """The words that stand for a mention of a line."""
    if line.number not in ops:
        return str(line)
    words = f"op {ops[line.number].number}"
    return f"at {words}" if line.preposition else words


def _mentioned_lines(diagnostic: Diagnostic) -> set[int]:
    lines = lines_in(diagnostic.message)
    for _, text in diagnostic.details:
        lines += lines_in(text)
    return {line.number for line in lines}


def _at(line: int | None, message: str, ops: _OpsByLine) -> dict[str, Any]:
    """A message, at the op on this line if there is one."""
    located: dict[str, Any] = {"message": printable(message)}
    if line is not None and line in ops:
        located["op"] = ops[line].number
        located["name"] = ops[line].name
    return located
