"""How two compiles differ, as tables and sentences for the terminal and the page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..model.accuracy import VALUES_IN_WORDS
from ..model.comparison import Comparison, Difference, Errors, Growth, Loss
from ..model.location import Place
from ..model.report import Report
from ..model.wording import counted, listed, size
from .writer import BOLD, Writer, labelled

_ROWS_ON_A_TERMINAL = 12


@dataclass(frozen=True, slots=True)
class Table:
    """One part of a comparison."""

    heading: Sequence[str]
    rows: Sequence[Sequence[str | int]]


def print_comparisons(writer: Writer, reports: Sequence[Report], only_in_old: Sequence[Report]) -> None:
    for report in reports:
        if report.comparison:
            _print_comparison(writer, report, report.comparison)
        else:
            writer.message(report.file, "note", "the old compile does not have this graph")
    for report in only_in_old:
        writer.message(report.file, "note", "only the old compile has this graph")


def _print_comparison(writer: Writer, report: Report, comparison: Comparison) -> None:
    writer.line()
    writer.line((f"{report.file}: ", BOLD), summary(report, comparison))
    for table in tables(report, comparison):
        writer.line()
        writer.table(table.heading, table.rows[:_ROWS_ON_A_TERMINAL])
        if unlisted := table.rows[_ROWS_ON_A_TERMINAL:]:
            writer.line(f"  ... and {len(unlisted):,} more, which --json and --html list")
    if comparison.growth:
        writer.line()
    for line in growth_lines(comparison.growth):
        writer.line("  ", line)
    for note in comparison.notes:
        writer.line("  ", labelled("note"), note)


def summary(report: Report, comparison: Comparison) -> str:
    words = f"compared with {comparison.old_file}: {comparison.old_verdict} before, {report.verdict} now"
    if not comparison.matched_ops:
        return words
    words += f"; both have {counted(comparison.matched_ops, 'op')}"
    if not (comparison.op_counts or comparison.layouts or comparison.configs):
        words += ", and no op, layout or config differs"
    return words


def tables(report: Report, comparison: Comparison) -> list[Table]:
    values = VALUES_IN_WORDS[report.accuracy.values] if report.accuracy else ""
    counts = [(count.op, count.old, count.new) for count in comparison.op_counts]
    peaks = [(peak.buffer.name, size(peak.old), size(peak.new), _at(peak.place)) for peak in comparison.peaks]
    outputs = [(each.name, f"{each.errors.old:.2g}", f"{each.errors.new:.2g}") for each in comparison.outputs]
    every = (
        Table(("ops", "old", "new"), counts),
        Table(("layout of", "ops", "first", "old -> new"), [_row(each) for each in comparison.layouts]),
        Table(("config of", "ops", "first", "old -> new"), [_row(each) for each in comparison.configs]),
        Table(("peak", "old", "new", "now at"), peaks),
        Table((f"rel. RMS ({values})", "old", "new"), outputs),
    )
    return [table for table in every if table.rows]


def growth_lines(growth: Growth | None) -> Iterator[str]:
    """Those that are indented belong to the one above."""
    if growth is None:
        return
    yield f"the error starts to grow at {growth.first.place}"
    yield from _loss_lines(growth.first)
    if growth.largest.place != growth.first.place:
        yield f"it grows most at {growth.largest.place}"
        yield from _loss_lines(growth.largest)
    if len(growth.places) > 1:
        by_type = Counter(place.op for place in growth.places).most_common()
        yield f"in all, {listed(f'{count:,} {op}' for op, count in by_type)} lose more than they did"


def _loss_lines(loss: Loss) -> Iterator[str]:
    origin = f"it was on line {loss.old_place.line}" if loss.old_place else "the old compile has no such op"
    if loss.own:
        yield f"  {origin}; its own error goes {_change(loss.own)}, and the error so far {_change(loss.accumulated)}"
    else:
        yield f"  {origin}; it is now lowered wrongly, and the output's error goes {_change(loss.accumulated)}"
    for difference in loss.differences:
        yield f"  {difference.what}: {difference.old} -> {difference.new}"
    if loss.remark:
        yield f"  {loss.remark}"


def _row(difference: Difference) -> tuple[str, int, str, str]:
    change = f"{difference.old} -> {difference.new}"
    return f"{difference.op} {difference.what}", len(difference.places), f"line {difference.places[0].line}", change


def _at(place: Place) -> str:
    return f"line {place.line}: {place.op}"


def _change(errors: Errors) -> str:
    return f"from {errors.old:.2g} to {errors.new:.2g}"
