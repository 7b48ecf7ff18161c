"""The record, in an installation, of where each part came from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

_NAME = "manifest.json"


@dataclass(frozen=True, slots=True)
class Record:
    """Of one part."""

    origin: str
    """An address or a path."""
    version: str | None
    """None if it cannot be told."""
    sha256: str | None
    """Of the file as it arrived. None for a folder."""


def read_manifest(installation: Path) -> dict[str, Record]:
    """By the part's name. Nothing is known of an installation whose manifest is missing or damaged."""
    try:
        return msgspec.json.decode((installation / _NAME).read_bytes(), type=dict[str, Record])
    except (OSError, ValueError, msgspec.DecodeError):
        return {}


def write_manifest(installation: Path, records: Mapping[str, Record]) -> None:
    (installation / _NAME).write_bytes(msgspec.json.format(msgspec.json.encode(records)) + b"\n")
