"""tt-mlir's own `ttmlir-opt`, where PATH has one, for everything that is not validation."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from ..ir.syntax import quote
from ..model.errors import UsageError
from ..model.report import Verdict
from .diagnostics import ERROR, Diagnostic, PassResult

_NAME = "ttmlir-opt"
# A script of that name may call us in turn. It then finds itself listed here, and is passed over.
_CALLERS = "TTNN_VALIDATE_CALLED_BY"
_STANDARD_INPUT = "<stdin>"
_WITH_LOCATIONS = "--mlir-print-debuginfo"
_PRINTING = re.compile(
    r"--?(?:mlir-print-(?:debuginfo|op-generic|local-scope|value-users|unique-ssa-ids|skip-regions|elementsattrs)"
    r"|mlir-(?:elide|pretty|use-nameloc)|emit-bytecode|elide-resource)"
)
_PARSING = re.compile(r"--?(?:allow-unregistered-dialect|load-dialect-plugin)")
_DIAGNOSTIC = re.compile(rf"^{_STANDARD_INPUT}:(\d+):(\d+): (error|warning|remark): (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Compiler:
    """The program `ttmlir-opt`."""

    path: str

    @staticmethod
    def find() -> Compiler | None:
        callers = os.environ.get(_CALLERS, "").split(os.pathsep)
        for folder in os.get_exec_path():
            path = shutil.which(_NAME, path=folder or os.curdir)
            if path and os.path.realpath(path) not in callers and not _is_our_launcher(path):
                return Compiler(path)
        return None

    def take_over(self, arguments: Sequence[str]) -> NoReturn:
        """With no validation asked for, the command is the compiler's alone."""
        try:
            os.execve(self.path, [self.path, *arguments], self._environment())
        except OSError as error:
            raise UsageError(f"cannot run {self.path}: {error.strerror}") from None

    def compile(self, name: str, text: str, arguments: Sequence[str], collect: bool) -> PassResult:
        """The result in full, with locations. The compiler's diagnostics are collected, or else shown as they are."""
        flags = [flag for flag in arguments if not _PRINTING.match(flag)]
        done = self._run([*flags, _WITH_LOCATIONS], text)
        log = done.stderr.decode(errors="replace")
        diagnostics = []
        if collect:
            for line, _, severity, message in _DIAGNOSTIC.findall(log):
                diagnostics.append(Diagnostic(severity, message, int(line)))
        if not diagnostics:
            sys.stderr.write(log.replace(f"{_STANDARD_INPUT}:", f"{name}:"))
        if done.returncode and not any(diagnostic.severity == ERROR for diagnostic in diagnostics):
            diagnostics.append(Diagnostic(ERROR, f"{self._failure(done)}, so nothing was validated"))
        result = done.stdout.decode(errors="replace").replace(f'"{_STANDARD_INPUT}":', f"{quote(name)}:")
        return PassResult(Verdict.FAIL if done.returncode else Verdict.PASS, tuple(diagnostics), result)

    def print(self, text: str, arguments: Sequence[str]) -> bytes:
        """The module as the user's flags ask, which by default is without locations."""
        flags = [flag for flag in arguments if _PRINTING.match(flag) or _PARSING.match(flag)]
        done = self._run(flags, text)
        sys.stderr.write(done.stderr.decode(errors="replace"))
        if done.returncode:
            raise UsageError(f"{self._failure(done)} as it printed the validated module")
        return done.stdout

    def _run(self, arguments: Sequence[str], text: str) -> subprocess.CompletedProcess[bytes]:
        command = [self.path, *arguments]
        data = text.encode()
        try:
            return subprocess.run(command, input=data, capture_output=True, env=self._environment(), check=False)
        except OSError as error:
            raise UsageError(f"cannot run {self.path}: {error.strerror}") from None

    def _failure(self, done: subprocess.CompletedProcess[bytes]) -> str:
        if done.returncode < 0:
            return f"{self.path} was killed by signal {-done.returncode}"
        return f"{self.path} exited with {done.returncode}"

    def _environment(self) -> dict[str, str]:
        callers = filter(None, (os.environ.get(_CALLERS), os.path.realpath(self.path)))
        return {**os.environ, _CALLERS: os.pathsep.join(callers)}


def _is_our_launcher(path: str) -> bool:
    """Whether it is `tools/ttmlir-opt`, of this checkout or any other."""
    return Path(path).resolve().with_name("make-venv").exists()
