"""Runs a flatbuffer on TT-NN, in a worker process, and says what happened at each op."""

from typing import TYPE_CHECKING, Any

from .debug_env import DebugEnv

if TYPE_CHECKING:
    from .dispatch import submit

__all__ = ["DebugEnv", "submit"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a cached run, and the pass when it is off, start quickly.
    if name != "submit":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .dispatch import submit

    return submit
