"""How messages cross the pipes between the runtime and its worker.

They are MessagePack, through msgspec. Another environment's Python may lack that, so its worker gets JSON, which it
reads and writes with the standard library.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any, TypeVar

Message = TypeVar("Message")

MSGPACK = "msgpack"
JSON = "json"
_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True, slots=True)
class Wire:
    """One side's way to send and receive."""

    encode: Callable[[Any], bytes]
    decode: Callable[..., Any]

    def send(self, stream: IO[bytes], message: object) -> None:
        payload = self.encode(message)
        stream.write(_LENGTH.pack(len(payload)))
        stream.write(payload)
        stream.flush()

    def receive(self, stream: IO[bytes], type: type[Message]) -> Message | None:
        """None if the other side is gone."""
        header = stream.read(_LENGTH.size)
        if len(header) < _LENGTH.size:
            return None
        (length,) = _LENGTH.unpack(header)
        payload = stream.read(length)
        if not length or len(payload) < length:
            return None
        message: Message = self.decode(payload, type=type)
        return message


def runtime_side(format: str) -> Wire:
    import msgspec

    codec = msgspec.json if format == JSON else msgspec.msgpack
    return Wire(codec.encode, codec.decode)


def worker_side(format: str) -> Wire:
    if format == MSGPACK:
        return runtime_side(format)
    from . import plain_json

    return Wire(plain_json.encode, plain_json.decode)
