"""A request as the worker has read it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ...device.environment import DeviceKind
from ...device.live.session import Session
from ...device.plan import Planner
from ...model.schedule import Schedule
from ..protocol import Request


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """What is the same for every run that one request takes."""

    session: Session
    schedule: Schedule
    request: Request
    announce: Callable[[int], None]
    """Tells the parent which step is running."""

    @cached_property
    def planner(self) -> Planner:
        return Planner(skips_host_data=self.session.setup.kind is DeviceKind.MOCK)
