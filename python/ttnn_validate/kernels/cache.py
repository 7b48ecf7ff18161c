"""Answers of the simulator that were given before."""

from __future__ import annotations

import hashlib

import msgspec
import numpy as np

from ..binary.writer import write_ttnv
from ..device.builds import current_build
from ..device.environment import users_settings
from ..device.simulator import COMPILER_IN_SFPI, Simulator
from ..device.target import DeviceSetup
from ..model.installation import file_stamps, installation_digest
from ..model.store import Store
from .job import Answer, Job

MAX_BYTES = 2 << 30
_SHARDS = 4
"""Few, so that each has room for a large result."""
_CODE_THAT_RUNS_A_JOB = ("device", "dialect", "ir", "kernels", "runtime")


class AnswerCache:
    """The entries for one job, on each chip."""

    def __init__(self, job: Job, simulator: Simulator) -> None:
        self._store = Store("kernel-results", MAX_BYTES, shards=_SHARDS)
        self._simulator = simulator
        self._digest = hashlib.sha256(installation_digest(_CODE_THAT_RUNS_A_JOB, ()) + current_build().stamp)
        self._digest.update(write_ttnv(job.program))
        for array in job.arguments:
            self._digest.update(array.dtype.name.encode())
            self._digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def load(self, setup: DeviceSetup) -> Answer | None:
        payload = self._store.load(self._key(setup))
        return None if payload is None else msgspec.msgpack.decode(payload, type=Answer)

    def store(self, setup: DeviceSetup, answer: Answer) -> None:
        if answer.is_repeatable:
            self._store.store(self._key(setup), msgspec.msgpack.encode(answer))

    def _key(self, setup: DeviceSetup) -> str:
        digest = self._digest.copy()
        digest.update(file_stamps([self._simulator.libraries[setup.arch], self._simulator.sfpi / COMPILER_IN_SFPI]))
        settings = repr((setup, sorted(users_settings().items())))
        digest.update(settings.encode(errors="backslashreplace"))
        return digest.hexdigest()
