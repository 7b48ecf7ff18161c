"""Finds the op at which one compile's error starts to outgrow another's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..host.chip.compute import program_config
from ..model.accuracy import Accuracy, Cause, OpAccuracy
from ..model.comparison import Difference, Errors, Growth, Loss, OutputErrors
from ..model.program import Op
from ..model.schedule import Step
from .alignment import Aligned, Compiled
from .differences import COMPUTE_CONFIG, config_differences, layout_differences

_GROWN = 1.5
"""The factor from which an error counts as larger. Below it, two orders of summing differ as much."""
_LEAST_ERROR = 1e-5
_LEAST_SHARE = 0.01
"""Of what the outputs have lost. An op whose error has grown by less is no start, whatever the factor."""

_Rows = Mapping[int, OpAccuracy]
"""By step, the row of its worst result."""


def output_errors(old: Accuracy, new: Accuracy) -> tuple[OutputErrors, ...]:
    old_errors = {(each.function, each.index, each.shape): each.rel_rms for each in old.outputs}
    outputs = []
    for output in new.outputs:
        old_error = old_errors.get((output.function, output.index, output.shape))
        if old_error is not None:
            outputs.append(OutputErrors(output.name, Errors(old_error, output.rel_rms)))
    return tuple(sorted(outputs, key=lambda output: (not has_grown(output.errors), -_increase(output.errors))))


def has_grown(errors: Errors) -> bool:
    return errors.new > _GROWN * errors.old and errors.new > _LEAST_ERROR


class GrowthSearch:
    """Goes through the ops that both compiles have, and then back through those that only the new one has."""

    def __init__(self, old: Compiled, new: Compiled, aligned: Aligned) -> None:
        self._old = old
        self._new = new
        self._archs = (old.arch, new.arch)
        self._old_rows = _rows(old)
        self._new_rows = _rows(new)
        self._old_step_of = {after.index: before for before, after in aligned}
        self._compared = [
            after for before, after in aligned if before.index in self._old_rows and after.index in self._new_rows
        ]
        self._compared_indexes = {step.index for step in self._compared}

    def growth(self, at_output: Errors) -> Growth | None:
        if wrong := self._newly_wrong():
            first = self._loss(wrong[0], own=None, accumulated=at_output)
            return Growth(first, first, places=tuple(step.op.place for step in wrong))

        least = _LEAST_SHARE * _increase(at_output)
        grown = [step for step in self._compared if _stands_out(self._accumulated(step), least)]
        if not grown:
            return None
        losses: dict[int, Loss] = {}
        increases: dict[int, float] = {}
        for step in grown:
            cause = self._cause(step, least)
            own = self._own(cause)
            losses.setdefault(cause.index, self._loss(cause, own=own, accumulated=self._accumulated(step)))
            if _stands_out(own, least):
                increases[cause.index] = _increase(own)
        start = next(iter(losses))
        largest = max(increases, key=increases.__getitem__, default=start)
        return Growth(losses[start], losses[largest], places=tuple(losses[index].place for index in increases))

    def _newly_wrong(self) -> list[Step]:
        """A wrongly lowered op is precise in what it does, so its errors do not show it."""
        were_wrong = _wrongly_lowered(self._old)
        steps = []
        for index in _wrongly_lowered(self._new):
            before = self._old_step_of.get(index)
            if before is None or before.index not in were_wrong:
                steps.append(self._new.schedule.steps[index])
        return steps

    def _cause(self, compared: Step, least: float) -> Step:
        """The op itself, unless one just before it has lost more."""
        cause = max([compared, *self._uncompared_before(compared)], key=lambda step: _increase(self._own(step)))
        return cause if _stands_out(self._own(cause), least) else compared

    def _loss(self, step: Step, *, own: Errors | None, accumulated: Errors) -> Loss:
        before = self._old_step_of.get(step.index)
        differences = self._differences(before.op, step.op) if before else ()
        return Loss(
            place=step.op.place,
            old_place=before.op.place if before else None,
            own=own,
            accumulated=accumulated,
            differences=differences,
            remark=_remark(step.op, differences),
        )

    def _accumulated(self, step: Step) -> Errors:
        old_row = self._old_rows[self._old_step_of[step.index].index]
        return Errors(old_row.accumulated.rel_rms, self._new_rows[step.index].accumulated.rel_rms)

    def _own(self, step: Step) -> Errors:
        """An op that only moves data, or is not there, loses nothing."""
        before = self._old_step_of.get(step.index)
        old_row = self._old_rows.get(before.index) if before else None
        new_row = self._new_rows.get(step.index)
        return Errors(old_row.alone.rel_rms if old_row else 0.0, new_row.alone.rel_rms if new_row else 0.0)

    def _uncompared_before(self, step: Step) -> Iterator[Step]:
        """What leads to it from the last ops that were compared, such as a cast that is new."""
        seen: set[int] = set()
        waiting = [step]
        while waiting:
            for producer in map(self._new.schedule.producer, waiting.pop().operands):
                if producer.index not in seen and producer.index not in self._compared_indexes:
                    seen.add(producer.index)
                    waiting.append(producer)
                    yield producer

    def _differences(self, old: Op, new: Op) -> tuple[Difference, ...]:
        return (*config_differences(old, new, self._archs), *layout_differences(old, new))


def _rows(compiled: Compiled) -> _Rows:
    rows = compiled.report.accuracy.ops if compiled.report.accuracy else ()
    return {row.step: row for row in sorted(rows, key=lambda row: row.accumulated.rel_rms)}


def _wrongly_lowered(compiled: Compiled) -> list[int]:
    blames = compiled.report.accuracy.blames if compiled.report.accuracy else ()
    return sorted(blame.step for blame in blames if blame.cause is Cause.LOWERING)


def _increase(errors: Errors) -> float:
    return errors.new - errors.old


def _stands_out(errors: Errors, least: float) -> bool:
    return has_grown(errors) and _increase(errors) > least


def _remark(op: Op, differences: Sequence[Difference]) -> str:
    if COMPUTE_CONFIG in op.attributes or all(difference.what != COMPUTE_CONFIG for difference in differences):
        return ""
    remark = "it names no compute config, so TT-NN's default holds"
    if traits_of(op.name).family is Family.MATMUL and program_config(op):
        remark += ", which drops to LoFi once a matmul has a program config"
    return remark
