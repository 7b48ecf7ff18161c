"""Finds where in the user's code a call was made."""

from __future__ import annotations

import os
import sys
import traceback
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter
from types import CodeType, FrameType, TracebackType

import ttnn

from ...model.location import SourceLine
from ..journal import Site

_FRAMES_KEPT = 4
_RUNNERS = (f"{os.sep}_pytest{os.sep}", f"{os.sep}pluggy{os.sep}", "<frozen ", "<string>", f"{os.sep}runpy.py")
_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_NOT_THE_USERS = tuple(os.path.join(folder, "") for folder in (_PACKAGE, os.path.dirname(ttnn.__file__)))


class _LineTable:
    """`f_lineno` reads a function from its start, which is slow for a generated one of thousands of lines."""

    def __init__(self, code: CodeType) -> None:
        # Keeping it keeps its `id` from being used again.
        self._code = code
        self._ranges = [(start, line or 0) for start, _, line in code.co_lines()]

    def line_at(self, offset: int) -> int:
        position = bisect_right(self._ranges, offset, key=itemgetter(0)) - 1
        return self._ranges[position][1]


class Sites:
    """Of one script, or one file of tests."""

    def __init__(self, script: str) -> None:
        self._script = os.path.abspath(script)
        self._start = os.getcwd()
        self._names: dict[str, str | None] = {}
        self._line_tables: dict[int, _LineTable] = {}

    def here(self) -> Site:
        return self._site(self._users_frames(sys._getframe()))

    def of(self, trace: TracebackType | None) -> Site:
        return self._site(reversed(list(traceback.walk_tb(trace))))

    def _users_frames(self, frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
        while frame:
            code = frame.f_code
            if self._shown_as(code.co_filename):
                if id(code) not in self._line_tables:
                    self._line_tables[id(code)] = _LineTable(code)
                yield frame, self._line_tables[id(code)].line_at(frame.f_lasti)
            frame = frame.f_back

    def _site(self, innermost_first: Iterable[tuple[FrameType, int]]) -> Site:
        frames: list[SourceLine] = []
        function = ""
        line_in_script = 0
        for frame, line in innermost_first:
            file = frame.f_code.co_filename
            name = self._shown_as(file)
            if name is None:
                continue
            function = function or frame.f_code.co_name
            if len(frames) < _FRAMES_KEPT:
                frames.append(SourceLine(name, line))
            if not line_in_script and os.path.join(self._start, file) == self._script:
                line_in_script = line
            if line_in_script and len(frames) == _FRAMES_KEPT:
                break
        return Site(line_in_script, function, tuple(frames))

    def _shown_as(self, file: str) -> str | None:
        """None for a file that is not the user's."""
        if file not in self._names:
            is_users = not file.startswith(_NOT_THE_USERS) and not any(runner in file for runner in _RUNNERS)
            name = file.removeprefix(os.path.join(self._start, ""))
            self._names[file] = name.encode(errors="backslashreplace").decode() if is_users else None
        return self._names[file]
