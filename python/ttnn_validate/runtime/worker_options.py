"""The options that the worker obeys. One that is added here is a field of `Options` and of `RunOptions` alike."""

from __future__ import annotations

from dataclasses import dataclass

from ..model.option import COUNT, NAME, SECONDS, Group, Offered, option, switch
from ..model.types import Resident

_MOST_LOOPS = (1 << 32) - 1


@dataclass(frozen=True, kw_only=True)
class WorkerOptions:
    """How a user wants a graph to be run. The worker finds them in `Request.options`."""

    retain_inputs: bool = switch("never free a function's arguments, as tt-xla does", group=Group.DEVICE)
    op_timeout: float = option(120.0, SECONDS, "call an op hung after this long", group=Group.DEVICE, least=0.001)
    loops: int = option(1, COUNT, "run each program this often, with its cache kept", least=1, most=_MOST_LOOPS)
    functions: tuple[str, ...] = option(
        (),
        NAME,
        "run only these functions, and not every public one",
        flag="--function",
        repeats=True,
        # ttrt chooses by --program-index.
        offered=Offered.CHECK | Offered.PASS,
    )
    residents: tuple[Resident, ...] = option(
        (), NAME, "internal: what the model's other graphs keep on the device", offered=Offered.NOWHERE
    )
