"""The process in which the tests run. It is a fork of pytest's own, and is replaced when TT-NN crashes it."""

from __future__ import annotations

import faulthandler
import gc
import json
import os
import signal
import sys
import traceback
from collections.abc import Generator
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NoReturn

import pytest
from _pytest.runner import runtestprotocol

from ..handwritten.journal import Pulse
from ..handwritten.live.recorder import Recorder
from ..handwritten.process import JOURNAL, POLL_SECONDS, Exit, become_expendable, hangs
from ..handwritten.settings import Settings


class Child:
    """Runs one test at a time, so that fixtures of a wider scope last as they usually do."""

    def __init__(self, session: pytest.Session, recorder: Recorder, settings: Settings) -> None:
        self._session = session
        self._settings = settings
        self._positions = {item: position for position, item in enumerate(session.items)}
        Pulse(Path(settings.folder)).leave()
        sys.stdout.flush()
        self._connection, far_end = Pipe()
        self._pid = os.fork()
        if not self._pid:
            self._connection.close()
            _serve(session, recorder, Path(settings.folder), far_end)
        far_end.close()

    def run(self, item: pytest.Item, next_item: pytest.Item | None) -> tuple[list[pytest.TestReport] | None, Exit]:
        """No reports if the process has ended."""
        request = self._positions[item], None if next_item is None else self._positions[next_item]
        self._connection.send_bytes(json.dumps(request).encode())
        if hangs(lambda: self._connection.poll(POLL_SECONDS), self._settings):
            self.stop()
            return None, Exit(hung=True)
        try:
            answers = json.loads(self._connection.recv_bytes())
        except (EOFError, ConnectionError):
            return None, Exit(self._wait())
        config = self._session.config
        for answer in answers:
            # JSON has made a list of the reason for a skip.
            if isinstance(answer["longrepr"], list):
                answer["longrepr"] = tuple(answer["longrepr"])
        return [config.hook.pytest_report_from_serializable(config=config, data=each) for each in answers], Exit()

    def stop(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        self._wait()

    def _wait(self) -> int:
        self._connection.close()
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])


class _FirstError:
    """Keeps the exception with which a test fails."""

    def __init__(self) -> None:
        self.error: BaseException | None = None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if report.failed and call.excinfo and self.error is None:
            self.error = call.excinfo.value
        return report


def _serve(session: pytest.Session, recorder: Recorder, folder: Path, connection: Connection) -> NoReturn:
    status = 1
    try:
        become_expendable()
        faulthandler.disable()
        if torch := sys.modules.get("torch"):
            # Its pool of threads does not survive a fork.
            torch.set_num_threads(1)
        first = _FirstError()
        session.config.pluginmanager.register(first)
        while True:
            position, next_position = json.loads(connection.recv_bytes())
            item = session.items[position]
            recorder.log.start(folder / JOURNAL, str(item.path))
            reports = runtestprotocol(item, False, None if next_position is None else session.items[next_position])
            recorder.log.finish(first.error, "".join(traceback.format_exception_only(first.error)).strip())
            first.error = None
            _forget_the_exception()
            if next_position is None and recorder.computer.simulator:
                recorder.computer.simulator.close()
            config = session.config
            answers = [config.hook.pytest_report_to_serializable(config=config, report=each) for each in reports]
            connection.send_bytes(json.dumps(answers, default=repr).encode())
    except EOFError:
        status = 0
    finally:
        # Or it would go on as a second pytest.
        os._exit(status)


def _forget_the_exception() -> None:
    """Its frames hold the test's tensors, which would take room on a device that the next test shares."""
    failed = False
    for name in ("last_exc", "last_traceback", "last_type", "last_value"):
        failed |= vars(sys).pop(name, None) is not None
    if failed:
        gc.collect()
