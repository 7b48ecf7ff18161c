"""Pairs the items of two lists, by one key after another."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def match_in_tiers(
    old: Sequence[Item], new: Sequence[Item], keys: Sequence[Callable[[Item], Hashable | None]]
) -> dict[int, int]:
    """For each new item that has a match, its position and the old one's. No item is matched twice.

    The keys go from the strictest to the loosest, and one that is None matches nothing. Like items match in order.
    """
    matches: dict[int, int] = {}
    for key in keys:
        taken = set(matches.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in enumerate(old):
            if position not in taken:
                waiting[key(item)].append(position)
        waiting.pop(None, None)
        for position, item in enumerate(new):
            if position not in matches and (alike := waiting.get(key(item))):
                matches[position] = alike.popleft()
    return matches
