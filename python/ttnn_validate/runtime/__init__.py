"""Runs a flatbuffer on TT-NN, in a worker process, and says what happened at each op."""

from typing import TYPE_CHECKING

from ..model.lazy import lazy_exports

if TYPE_CHECKING:
    from ..device.target import DeviceOptions
    from .debug_env import DebugEnv
    from .dispatch import submit
    from .protocol import RunOptions

__all__ = ["DebugEnv", "DeviceOptions", "RunOptions", "submit"]

# So that a cached run, and the pass when it is off, start quickly.
__getattr__ = lazy_exports(
    __name__, DebugEnv=".debug_env", DeviceOptions="..device.target", RunOptions=".protocol", submit=".dispatch"
)
