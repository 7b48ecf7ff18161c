"""The rows of a report that stand for steps. A step's number is its position in execution order."""

from __future__ import annotations

from dataclasses import dataclass

from .location import Place, SourceLine


@dataclass(frozen=True, slots=True)
class StepRow:
    """What ran at one step. The rows of every analysis refer to it by `step`."""

    step: int
    place: Place
    function: str
    source: SourceLine | None
    ir: str


@dataclass(frozen=True, slots=True)
class StepValues:
    """One row of a `StepTable`."""

    step: int
    values: tuple[int | float | str | None, ...]
    """One for each column. A float must be finite, so that it is valid JSON."""


@dataclass(frozen=True, slots=True)
class StepTable:
    """The result of an analysis that has no view of its own.

    The JSON has it under its name, the terminal prints its summary, and the page adds its columns to the table of ops.
    """

    name: str
    summary: str
    columns: tuple[str, ...]
    rows: tuple[StepValues, ...]
