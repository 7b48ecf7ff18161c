"""Picks formats from predicted loads alone: a knapsack with a limit for each load, solved greedily."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..host.exact import Array

Plan = tuple[int, ...]
"""For each weight, the position of its format. The widest is 0."""

_LIMITS_FOR_SWAPS = 4
"""There are too many pairs of changes to hold each against all limits, so the tightest ones sift them first."""


class Planner:
    """`sizes` are by weight and format. `loads` are too, with a last axis for the limits."""

    def __init__(self, sizes: Array, loads: Array) -> None:
        self._sizes = sizes
        # A narrower format that happens to do better on these inputs is not to be counted on.
        self._loads = np.maximum.accumulate(np.maximum(loads - loads[:, :1], 0), axis=1)
        self._weights = np.arange(len(sizes))

    def load(self, plan: Plan) -> Array:
        """What the plan adds to the loads of the widest formats."""
        return np.asarray(self._loads[self._weights, plan].sum(0))

    def plan(self, room: Array) -> Plan:
        """A small plan whose load is within `room`, all of which is above zero."""
        plan = self._widened_to_fit(room)
        while smaller := self.smaller(plan, spare=room - self.load(plan)):
            plan = smaller
        return plan

    def smaller(self, plan: Plan, spare: Array, tried: Collection[Plan] = ()) -> Plan | None:
        """The smallest plan that narrows one weight, perhaps widens another, and adds no more load than `spare`."""
        added_bytes, added_loads = self._changes(plan)
        narrowings = np.argwhere(added_bytes < 0)
        # The first of these changes nothing.
        widenings = np.concatenate([[(0, plan[0])], np.argwhere(added_bytes > 0)])
        narrowed = tuple(narrowings.T)
        widened = tuple(widenings.T)

        savings = -(added_bytes[narrowed][:, None] + added_bytes[widened])
        is_possible = savings > 0
        is_possible[:, 1:] &= narrowings[:, :1] != widenings[1:, 0]
        for limit in np.argsort(spare)[:_LIMITS_FOR_SWAPS]:
            is_possible &= added_loads[narrowed][:, limit, None] + added_loads[widened][:, limit] <= spare[limit]

        pairs = np.argwhere(is_possible)
        for first, second in pairs[np.argsort(-savings[is_possible], kind="stable")]:
            changes = tuple(widenings[second]), tuple(narrowings[first])
            candidate = list(plan)
            for weight, position in changes:
                candidate[weight] = int(position)
            fits = (sum(added_loads[change] for change in changes) <= spare).all()
            if fits and tuple(candidate) not in tried:
                return tuple(candidate)
        return None

    def _widened_to_fit(self, room: Array) -> Plan:
        """From the narrowest formats on, widens whatever takes most off the excess for its bytes."""
        plan = [self._sizes.shape[1] - 1] * len(self._sizes)
        while True:
            excess = self.load(tuple(plan)) / room - 1
            is_over = excess > 0
            if not is_over.any():
                return tuple(plan)
            added_bytes, added_loads = self._changes(tuple(plan))
            relief = np.minimum(-added_loads[..., is_over] / room[is_over], excess[is_over]).sum(-1)
            worth = np.where(added_bytes > 0, relief / np.maximum(added_bytes, 1), -1)
            weight, position = np.unravel_index(worth.argmax(), worth.shape)
            plan[weight] = int(position)

    def _changes(self, plan: Plan) -> tuple[Array, Array]:
        """The bytes and the loads that are added if one weight gets another format, by weight and format."""
        current = self._weights, plan
        return self._sizes - self._sizes[current][:, None], self._loads - self._loads[current][:, None]
