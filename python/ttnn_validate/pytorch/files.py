"""The files that the options of a model's check ask for."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..ir.printer import print_program
from ..model.errors import UsageError
from ..model.report import Report
from ..reports.outputs import STANDARD_OUTPUT, Outputs
from ..validation.options import PathLike, input_files
from .lower_graph import Lowered
from .options import ModelOptions

_FILE_OPTIONS = ("mlir", "accuracy_script", "html", "json", "junit", "sarif")


class ModelFiles:
    """Raises `UsageError` at once for a file that could not be written later."""

    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._outputs = Outputs(input_files(options))
        self._outputs.claim(*named_files(options))

    def write_program(self, lowered: Lowered) -> None:
        options = self._options
        if options.accuracy_script is not None:
            from .script import accuracy_script

            data = _data_beside(Path(options.accuracy_script))
            source, arrays = accuracy_script(lowered, options, data)
            self._outputs.write(data, arrays)
            self._outputs.write(options.accuracy_script, source)
        if options.mlir is not None:
            self._outputs.write(options.mlir, print_program(lowered.program))

    def write_report(self, report: Report) -> None:
        options = self._options
        if options.json is not None:
            from ..reports.json_report import json_report

            self._outputs.write(options.json, json_report([report], ()))
        if options.junit is not None:
            from ..reports.junit import junit_report

            self._outputs.write(options.junit, junit_report([report], ()))
        if options.sarif is not None:
            from ..reports.sarif import sarif_report

            self._outputs.write(options.sarif, sarif_report([report]))
        if options.html is not None:
            from ..reports.html.page import html_report

            self._outputs.write(options.html, html_report([report]))


def named_files(options: ModelOptions) -> list[PathLike | None]:
    script = options.accuracy_script
    data = None if script is None else _data_beside(Path(script))
    return [*(getattr(options, name) for name in _FILE_OPTIONS), data]


def _data_beside(script: Path) -> Path:
    return script.with_suffix(".safetensors")


def refuse_files(options: ModelOptions, reason: str) -> None:
    for name in _FILE_OPTIONS:
        if getattr(options, name) is not None:
            raise UsageError(f"the option '{name}' cannot be set: {reason}")


def for_graph(options: ModelOptions, number: int) -> ModelOptions:
    """With files of its own for each graph after the first."""
    if number == 1:
        return options
    given = {name: getattr(options, name) for name in _FILE_OPTIONS}
    paths = {name: Path(path) for name, path in given.items() if path not in (None, STANDARD_OUTPUT, os.devnull)}
    numbered: dict[str, Any] = {name: path.with_stem(f"{path.stem}_{number}") for name, path in paths.items()}
    return replace(options, **numbered)
