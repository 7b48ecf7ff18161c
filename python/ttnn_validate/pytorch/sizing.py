"""Finds the largest size of a model's inputs at which it passes."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from ..model.errors import UsageError
from ..model.failure import Kind, Severity
from ..model.limits import MAX_DIMENSION
from ..model.report import Report, Verdict
from ..reports.diagnostics import headline
from ..reports.terminal import tally
from ..validation.validator import Validator
from .blanks import Blanks
from .containers import contents_of, restored
from .files import refuse_files
from .front import check
from .options import ModelOptions, changed

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Largest:
    """What `largest` found. Its `str` says so in words."""

    size: int | None = None
    """The largest size that passes. None if not even the least does."""
    report: Report | None = None
    next_size: int | None = None
    """The size after it, which does not pass. None if that is beyond `most`."""
    next_report: Report | None = None

    def __str__(self) -> str:
        lines = []
        if self.report is not None:
            outcome = "passes" if self.report.verdict is Verdict.PASS else "has no error, but is not fully checked"
            lines.append(f"size {self.size:,} {outcome} ({tally(self.report)})")
        if self.next_report is not None:
            lines.append(f"size {self.next_size:,} {_obstacle(self.next_report)}")
        else:
            lines.append("no larger size was tried")
        lines.append("this is the answer for a direct lowering of each aten op; tt-mlir's may differ")
        return "\n".join(lines)


def largest(
    model: Callable[..., Any],
    make_inputs: Callable[[int], Any],
    options: ModelOptions | None = None,
    *,
    least: int = 1,
    most: int = MAX_DIMENSION,
    step: int = 1,
    allow_incomplete: bool = False,
    validator: Validator | None = None,
    **changes: Any,
) -> Largest:
    """The largest size, such as a batch's or a sequence's, at which `check(model, make_inputs(size))` passes.

    It tries multiples of `step` from `least` to `most`, and takes it that no size passes above one that fails. Values
    are checked only with `enable_golden=True`. With `allow_incomplete`, a size needs only to have no error.
    """
    options = changed(options, changes)
    if not options.enable_golden:
        options = replace(options, check_values=False)
    if options.fix_budget is None and not options.fix:
        # Fixes would be tried at every size that fails, and only one of those is shown.
        options = replace(options, fix_budget=0)
    refuse_files(options, "largest() makes many reports; call check() at the size that it finds")
    sizes = _sizes(least, most, step)
    accepted = (Verdict.PASS, Verdict.INCOMPLETE) if allow_incomplete else (Verdict.PASS,)

    found = Largest()
    with nullcontext(validator) if validator else Validator() as running:
        while sizes:
            size = _next_to_try(sizes, found)
            inputs = make_inputs(size) if options.check_values else _blank_inputs(model, make_inputs, size)
            report = check(model, inputs, options, validator=running)
            _log.debug("size %d: %s", size, report.verdict)
            if report.verdict in accepted:
                found = replace(found, size=size, report=report)
                sizes = range(size + step, sizes.stop, step)
            else:
                found = replace(found, next_size=size, next_report=report)
                sizes = range(sizes.start, size, step)
    return found


def _sizes(least: int, most: int, step: int) -> range:
    for name, value in {"least": least, "most": most, "step": step}.items():
        if not isinstance(value, int) or value < 1:
            raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}")
    first = least + -least % step
    if first > most:
        raise UsageError(f"there is no multiple of {step} from {least} to {most}")
    return range(first, most + 1, step)


def _next_to_try(open_sizes: range, found: Largest) -> int:
    """The size doubles until one fails. Then the gap is halved."""
    if found.next_size is not None:
        return open_sizes[len(open_sizes) // 2]
    if found.size is None:
        return open_sizes[0]
    return min(2 * found.size, open_sizes[-1])


def _blank_inputs(model: Any, make_inputs: Callable[[int], Any], size: int) -> Any:
    """Real inputs that fill a device would fill this machine too."""
    try:
        # It may run the model, to fill a cache.
        with restored(contents_of(model)), Blanks().mode:
            return make_inputs(size)
    except Exception:  # The user's code needs values. If it has a fault of its own, that is raised again.
        _log.debug("the inputs of size %d cannot be made without values", size, exc_info=True)
    return make_inputs(size)


def _obstacle(report: Report) -> str:
    if report.error:
        return f"could not be checked: {report.error.message}"
    if report.verdict is Verdict.INCOMPLETE:
        unchecked = next(finding for finding in report.findings if finding.kind is Kind.UNCHECKED)
        return f"is not fully checked, which allow_incomplete=True accepts: {headline(unchecked)}"
    error = next(finding for finding in report.findings if finding.severity is Severity.ERROR)
    return f"fails: {headline(error)}\n  {error.explanation or error.message}"
