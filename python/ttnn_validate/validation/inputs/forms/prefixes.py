"""Removes what a log, a test runner or a quotation puts at the start of every line."""

import re

_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_TIME}"
_LEVEL = r"(?:TRACE|DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL)"
# None of these can begin a line of MLIR.
_PREFIXES = (
    rf"[^\t\n\"]+\t[^\t\n\"]+\t\ufeff?{_STAMP}",  # gh run view --log
    rf"{_STAMP} (?:std(?:out|err) [FP]|\d\d[OE]\+?)",  # Kubernetes, GitLab
    rf"\ufeff?{_STAMP}(?:[ |-]+\[?{_LEVEL}\]?(?: *[|:-](?= ))?)?",  # GitHub Actions, Python's logging
    rf"\[{_STAMP}\]",  # Jenkins
    rf"[A-Z][a-z]{{2}} [ \d]\d {_TIME}(?: \S+ \S+:)?",  # journalctl, ts
    r"\[ *\d+\.\d+\](?= )(?! *[,\]>:])",  # seconds since the start
    r"#\d+ \d+\.\d+",  # docker build
    r"[\w.-]+ +\|",  # docker compose
    r"\[rank\d+\]:",  # torchrun
    r"\[\d+,\d+\]<std(?:out|err)>:",  # mpirun
)
_ANY_PREFIX = "|".join(_PREFIXES)
# One tool may log what another has logged, so a line can have several.
_PREFIX = re.compile(rf"(?:(?:{_ANY_PREFIX}) ?){{1,3}}")
# A search for a line feed is much quicker than one for the start of a line.
_LATER_PREFIX = re.compile(rf"\n{_PREFIX.pattern}")
# These can begin a line of MLIR, so they count only if every line has them:
# a quotation, and the error lines of pytest.
_MARKS = (r">(?: |$)", r"E(?: {1,3}|$)")


def without_prefixes(text: str) -> str:
    """The text with the same lines, each without its prefix."""
    for mark in _MARKS:
        unmarked_line = re.search(rf"^(?!{mark})[^\n]*\S", text, re.MULTILINE)
        if unmarked_line is None:
            text = re.sub(rf"^{mark}", "", text, flags=re.MULTILINE)
    first = _PREFIX.match(text)
    return _LATER_PREFIX.sub("\n", text[first.end() :] if first else text)
