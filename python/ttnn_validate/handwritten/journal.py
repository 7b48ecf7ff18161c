"""What a script's process writes down as it goes, so that nothing is lost if TT-NN crashes it.

A call has a `Begin`, and then an `End` or a `Refusal`. Calls are numbered from 0, and so are values.
"""

from __future__ import annotations

import mmap
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from ..model.accuracy import Cause, Score
from ..model.bugs import Bug
from ..model.failure import Kind, Pool, Severity
from ..model.location import SourceLine
from ..model.types import Spelled

FREES = frozenset({"deallocate", "Tensor.deallocate"})
"""As `Begin.function`."""
_LENGTH = struct.Struct("<I")
_TICKS = struct.Struct("<Q")


class ValueSource(Spelled):
    """What computed a call's values."""

    CHIP_MODEL = "the chip model"
    GOLDEN_FUNCTION = "TT-NN's golden functions"
    SIMULATOR = "the simulator"


class _Entry(msgspec.Struct, tag=True, array_like=True, frozen=True):
    """One thing that happened."""


class Site(msgspec.Struct, array_like=True, frozen=True):
    """Where the user's code made a call."""

    line: int
    """In the script itself, whatever module it had called into."""
    function: str
    frames: tuple[SourceLine, ...]
    """The innermost first."""


class Tensor(msgspec.Struct, array_like=True, frozen=True):
    """A value, with its type as MLIR. One that no call made is an argument."""

    value: int
    type: str


class Opened(_Entry, frozen=True):
    """A device was opened."""

    mesh: tuple[int, ...]
    grid: tuple[int, int]
    l1_small_size: int
    trace_region_size: int
    fabric: str


class Begin(_Entry, frozen=True):
    """`call` is the text of `device/recorded_calls.py`."""

    function: str
    call: str
    operands: tuple[Tensor, ...]
    site: Site


class End(_Entry, frozen=True):
    """The last call returned."""

    results: tuple[Tensor, ...]
    touches_the_device: bool
    freed: bool = False
    """Its first operand is not allocated any more."""


class Refusal(_Entry, frozen=True):
    """The last call raised. The blocks of its pools name values, and not slots."""

    message: str
    kind: Kind | None = None
    pools: tuple[Pool, ...] = ()
    results: tuple[Tensor, ...] = ()
    """What it would have given, if that is known."""
    position: int | None = None
    freed_by: int | None = None
    """For a use after free, the call that freed the operand."""


class Dropped(_Entry, frozen=True):
    """The script has let go of a tensor."""

    value: int


class AsOp(_Entry, frozen=True):
    """A call as an op of the dialect, so that handlers can read it. `operands` are positions among the call's."""

    call: int
    name: str
    operands: tuple[int, ...]
    attributes: dict[str, str]


class Fault(_Entry, frozen=True):
    """Something is wrong with a call that TT-NN took."""

    call: int
    kind: Kind
    severity: Severity
    message: str
    cause: Cause | None = None


class Computed(_Entry, frozen=True):
    """A call's values were computed."""

    call: int
    source: ValueSource


class Scored(_Entry, frozen=True):
    """With goldens, one result of a call against exact arithmetic."""

    call: int
    result: int
    shape: tuple[int, ...]
    dtype: str
    alone: Score
    accumulated: Score


class Note(_Entry, frozen=True):
    """A limit of this run."""

    text: str


class Ended(_Entry, frozen=True):
    """The script, or the test, is over."""

    error: str | None = None
    site: Site | None = None
    refused_call: int | None = None
    """The call whose refusal it did not catch."""
    by_unknown_value: bool = False


class OwnFault(_Entry, frozen=True):
    """The recorder raised, so the run says nothing of the script."""

    bug: Bug


Entry = Opened | Begin | End | Refusal | Dropped | AsOp | Fault | Computed | Scored | Note | Ended | OwnFault


class Journal:
    """Writes entries, each at once."""

    def __init__(self, path: Path) -> None:
        self._file = open(path, "wb", buffering=0)  # noqa: SIM115
        self._encode = msgspec.msgpack.Encoder().encode

    def add(self, entry: Entry) -> None:
        data = self._encode(entry)
        self._file.write(_LENGTH.pack(len(data)) + data)

    def close(self) -> None:
        self._file.close()


def read_journal(path: Path) -> Iterator[Entry]:
    """An entry that was cut off is left out."""
    data = memoryview(path.read_bytes() if path.exists() else b"")
    decode = msgspec.msgpack.Decoder(Entry).decode
    start = 0
    while start + _LENGTH.size <= len(data):
        (length,) = _LENGTH.unpack_from(data, start)
        start += _LENGTH.size
        if start + length > len(data):
            return
        yield decode(data[start : start + length])
        start += length


def ending_of(entries: Iterable[Entry]) -> Ended | None:
    """None if the process ended before its script had."""
    return next((entry for entry in entries if isinstance(entry, Ended)), None)


class Pulse:
    """A count that two processes share. It is odd while the script is inside TT-NN, so a hang shows from outside."""

    def __init__(self, folder: Path) -> None:
        with open(folder / "pulse", "a+b") as file:
            file.truncate(_TICKS.size)
            self._shared = mmap.mmap(file.fileno(), _TICKS.size)

    @property
    def ticks(self) -> int:
        return int(_TICKS.unpack_from(self._shared)[0])

    def enter(self) -> None:
        _TICKS.pack_into(self._shared, 0, (self.ticks + 1) | 1)

    def leave(self) -> None:
        _TICKS.pack_into(self._shared, 0, (self.ticks | 1) + 1)
