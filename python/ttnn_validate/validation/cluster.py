"""A batch on a Dask cluster. Its machines need this package, and no file system in common with this one."""

from __future__ import annotations

import atexit
import logging
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from ..model.errors import DeviceError, InputError, UsageError
from ..model.report import Report
from .batch import Reports
from .engine import Engine
from .inputs.sources import Source, read_bytes
from .options import Options, named_paths
from .tasks import Task

Attachments = Mapping[str, Mapping[str, bytes]]
"""For each option that names a file or a folder, the contents, by a path that starts with that file or folder."""

_CONNECT_SECONDS = 10
_WAIT_SECONDS = 120
_IN_FLIGHT_PER_THREAD = 4
_FILES_KEPT = 4


def validate_on_cluster(address: str, tasks: Sequence[Task]) -> Reports:
    """When a worker dies, Dask gives its graphs to another."""
    # Graphs that name the same files come one after another.
    contents = lru_cache(maxsize=_FILES_KEPT)(_contents)
    with _connect(address) as client:
        most_in_flight = _IN_FLIGHT_PER_THREAD * sum(client.nthreads().values())
        pending: dict[int, Any] = {}
        for position, task in enumerate(tasks):
            if task.report is not None:
                yield position, task.report
                continue
            try:
                attachments = {name: contents(os.fspath(path)) for name, path in named_paths(task.options).items()}
                pending[position] = client.submit(
                    _validate, task.source.read(), options=task.options, attachments=attachments, pure=False
                )
            except InputError as error:
                yield position, Report.invalid(task.source.name, error)
            if len(pending) > most_in_flight:
                yield from _take_finished(client, pending, tasks)
        while pending:
            yield from _take_finished(client, pending, tasks)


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


def _take_finished(client: Any, pending: dict[int, Any], tasks: Sequence[Task]) -> Iterator[tuple[int, Report]]:
    """Waits until at least one is done, and takes those that are out of `pending`."""
    oldest = next(iter(pending.values()))
    while not any(future.done() for future in pending.values()):
        try:
            oldest.exception(timeout=1)
        except Exception:
            if not oldest.done():
                _require_workers(client)
    for position in [position for position, future in pending.items() if future.done()]:
        yield position, _report(tasks[position], pending.pop(position))


def _report(task: Task, future: Any) -> Report:
    try:
        report = msgspec.msgpack.decode(future.result(), type=Report)
    except Exception as error:
        return Report.invalid(task.source.name, DeviceError(f"the cluster could not check it: {error!r}"))
    return task.with_notes(replace(report, file=task.source.name))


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
