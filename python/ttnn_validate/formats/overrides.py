"""Formats by the names of weights, as tt-xla's `apply_weight_dtype_overrides` takes them."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from types import MappingProxyType

from ..model.errors import UsageError
from ..model.formats import FORMAT_NAMES
from ..model.types import DType

SPELLINGS = MappingProxyType(
    {spelling: dtype for dtype, name in FORMAT_NAMES.items() for spelling in (name, dtype.value)}
)
"""Our short names, and tt-xla's, which are those of the IR."""
DEFAULT_SUFFIX = ".weight"
"""The default is only for names that end so."""
DEFAULT_KEY = "default"


@dataclass(frozen=True, slots=True)
class Overrides:
    """Globs with their formats. The last one that matches a name counts, and any goes before the default."""

    patterns: tuple[tuple[str, DType], ...]
    default: DType | None = None

    def format_of(self, names: Collection[str]) -> DType | None:
        """For a weight, which has several names if it is tied. None if nothing applies to it."""
        for pattern, dtype in reversed(self.patterns):
            if _matches(pattern, names):
                return dtype
        return self.default if any(name.endswith(DEFAULT_SUFFIX) for name in names) else None

    def unmatched(self, names: Collection[str]) -> list[str]:
        """The patterns that match none of these names."""
        return [pattern for pattern, _ in self.patterns if not _matches(pattern, names)]


def read_overrides(source: Mapping[str, str] | str | os.PathLike[str]) -> Overrides:
    """From a mapping, or from the path of a JSON file that holds one. Raises `UsageError`."""
    if isinstance(source, Mapping):
        return _from_mapping(source, origin="weight_format")
    try:
        document = json.loads(Path(source).read_bytes())
    except OSError as error:
        raise UsageError(f"{source}: cannot read it: {error.strerror}") from None
    except (RecursionError, ValueError) as error:
        raise UsageError(f"{source}: it is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise UsageError(f"{source}: it must hold one object, from names of weights to formats")
    return _from_mapping(document, origin=os.fspath(source))


def overrides_file(overrides: Mapping[str, str]) -> str:
    return json.dumps(overrides, indent=2) + "\n"


def no_such_format(spelling: object) -> str:
    return f"there is no weight format {spelling!r}; choose from {', '.join(SPELLINGS)}"


def _from_mapping(mapping: Mapping[str, str], origin: str) -> Overrides:
    formats = {}
    for pattern, spelling in mapping.items():
        if not isinstance(pattern, str):
            raise UsageError(f"{origin}: the key {pattern!r} is not a name or a glob")
        if pattern == DEFAULT_KEY and spelling is None:
            continue
        if not isinstance(spelling, str) or spelling not in SPELLINGS:
            raise UsageError(f"{origin}: for '{pattern}', {no_such_format(spelling)}")
        formats[pattern] = SPELLINGS[spelling]
    default = formats.pop(DEFAULT_KEY, None)
    return Overrides(tuple(formats.items()), default)


def _matches(pattern: str, names: Collection[str]) -> bool:
    """A layer's own name stands for its weight."""
    return any(fnmatchcase(name, pattern) or name == pattern + DEFAULT_SUFFIX for name in names)
