"""The exit status of a command."""

from __future__ import annotations

from types import MappingProxyType

from ..model.report import Verdict

EXIT_STATUS = MappingProxyType({Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INVALID: 2, Verdict.INCOMPLETE: 3})
