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
    whole, met, complaints = _module_line(text), set[_Expectation](), []
    for diagnostic in diagnostics:
        nearby = by_line.get(diagnostic.line, []) + ([] if diagnostic.line else by_line.get(whole, []))
        matching = [expectation for expectation in nearby if _matches(expectation, diagnostic)]
        met.update(matching)
        expected = any(expectation.severity == diagnostic.severity for expectation in matching)
        if not (expected or only_expected or diagnostic.severity == REMARK):
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            complaints.append(Diagnostic(ERROR, message, diagnostic.line or whole, details=diagnostic.details))
    return complaints + [
        Diagnostic(ERROR, f'expected {missed.severity} "{missed.text}" was not produced', missed.written_at)
        for missed in expectations
        if missed not in met
    ]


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
    marked = {
        n: found for n, line in enumerate(lines, 1) if "expected-" in line and (found := _DESIGNATOR.search(line))
    }
    plain = [0, *(number for number in range(1, len(lines) + 1) if number not in marked), len(lines) + 1]
    for number, designator in marked.items():
        found = _EXPECTATION.fullmatch(designator.string, designator.end())
        if not found:
            raise InputError("malformed expectation; write it as expected-error @below {{text}}", number)
        severity, is_regex, where, wanted = found.groups()
        after = bisect(plain, number)
        named = {None: number, "above": plain[after - 1], "below": plain[after], "unknown": None}
        line = named[where] if where in named else number + int(where)
        yield _Expectation(severity, wanted, _pattern(wanted, bool(is_regex), number), number, line)


def _pattern(text: str, is_regex: bool, line: int) -> re.Pattern[str]:
    """With `-re`, what stands in further double braces is a regular expression."""
    parts = re.split(r"\{\{(.*?)\}\}(?!\})", text) if is_regex else [text]
    try:
        return re.compile("".join(f"(?:{part})" if index % 2 else re.escape(part) for index, part in enumerate(parts)))
    except re.error as error:
        raise InputError(f"invalid regular expression: {error.msg}", line) from None


def _module_line(text: str) -> int:
    found = _MODULE.search(text) or _CODE.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
