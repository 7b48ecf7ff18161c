"""`--verify-diagnostics`. MLIR's own cannot match an op that has a named location; this matches by line."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..model.errors import InputError
from .diagnostics import ERROR, NOTE, REMARK, Diagnostic

_DESIGNATOR = re.compile(r"//.*?\bexpected-(?=(?:error|warning|remark|note)\b)")
_EXPECTATION = re.compile(r"(\w+)(-re)? *(?:@([+-]\d{1,9}|above|below|unknown))? *\{\{(.*)\}\}\s*")
_MODULE = re.compile(r'^[ \t]*(?:"?builtin\.)?module\b', re.MULTILINE)
_CODE = re.compile(r"^[ \t]*(?!//|[#!])\S", re.MULTILINE)
_NOTE_LABELS = (NOTE, "help")


@dataclass(frozen=True, slots=True)
class _Expectation:
    """One comment such as `// expected-error @below {{text}}`."""

    severity: str
    text: str
    pattern: re.Pattern[str]
    written_at: int
    line: int | None
    """None for `@unknown`, which stands for the module as a whole."""


def unmet_expectations(text: str, diagnostics: Sequence[Diagnostic], only_expected: bool) -> list[Diagnostic]:
    """An error for each expectation that nothing met, and each error or warning that nothing expected."""
    try:
        expectations = list(_expectations(text))
    except InputError as error:
        return [Diagnostic(ERROR, str(error), error.line)]
    by_line: dict[int | None, list[_Expectation]] = {}
    for expectation in expectations:
        by_line.setdefault(expectation.line, []).append(expectation)
    module_line = _module_line(text)
    met: set[_Expectation] = set()
    complaints = []
    for diagnostic in diagnostics:
        nearby = list(by_line.get(diagnostic.line, []))
        if not diagnostic.line:
            nearby += by_line.get(module_line, [])
        matching = [expectation for expectation in nearby if _matches(expectation, diagnostic)]
        met.update(matching)
        expected = any(expectation.severity == diagnostic.severity for expectation in matching)
        if not (expected or only_expected or diagnostic.severity == REMARK):
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            complaints.append(Diagnostic(ERROR, message, diagnostic.line or module_line, details=diagnostic.details))
    for expectation in expectations:
        if expectation not in met:
            message = f'expected {expectation.severity} "{expectation.text}" was not produced'
            complaints.append(Diagnostic(ERROR, message, expectation.written_at))
    return complaints


def _matches(expectation: _Expectation, diagnostic: Diagnostic) -> bool:
    if expectation.severity == NOTE:
        texts = [text for label, text in diagnostic.details if label in _NOTE_LABELS]
    elif expectation.severity == diagnostic.severity:
        texts = [diagnostic.message, *(text for label, text in diagnostic.details if label not in _NOTE_LABELS)]
    else:
        return False
    return any(map(expectation.pattern.search, texts))


def _expectations(text: str) -> Iterator[_Expectation]:
    lines = text.split("\n")
    marked = {}
    for number, line in enumerate(lines, 1):
        if "expected-" in line and (designator := _DESIGNATOR.search(line)):
            marked[number] = designator
    # With a line before the first and one after the last, so that every comment has one above and one below.
    unmarked = [number for number in range(len(lines) + 2) if number not in marked]
    for number, designator in marked.items():
        found = _EXPECTATION.fullmatch(designator.string, designator.end())
        if not found:
            raise InputError("malformed expectation; write it as expected-error @below {{text}}", number)
        severity, is_regex, where, wanted = found.groups()
        yield _Expectation(
            severity=severity,
            text=wanted,
            pattern=_pattern(wanted, bool(is_regex), number),
            written_at=number,
            line=_line_meant(where, number, unmarked),
        )


def _line_meant(where: str | None, written_at: int, unmarked: Sequence[int]) -> int | None:
    """`where` is what follows the `@`. "Above" and "below" pass over other expectations."""
    if where is None:
        return written_at
    if where == "unknown":
        return None
    if where == "above":
        return unmarked[bisect(unmarked, written_at) - 1]
    if where == "below":
        return unmarked[bisect(unmarked, written_at)]
    return written_at + int(where)


def _pattern(text: str, is_regex: bool, line: int) -> re.Pattern[str]:
    """With `-re`, what stands in further double braces is a regular expression."""
    if not is_regex:
        return re.compile(re.escape(text))
    pattern = ""
    # Plain text and regular expressions take turns.
    for position, part in enumerate(re.split(r"\{\{(.*?)\}\}(?!\})", text)):
        pattern += f"(?:{part})" if position % 2 else re.escape(part)
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"invalid regular expression: {error.msg}", line) from None


def _module_line(text: str) -> int:
    found = _MODULE.search(text) or _CODE.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
