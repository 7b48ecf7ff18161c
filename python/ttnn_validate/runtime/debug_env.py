"""The runtime's switches."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from ..device.environment import DeviceKind


@dataclass(frozen=True, slots=True)
class DebugEnv:
    """What the runtime runs on. With neither switch set, that is a card."""

    use_graph_capture: bool = False
    """Run on a mock device, under TT-NN's graph capture."""
    use_simulator: bool = False
    """Without graph capture, run on ttsim instead of a card."""

    @staticmethod
    def get(**switches: bool) -> DebugEnv:
        """Set these switches for the current thread or task, and return all of them."""
        env = replace(_CURRENT.get(), **switches)
        _CURRENT.set(env)
        return env

    @staticmethod
    def for_device(kind: DeviceKind) -> DebugEnv:
        return DebugEnv(use_graph_capture=kind is DeviceKind.MOCK, use_simulator=kind is DeviceKind.SIMULATOR)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Make this the current one until the block ends."""
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)

    @property
    def device_kind(self) -> DeviceKind:
        if self.use_graph_capture:
            return DeviceKind.MOCK
        return DeviceKind.SIMULATOR if self.use_simulator else DeviceKind.SILICON


_DEFAULT = DebugEnv()
_CURRENT = ContextVar("DebugEnv", default=_DEFAULT)
