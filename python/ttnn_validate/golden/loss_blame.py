"""Words the blame for values that are right in exact arithmetic, and wrong in the chip's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model.accuracy import Blame, Cause, LossKind, Score, Share
from ..model.prose import Prose
from ..model.schedule import Schedule
from ..model.wording import counted
from .departure import is_unexplained
from .measurement import LostIntegers, Measurement
from .metrics import describe
from .precision import Loss
from .shares import shares_by_layer, shares_by_op_type
from .wording import Words, figures


class LossBlamer:
    """Makes one blame of each loss that was found in a function."""

    def __init__(self, schedule: Schedule, measurement: Measurement, words: Words) -> None:
        self._schedule = schedule
        self._measurement = measurement
        self._graph = measurement.graph
        self._words = words

    def for_integers(self, lost: LostIntegers) -> Blame:
        node = lost.change.node
        details: list[str] = []
        if lost.user is not node:
            details.append(Prose("they are used as integers again by ", lost.user.op.place.prose))
        reached = self._graph.descendants(node)
        for value in self._graph.outputs:
            measured = self._measurement.values.get(value)
            if value in reached and measured and not measured.best.passed:
                details.append(Prose(self._words.value(value), f" then has {figures(measured.best)}"))
                details += self._words.rows(value)
                break
        blame = self._blame(node.step, LossKind.INTEGERS, lost.change.words, details)
        return replace(blame, contributors=(node.step,))

    def for_loss(self, loss: Loss, target: int, score: Score, *, others: int = 0) -> Blame:
        """`score` is the target's. As many `others` among the outputs fail in the same way."""
        message = Prose(self._words.value(target), f" has {figures(score)}")
        if others:
            message = Prose(message, f", and {counted(others, 'more output')} failed")
        blame = self._for_one_op(loss, message) if loss.kind is LossKind.OP else self._for_many_ops(loss, message)
        if blame.cause is Cause.DEVICE:
            return replace(blame, details=(*blame.details, *self._words.rows(target)))
        steps = dict.fromkeys(self._graph.producers[value].step for value in loss.contributors)
        details = (*blame.details, *self._words.rows(target), *self._plain_rounding(target))
        return replace(blame, details=details, contributors=tuple(steps))

    def _for_one_op(self, loss: Loss, message: str) -> Blame:
        measured = self._measurement.values[loss.value]
        step = self._graph.producers[loss.value].step
        details: list[str] = [f"on the operands that it gets, this op alone has {describe(measured.alone)}"]
        if loss.effect:
            probe = self._words.value(loss.probe)
            details.append(Prose("with every other op exact, ", probe, f" has {describe(loss.effect)}"))
        harmless_alone = measured.alone.passed and (loss.effect is None or loss.effect.passed)
        if harmless_alone and len(loss.contributors) > 1:
            details.append(
                f"that is within the tolerance; the rest is from {counted(len(loss.contributors) - 1, 'op')}"
            )

        predicted = measured.modelled
        if predicted and is_unexplained(measured.alone, predicted, not self._graph.types[loss.value].dtype.is_float):
            details.append(f"the chip's arithmetic would explain {describe(predicted)}")
            return replace(self._blame(step, LossKind.OP, message, details), cause=Cause.DEVICE, loss=None)
        return self._blame(step, LossKind.OP, message, details)

    def _for_many_ops(self, loss: Loss, message: str) -> Blame:
        attribution = loss.attribution
        step = self._graph.producers[loss.value].step
        if loss.kind is LossKind.SPREAD and loss.value in self._graph.outputs:
            # The function's return, since the op that happens to come last is no more to blame than another.
            step = self._graph.entry.steps[-1]

        details: list[str] = []
        if loss.kind is LossKind.MAGNIFIED:
            gain = attribution.gains[loss.value]
            details.append(f"the relative error of its result is {gain:,.0f} times that of its operands")
        largest, share = next(iter(attribution.shares.items()))
        own_error = self._measurement.values[largest].alone.rel_rms
        source = self._graph.producers[largest].op.place.prose
        details.append(
            Prose(f"the largest share, {share:.0%}, is from ", source, f", whose own error is {own_error:.2g}")
        )
        by_op_type = shares_by_op_type(self._measurement, attribution)
        by_layer = shares_by_layer(self._measurement, attribution)
        if len(attribution.shares) > 1:
            for title, shares in (("op type", by_op_type), ("layer", by_layer)):
                if shares:
                    details.append(f"by {title}: {', '.join(map(_share_in_words, shares))}")
        return replace(self._blame(step, loss.kind, message, details), by_op_type=by_op_type, by_layer=by_layer)

    def _plain_rounding(self, target: int) -> list[str]:
        facts = self._measurement.outputs.get(target)
        if facts is None or facts.bf16_alone is None or facts.bf16_alone.passed:
            return []
        return [f"plain bf16 rounding alone gives {describe(facts.bf16_alone)}, so it takes float32 tensors to pass"]

    def _blame(self, step: int, kind: LossKind, message: str, details: Sequence[str]) -> Blame:
        place = self._schedule.steps[step].op.place
        return Blame(step, place, Cause.PRECISION, message, details=tuple(details), loss=kind)


def _share_in_words(share: Share) -> str:
    count = f" ({share.ops:,} ops)" if share.ops > 1 else ""
    return f"{share.name} {share.share:.0%}{count}"
