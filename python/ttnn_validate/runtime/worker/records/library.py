"""The records that a worker knows: those on disk, and those that it has read or made."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from ....device.target import DeviceSetup
from ....model.store import Store
from ...protocol import RecordStore
from ...wire import Wire
from .record import Record

MAX_BYTES = 64 << 20
_MOST_FOR_ONE_KEY = 8
_MOST_KEYS_IN_MEMORY = 20_000


class Library:
    """A key has several records if its call was seen with different programs in TT-NN's cache. The newest is first."""

    def __init__(self, place: RecordStore, setup: DeviceSetup, wire: Wire) -> None:
        self.place = place
        self._store = Store("ops", MAX_BYTES, root=Path(place.folder))
        self._salt = repr((place.stamp, setup))
        self._wire = wire
        self._keys: dict[Hashable, str] = {}
        self._known: dict[str, tuple[Record, ...]] = {}
        self._unsaved: set[str] = set()

    def key(self, situation: Hashable) -> str:
        """Its `repr` must be the same in any process."""
        key = self._keys.get(situation)
        if key is None:
            text = f"{self._salt}{situation!r}"
            key = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
            self._keys[situation] = key
        return key

    def find(self, key: str) -> tuple[Record, ...]:
        if key not in self._known:
            payload = self._store.load(key)
            if payload is None:
                # Another process may yet make it.
                return ()
            self._known[key] = self._wire.decode(payload, type=tuple[Record, ...])
        return self._known[key]

    def add(self, key: str, record: Record) -> None:
        """It takes the place of one that differs only in what was measured."""
        unmeasured = replace(record, programs=None)
        others = [other for other in self.find(key) if replace(other, programs=None) != unmeasured]
        self._known[key] = (record, *others)[:_MOST_FOR_ONE_KEY]
        self._unsaved.add(key)

    def keep_to_itself(self) -> None:
        """What was added so far is not going to be saved."""
        self._unsaved.clear()

    def save(self) -> None:
        self._store.store_all({key: self._wire.encode(self._known[key]) for key in self._unsaved})
        self._unsaved.clear()
        if len(self._keys) > _MOST_KEYS_IN_MEMORY:
            self._keys.clear()
            self._known.clear()
