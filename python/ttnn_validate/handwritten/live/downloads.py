"""Reading a tensor back. The mock gives zeros, which a script must never see."""

from __future__ import annotations

from typing import Any

from ...host.exact import NotComputable
from ...host.mesh import PerChip
from .calls import ScriptCall
from .contents import UnknownValue
from .host_data import filled_like, host_tensor, mesh_of
from .tracking import Tracked

DOWNLOADS = frozenset({"from_device", "Tensor.cpu"})
INTO_A_HOST_TENSOR = "copy_device_to_host_tensor"


def with_values(call: ScriptCall, source: Tracked, blank: Any) -> Any:
    """A host tensor like the mock's `blank`, with what `source` holds. Raises `UnknownValue`."""
    try:
        if call.name not in DOWNLOADS:
            raise NotComputable("it reads the device in a way that is not followed")
        if source.content.is_prepared:
            raise NotComputable("TT-NN has put these weights in an order of its own")
        return filled_like(blank, source.content.held().actual, source.type, mesh_of(source.handle.device()))
    except NotComputable as reason:
        raise UnknownValue(f"the values of {call.subject} are not known: {reason}", call.number) from None


def to_print(source: Tracked) -> Any:
    """A host tensor with what the first chip holds. None if that is not known."""
    try:
        array = source.content.held().actual
        first = array[0, 0] if isinstance(array, PerChip) else array
        return None if source.content.is_prepared else host_tensor(first, source.type)
    except (NotComputable, UnknownValue):
        return None
