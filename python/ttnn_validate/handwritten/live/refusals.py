"""What a card refuses and the mock does not, and what can be said of a call that TT-NN has refused."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import ttnn

from ...device.live.capture import graph_capture
from ...device.messages import Complaint, exception_text
from ...dialect.transfers import Transfer
from ...model.failure import Kind
from ..journal import FREES, Refusal, Tensor
from .calls import Invocation, ScriptCall, tensors_in
from .contents import unseen
from .downloads import DOWNLOADS
from .log import Log
from .tracking import Tracked, Tracker
from .uploads import UPLOADS

_MOVES = frozenset({"interleaved_to_sharded", "reshard", "to_device", "to_memory_config"})


def use_after_free(call: ScriptCall, operands: Sequence[Tracked], log: Log) -> Refusal | None:
    """TT-NN would crash on such a tensor, or for a view not notice."""
    for position, operand in enumerate(operands):
        if operand.freed_by is not None and call.name not in FREES:
            message = f"operand {position} is not allocated any more"
            return Refusal(
                message, Kind.USE_AFTER_FREE, position=position, freed_by=log.in_this_journal(operand.freed_by)
            )
    return None


def transfer_in_a_trace(call: ScriptCall, operands: Sequence[Tracked], invocation: Invocation) -> Refusal | None:
    places = {operand.type.on_host for operand in operands}
    names_a_device = any(isinstance(each, ttnn.MeshDevice) for each in invocation.arguments)
    if call.name in DOWNLOADS and False in places:
        transfer = Transfer.READ
    elif len(places) == 2 or (names_a_device and (call.name in UPLOADS or True in places)):
        transfer = Transfer.WRITE
    else:
        return None
    return Refusal(f"it {transfer} while a trace is captured", Kind.TRACE_UNSAFE)


def described_refusal(
    error: Exception,
    call: ScriptCall,
    operands: Sequence[Tracked],
    invocation: Invocation,
    tracker: Tracker,
    device: Any,
) -> Refusal:
    """With the state of memory, and where it can be told, the result that the call was to give."""
    message = exception_text(error)
    pools = () if device is None else tracker.pools(device)
    tracker.note_freed(operands, call.number)
    configs = [each for each in invocation.arguments if isinstance(each, ttnn.MemoryConfig)]
    results: tuple[Tensor, ...] = ()
    if call.name in _MOVES and configs:
        results = (tracker.asked_for(operands[0], configs[0]),)
    elif Complaint.ANY_MEMORY_FULL.is_in(message) and all(each.freed_by is None for each in operands):
        # Without dispatch nothing is allocated, so nothing runs out.
        with suppress(RuntimeError), graph_capture([], dispatch=False):
            results = tuple(tracker.new(each, unseen()).entry for each in tensors_in(invocation()))
    return Refusal(message, pools=pools, results=results)
