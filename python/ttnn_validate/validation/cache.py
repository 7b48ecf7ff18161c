"""What is kept of earlier runs: whole reports, and records of ops. Whatever goes wrong here only costs a new run."""

from __future__ import annotations

import hashlib
import os
import zlib
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from ..device.builds import current_build
from ..device.environment import DeviceKind
from ..model.files import cache_folder
from ..model.installation import installation_digest
from ..model.report import Report
from ..model.store import Store
from .options import Options, named_paths

if TYPE_CHECKING:
    from ..runtime.protocol import RecordStore

MAX_BYTES = 256 << 20
_ALL_OUR_CODE = (".",)
_LIBRARIES = ("iree.compiler", "numpy")
_VARIABLES = ("LD_LIBRARY_PATH", "LD_PRELOAD")


class ReportCache:
    """The entry for one input with one set of options."""

    def __init__(self, data: bytes, options: Options) -> None:
        self._store = Store("reports", MAX_BYTES)
        self._key = _key(data, options) if _is_cacheable(options) else None

    def load(self) -> Report | None:
        payload = self._store.load(self._key) if self._key else None
        if payload is None:
            return None
        try:
            return msgspec.msgpack.decode(zlib.decompress(payload), type=Report)
        except (zlib.error, msgspec.DecodeError):
            return None

    def store(self, report: Report) -> None:
        if self._key:
            self._store.store(self._key, zlib.compress(msgspec.msgpack.encode(replace(report, file="")), 1))


def record_store(options: Options) -> RecordStore | None:
    """Where the worker may keep what it learns of each op."""
    from ..runtime.protocol import RecordStore

    if not options.cache:
        return None
    try:
        folder = cache_folder()
    except OSError:
        return None
    # An op that takes too long must not pass on the record of a more patient run. Another Python writes JSON.
    return RecordStore(str(folder), stamp=_digest(b"", (options.op_timeout, current_build().is_foreign)))


def _is_cacheable(options: Options) -> bool:
    """Whether the key covers all that the report depends on. A real device and the user's files can change unseen."""
    # The descriptor is the one file whose contents are part of the key.
    reads_files = bool(named_paths(options).keys() - {"cluster_desc"})
    if reads_files or options.handlers or options.compares_goldens:
        return False
    return options.cache and options.device == DeviceKind.MOCK


def _key(data: bytes, options: Options) -> str:
    return _digest(data, (replace(options, cluster_desc=None), options.device_options()))


def _digest(data: bytes, settings: object) -> str:
    """Also covers our code, TT-NN's build, and the libraries that it loads."""
    variables = [os.environ.get(name) for name in _VARIABLES]
    digest = hashlib.sha256(installation_digest(_ALL_OUR_CODE, _LIBRARIES) + hashlib.sha256(data).digest())
    digest.update(current_build().stamp)
    digest.update(repr((settings, variables)).encode(errors="backslashreplace"))
    return digest.hexdigest()
