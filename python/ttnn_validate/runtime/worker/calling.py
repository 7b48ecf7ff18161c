"""Makes the calls of one run."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from ...device.live.capture import Node, graph_capture, transfer_in
from ...device.live.evaluate import Thunk, compile_expression
from ...device.live.events import Event
from ...device.live.session import Session
from ...device.plan import Plan
from ...dialect.transfers import Transfer
from ...model.schedule import Step


class Caller:
    """Calls TT-NN for every step. A plan's calls are captured until one has succeeded."""

    def __init__(self, session: Session, *, capturing: bool, traced: bool) -> None:
        self.capturing = capturing
        """Off while someone else has a capture open, and on a real device."""
        self.transfers: dict[Plan, Transfer | None] = {}
        """For each plan that has succeeded, what it moves between host and device. Complete only if `traced`."""
        self._session = session
        self._traced = traced
        self._thunks: dict[Plan, Thunk] = {}

    def call(self, step: Step, plan: Plan, operands: list[Any], nodes: list[Node]) -> list[Any]:
        """What TT-NN returns. If this is the plan's first success or an earlier try, `nodes` gets its capture."""
        is_first = plan not in self.transfers
        is_captured = is_first and (self.capturing or self._traced)
        return self._call_ttnn(plan, operands, nodes if is_captured else None)

    @property
    def has_given_up(self) -> bool:
        """Whether the run is going to be repeated, so that its other steps need not run."""
        return False

    def will_replay(self, step: Step, plan: Plan) -> bool:
        """Whether the step that is about to run needs no capture, since `replayed_events` will tell all."""
        return False

    def replayed_events(self) -> list[Event]:
        """What the last step did to memory."""
        return []

    def note_measured(self, events: Sequence[Event]) -> None:
        """Is told what the last step, which was not replayed, did to memory."""

    def _call_ttnn(self, plan: Plan, operands: list[Any], nodes: list[Node] | None) -> list[Any]:
        device = self._session.device
        if plan.dry_run and self.capturing and plan not in self.transfers:
            assert nodes is not None
            with graph_capture(nodes, dispatch=False):
                compile_expression(plan.dry_run, device)(operands)
        if plan not in self._thunks:
            self._thunks[plan] = compile_expression(plan.expression, device)
        with nullcontext() if nodes is None else graph_capture(nodes):
            returned = self._thunks[plan](operands)
        if plan not in self.transfers:
            self.transfers[plan] = transfer_in(nodes) if nodes and self._traced else None
        self._session.finish_op()
        return list(returned) if isinstance(returned, list | tuple) else [returned]
