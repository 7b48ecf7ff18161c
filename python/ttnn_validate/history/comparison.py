"""Compares two compiles of one graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ..model.accuracy import Accuracy
from ..model.comparison import Comparison, OpCount, Peaks
from ..model.memory import MemoryProfile
from .alignment import Aligned, Compiled, align, first_runs
from .differences import config_differences, grouped, layout_differences
from .growth import GrowthSearch, has_grown, output_errors


def compare(old: Compiled, new: Compiled) -> Comparison:
    aligned = align(old.schedule, new.schedule)
    ops = [(before.op, after.op) for before, after in aligned]
    archs = (old.arch, new.arch)
    comparison = Comparison(
        old_file=old.report.file,
        old_verdict=str(old.report.verdict),
        matched_ops=len(aligned),
        op_counts=_op_counts(old, new),
        layouts=grouped(each for before, after in ops for each in layout_differences(before, after)),
        configs=grouped(each for before, after in ops for each in config_differences(before, after, archs)),
    )
    if old.report.memory and new.report.memory:
        comparison = replace(comparison, peaks=tuple(_peaks(old.report.memory, new.report.memory)))
    return _with_errors(comparison, old, new, aligned)


def _op_counts(old: Compiled, new: Compiled) -> tuple[OpCount, ...]:
    before = Counter(step.op.name for step in first_runs(old.schedule))
    after = Counter(step.op.name for step in first_runs(new.schedule))
    counts = [OpCount(name, before[name], after[name]) for name in before | after if before[name] != after[name]]
    return tuple(sorted(counts, key=lambda count: (-abs(count.new - count.old), count.op)))


def _peaks(old: MemoryProfile, new: MemoryProfile) -> Iterator[Peaks]:
    old_sizes = {peak.buffer: old.region(peak.buffer).amount(peak.size) for peak in old.peaks}
    for peak in new.peaks:
        old_size, new_size = old_sizes.get(peak.buffer, 0), new.region(peak.buffer).amount(peak.size)
        if old_size or new_size:
            yield Peaks(peak.buffer, old_size, new_size, new.ops[peak.step].place)


def _with_errors(comparison: Comparison, old: Compiled, new: Compiled, aligned: Aligned) -> Comparison:
    before, after = old.report.accuracy, new.report.accuracy
    if before is None and after is None:
        return comparison
    outputs = output_errors(before, after) if before and after else ()
    if before is None or after is None or not outputs:
        return replace(comparison, notes=("their values were not compared: no output has a score in both",))
    comparison = replace(comparison, outputs=outputs, notes=tuple(_cautions(before, after)))
    if not has_grown(outputs[0].errors):
        return comparison
    growth = GrowthSearch(old, new, aligned).growth(outputs[0].errors)
    if growth is None:
        return replace(comparison, notes=(*comparison.notes, "the error grows at no op that both compiles have"))
    return replace(comparison, growth=growth)


def _cautions(old: Accuracy, new: Accuracy) -> Iterator[str]:
    if old.inputs != new.inputs:
        yield f"their inputs may differ: the old one's are {old.inputs}"
    if {output.golden for output in old.outputs} != {output.golden for output in new.outputs}:
        yield f"their goldens are of different kinds: the old one's are {', '.join(old.goldens)}"
