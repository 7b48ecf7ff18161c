"""Answers the C++ pass plugin: a module in generic form comes in, and its diagnostics go out as JSON.

The module was printed to memory, so its lines mean nothing to the user. An op goes by its number in a pre-order walk.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..ir.scan import Site, scan
from ..model.errors import ParseError, UsageError, ValidationError
from ..model.report import InputProblem
from ..model.text import printable
from ..validation.engine import Engine
from .diagnostics import NOTE, Diagnostic, PassResult
from .graph_capture import ValidateGraphCapture
from .manager import run_passes

PROTOCOL = "1"
_LINE = re.compile(r'"[^"]*"|\b(on )?line (\d+)')
_Ops = Mapping[int, tuple[int, Site]]
"""By line."""


def answer(protocol: str, options: Sequence[str], module: bytes) -> str:
    """Each of `options` is `name=value`, with nothing quoted."""
    if protocol != PROTOCOL:
        raise UsageError(f"the plugin speaks protocol {protocol} and this validator {PROTOCOL}; build it again")
    text = module.decode(errors="replace")
    try:
        pass_ = ValidateGraphCapture.of_options(option.partition("=")[::2] for option in options)
        with Engine() as engine:
            outcome = run_passes("<module>", text, [pass_], engine)
    except ValidationError as error:
        outcome = PassResult.invalid(InputProblem(str(error)))
    ops = _ops(text) if outcome.diagnostics else {}
    reply = {"failed": outcome.failed, "diagnostics": [_diagnostic(found, ops) for found in outcome.diagnostics]}
    return json.dumps(reply if outcome.failed or outcome.text == text else {**reply, "module": outcome.text})


def _ops(text: str) -> _Ops:
    try:
        return {site.line: (number, site) for number, site in enumerate(scan(text).sites)}
    except ParseError:
        return {}


def _diagnostic(diagnostic: Diagnostic, ops: _Ops) -> dict[str, Any]:
    mentioned: dict[int, str] = {}

    def renumbered(found: re.Match[str]) -> str:
        if not found[2] or int(found[2]) not in ops:
            return found[0]
        number, site = ops[int(found[2])]
        mentioned[int(found[2])] = f"op {number} is this '{site.name}'"
        return f"{'at ' if found[1] else ''}op {number}"

    message, notes = _LINE.sub(renumbered, diagnostic.message), []
    for label, text in diagnostic.details:
        words = text if label == "TT-NN" else _LINE.sub(renumbered, text)
        notes.append(_at(diagnostic.line, words if label in ("", NOTE) else f"{label}: {words}", ops))
    notes += [_at(line, text, ops) for line, text in sorted(mentioned.items())]
    return {"severity": diagnostic.severity, **_at(diagnostic.line, message, ops), "notes": notes}


def _at(line: int | None, message: str, ops: _Ops) -> dict[str, Any]:
    where = {"op": ops[line][0], "name": ops[line][1].name} if line and line in ops else {}
    return {"message": printable(message), **where}
