"""Where the values of `--kernels` came from, in words."""

from __future__ import annotations

from collections.abc import Iterator
from types import MappingProxyType

from ..model.chips import CHIP_NAMES
from ..model.kernels import KernelUse, OpValues, Reason, Tally
from ..model.steps import StepTable, StepValues
from ..model.text import shortened
from ..model.wording import counted, listed

_LISTED_OPS = 5
_DETAIL_WIDTH = 160
_REASONS = MappingProxyType(
    {
        Reason.REPEAT: "like one whose kernel agreed with the emulation",
        Reason.REFUSED: "refused by the simulator",
        Reason.OVER_BUDGET: "over the budget",
        Reason.RANDOM: "random",
        Reason.SEVERAL_CHIPS: "across chips",
        Reason.FAILS: "failing or unchecked",
        Reason.NO_OPERANDS: "without operands",
    }
)


def kernel_lines(use: KernelUse) -> Iterator[str]:
    """The sums, and then the first few ops that stayed emulated although no op like them ran."""
    if use.computing.total:
        yield f"{counted(use.computing.total, 'computing op')}: {_shares(use.computing, use.chip)}"
    if use.moving.total:
        yield f"{counted(use.moving.total, 'other op')}: {_shares(use.moving, use.chip)}"
    alike: dict[tuple[str, str], list[OpValues]] = {}
    for op in sorted(use.ops, key=lambda op: not op.computes):
        if op.reason not in (None, Reason.REPEAT, Reason.NO_OPERANDS):
            alike.setdefault((op.place.op, op.detail), []).append(op)
    for first, *others in list(alike.values())[:_LISTED_OPS]:
        more = f" and {len(others)} more" if others else ""
        yield f"emulated: line {first.place.line}, {first.place.op}{more}: {shortened(first.detail, _DETAIL_WIDTH)}"
    if len(alike) > _LISTED_OPS:
        yield "... the JSON report and the page list every op"


def kernel_table(use: KernelUse) -> StepTable:
    """The page's columns."""
    rows = []
    for op in use.ops:
        ran_on = CHIP_NAMES[op.chip] if op.chip else "none"
        rows.append(StepValues(op.step, (ran_on, op.reason)))
    return StepTable("kernels", summary="", columns=("Kernel", "Why none"), rows=tuple(rows))


def origins_in_words(use: KernelUse) -> dict[int, str]:
    """By step, a sentence on where the op's values came from."""
    origins = {}
    for op in use.ops:
        if op.chip:
            origin = f"Its values are those of its kernel on the simulator of {CHIP_NAMES[op.chip]}"
        else:
            origin = "It has no values" if op.reason is Reason.NO_OPERANDS else "Its values are emulated"
        origins[op.step] = f"{origin} ({op.detail})." if op.detail else f"{origin}."
    return origins


def _shares(tally: Tally, own_chip: str) -> str:
    parts = []
    for chip, count in tally.kernels.items():
        caution = "" if chip == own_chip else " (not this board's chip)"
        parts.append(f"{count:,} on the simulator of {CHIP_NAMES[chip]}{caution}")
    if tally.emulated:
        reasons = listed(f"{count:,} {_REASONS[reason]}" for reason, count in tally.emulated.items())
        parts.append(f"{sum(tally.emulated.values()):,} emulated ({reasons})")
    return ", ".join(parts)
