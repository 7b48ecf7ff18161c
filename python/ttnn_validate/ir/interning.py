"""Parses each distinct type, attribute dictionary and location once. A model has few, and uses them often."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")


class Interned(dict[Key, Item], Generic[Key, Item]):
    """A dictionary that makes what it lacks."""

    def __init__(self, make: Callable[[Key], Item]) -> None:
        self._make = make

    def __missing__(self, key: Key) -> Item:
        item = self[key] = self._make(key)
        return item
