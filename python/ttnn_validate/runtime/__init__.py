"""Runs a flatbuffer on TT-NN, in a worker process, and says what happened at each op."""

from .debug_env import DebugEnv
from .dispatch import submit

__all__ = ["DebugEnv", "submit"]
