"""A batch on a Dask cluster. Its machines need this package, and no file system in common with this one."""

from __future__ import annotations

import atexit
import logging
import os
import tempfile
import threading
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from ..model.errors import DeviceError, InputError, UsageError
from ..model.report import Report
from .engine import Engine
from .inputs.sources import Source, read_bytes
from .options import Options, named_paths

Attachments = Mapping[str, Mapping[str, bytes]]
"""For each option that names a file or a folder, the contents, by a path that starts with that file or folder."""

_CONNECT_SECONDS = 10
_WAIT_SECONDS = 120
_IN_FLIGHT_PER_THREAD = 4


def validate_on_cluster(address: str, sources: Sequence[Source], options: Options) -> Generator[Report, None, None]:
    """A report for each source, in their order. When a worker dies, Dask gives its graphs to another."""
    attachments = {name: _contents(path) for name, path in named_paths(options).items()}
    with _connect(address) as client:
        threads = sum(client.nthreads().values())
        pending: deque[tuple[Source, Any]] = deque()
        for source in sources:
            try:
                future = client.submit(_validate, source.read(), options=options, attachments=attachments, pure=False)
                pending.append((source, future))
            except InputError as error:
                pending.append((source, error))
            if len(pending) > _IN_FLIGHT_PER_THREAD * threads:
                yield _result(client, *pending.popleft())
        while pending:
            yield _result(client, *pending.popleft())


def _connect(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise UsageError("--scheduler needs Dask: pip install 'ttnn-validate[dask]'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        # A client that is made with a malformed address hangs as the process ends.
        get_address_host_port(address)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    _require_workers(client)
    return client


def _require_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except (OSError, TimeoutError):
        client.close()
        raise DeviceError(f"the Dask cluster has had no worker for {_WAIT_SECONDS} seconds") from None


def _result(client: Any, source: Source, future: Any) -> Report:
    if isinstance(future, InputError):
        return Report.invalid(source.name, future)
    while not future.done():
        try:
            future.exception(timeout=1)
        except Exception:
            if not future.done():
                _require_workers(client)
    try:
        return replace(msgspec.msgpack.decode(future.result(), type=Report), file=source.name)
    except Exception as error:
        return Report.invalid(source.name, DeviceError(f"the cluster could not check it: {error!r}"))


def _contents(path: str | os.PathLike[str]) -> dict[str, bytes]:
    root = Path(path).resolve()
    if root.is_dir():
        files = sorted(file for file in root.iterdir() if file.is_file())
        if files:
            return {f"{root.name}/{file.name}": read_bytes(file) for file in files}
    return {root.name: read_bytes(path)}


def _validate(data: bytes, options: Options, attachments: Attachments) -> bytes:
    """Runs on the cluster."""
    with ExitStack() as cleanup:
        if attachments:
            # Only then, since a Dask worker that is killed leaves the folder behind.
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ttnn-validate-"))
            options = replace(options, **_unpacked(attachments, folder))
        report = _warm_engine().validate_source(Source("", data), options)
    return msgspec.msgpack.encode(report)


def _unpacked(attachments: Attachments, folder: str) -> dict[str, Any]:
    """Writes the files into the folder, and gives each option's path there."""
    paths = {}
    for option, files in attachments.items():
        for name, content in files.items():
            copy = Path(folder, option, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            paths[option] = Path(folder, option, Path(name).parts[0])
    return paths


def _warm_engine() -> Engine:
    """One for each thread of the Dask worker, kept on that worker."""
    from distributed import get_worker

    engines: dict[int, Engine] = vars(get_worker()).setdefault("ttnn_validate_engines", {})
    thread = threading.get_ident()
    if thread not in engines:
        engines[thread] = Engine()
        atexit.register(engines[thread].close)
    return engines[thread]
