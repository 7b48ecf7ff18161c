"""What a user should know of a function whose values pass: choices that flipped, and single rows that are wrong."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..model.accuracy import Blame, Cause, Choices, LossKind, OutputScore, Tolerance
from ..model.failure import Failure, Kind, Severity
from ..model.wording import counted
from .rows import rows_in_words


def judge_choices(choices: Iterable[Choices], tolerance: Tolerance) -> tuple[list[Blame], list[Failure]]:
    """A blame for each op whose agreement is too low. If there is none, one warning for all that differ."""
    differing = [each for each in choices if each.differing]
    blames = []
    for each in differing:
        if each.agreement < tolerance.min_agreement:
            message = f"{_agreement_in_words(each)}, which is below {tolerance.min_agreement:g}"
            blames.append(Blame(each.step, each.place, Cause.PRECISION, message, loss=LossKind.CHOICES))
    if blames or not differing:
        return blames, []

    worst = min(differing, key=lambda each: each.agreement)
    message = _agreement_in_words(worst)
    if len(differing) > 1:
        message += f", and some differ at {counted(len(differing) - 1, 'more op')}"
    return [], [Failure(worst.step, message, Kind.GOLDEN_MISMATCH, severity=Severity.WARNING)]


def row_warnings(outputs: Sequence[OutputScore]) -> list[Failure]:
    """For outputs that pass as a whole. The failure's `position` is the output's index."""
    warnings = []
    for output in outputs:
        if output.passed and output.wrong_rows:
            message = f"in {output.name}, {rows_in_words(output.wrong_rows, output.shape[0])}"
            warnings.append(
                Failure(output.step, message, Kind.GOLDEN_MISMATCH, severity=Severity.WARNING, position=output.index)
            )
    return warnings


def _agreement_in_words(choices: Choices) -> str:
    # Rounded down, so that it never reads as all.
    percent = int(choices.agreement * 1000) / 10
    agreeing = choices.count - choices.differing
    return f"{agreeing:,} of its {counted(choices.count, 'choice')} ({percent:g}%) agree with the golden's"
