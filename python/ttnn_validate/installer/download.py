"""Fetches one file of a release."""

from __future__ import annotations

import logging
import re
from pathlib import Path

import pooch
import requests

from ..device.simulator import INSTALL_COMMAND
from .base import InstallError, Listener
from .releases import MIRROR_VARIABLE, Release

_MEGABYTE = 1 << 20
_CHUNK_BYTES = 1 << 16
_SILENCE_SECONDS = 60
_OTHER_WAYS = f"name a mirror in {MIRROR_VARIABLE}, or fetch it elsewhere and run `{INSTALL_COMMAND} --from DIR`"


def download(release: Release, folder: Path, listener: Listener) -> Path:
    """The file, in `folder`. Raises OSError if that cannot be written."""
    origin = shown_address(release)
    listener.say(f"downloading {origin}")
    # It would log the address with its password.
    pooch.get_logger().setLevel(logging.WARNING)
    progress = _Progress(release.name, listener)
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=_CHUNK_BYTES, timeout=_SILENCE_SECONDS)
    try:
        return Path(pooch.retrieve(release.address, None, fname=release.name, path=folder, downloader=downloader))
    except (requests.RequestException, ValueError) as error:
        raise InstallError(f"cannot download {origin}: {_cause(error)}; {_OTHER_WAYS}") from None


def file_sha256(file: Path) -> str:
    return str(pooch.file_hash(str(file), "sha256"))


def checked_sha256(file: Path, expected: str | None, *, origin: str, authority: str) -> str:
    """The file's checksum. `authority` says who expects another."""
    actual = file_sha256(file)
    if expected not in (None, actual):
        raise InstallError(f"{origin} has the SHA-256 {actual}, and not {expected}, which {authority}")
    return actual


def shown_address(release: Release) -> str:
    """Without a mirror's user and password."""
    return re.sub(r"^(\w+://)?[^/]*@", r"\1", release.address)


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answers {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection broke off"
    if isinstance(error, ValueError):
        return "that is no http or https address"
    # The outer exceptions only wrap it in the names of their classes.
    innermost: BaseException = error
    while inner := innermost.__cause__ or innermost.__context__:
        innermost = inner
    return getattr(innermost, "strerror", None) or str(innermost)


class _Progress:
    """What pooch takes for a progress bar."""

    def __init__(self, name: str, listener: Listener) -> None:
        self.total = 0
        self._done = 0
        self._label = f"MB of {name}"
        self._listener = listener

    def update(self, count: int) -> None:
        self._done += count
        # A server need not say how long a file is.
        total = max(self.total, self._done)
        self._listener.progress(self._label, self._done // _MEGABYTE, total // _MEGABYTE)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        """The listener ends its own bar."""
