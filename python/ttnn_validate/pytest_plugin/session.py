"""A run of pytest with `--ttnn-validate`: each test is checked like a script, and its outcome follows the verdict."""

from __future__ import annotations

import io
import os
from argparse import Namespace
from functools import cache, partial
from pathlib import Path
from types import MappingProxyType

import pytest

from ..device.environment import make_scratch, remove_scratch
from ..device.simulator import find_simulator
from ..handwritten.process import JOURNAL, Exit
from ..handwritten.report import Run, check_run
from ..handwritten.script import read_source
from ..handwritten.settings import Settings, set_up
from ..model.errors import ValidationError
from ..model.failure import Kind
from ..model.report import Report, Verdict
from ..reports.html.page import html_report
from ..reports.json_report import json_report
from ..reports.junit import junit_report
from ..reports.outputs import Outputs
from ..reports.sarif import sarif_report
from ..reports.terminal import Terminal
from ..validation.options import Options
from . import fixtures
from .flags import REPORTS

_WRITERS = MappingProxyType({"json": json_report, "html": html_report, "junit": junit_report, "sarif": sarif_report})


def start(config: pytest.Config) -> None:
    args = config.known_args_namespace
    if getattr(args, "numprocesses", None) or getattr(args, "usepdb", False):
        raise pytest.UsageError("--ttnn-validate runs the tests in a process of its own, so it takes no -n or --pdb")
    try:
        options = _options(args)
        if options.kernels:
            find_simulator()
        Outputs().claim(*(getattr(args, f"ttnn_{name}") for name in REPORTS))
        folder = make_scratch()
        config.add_cleanup(partial(remove_scratch, folder))
        settings, environment = set_up(folder, options)
    except ValidationError as error:
        raise pytest.UsageError(str(error)) from None
    os.environ.clear()
    os.environ.update(environment)
    config.pluginmanager.register(fixtures, "ttnn-validate-fixtures")
    config.pluginmanager.register(Session(options, settings), "ttnn-validate-session")


def _options(args: Namespace) -> Options:
    return Options(
        board=args.ttnn_board,
        op_timeout=args.ttnn_op_timeout or Options.op_timeout,
        enable_golden=args.ttnn_enable_golden,
        kernels=args.ttnn_kernels,
        memory=args.ttnn_memory,
        strict=args.ttnn_strict,
        list_steps=args.ttnn_html is not None,
    )


class Session:
    """The hooks of one run."""

    def __init__(self, options: Options, settings: Settings) -> None:
        # TT-NN reads its environment as it is imported.
        from ..handwritten.live.hooks import install_hooks
        from ..handwritten.live.recorder import Recorder
        from .child import Child

        self._options = options
        self._settings = settings
        recorder = Recorder(settings)
        install_hooks(recorder)
        self._new_child = partial(Child, recorder=recorder, settings=settings)
        self._child: Child | None = None
        self._source = cache(read_source)
        self._reports: list[Report] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        journal = Path(self._settings.folder, JOURNAL)
        journal.unlink(missing_ok=True)
        self._child = self._child or self._new_child(item.session)
        phases, exit = self._child.run(item, nextitem)
        if phases is None:
            self._child = None
            phases = [_lost(item, exit)]

        run = Run(
            name=item.nodeid, source=self._source(str(item.path)), journal=journal, exit=exit, settings=self._settings
        )
        _, report = check_run(run, self._options)
        is_skipped = any(phase.skipped for phase in phases)
        if (report.op_count and not is_skipped) or report.error:
            self._reports.append(report)
            _amend(next((phase for phase in phases if phase.failed or phase.when == "call"), phases[0]), report, item)
        for phase in phases:
            item.ihook.pytest_runtest_logreport(report=phase)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def pytest_report_header(self) -> str:
        return f"ttnn-validate: a mock {self._options.board or 'n150'}; values are emulated, and nothing runs on a card"

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._child:
            self._child.stop()
            self._child = None
        outputs = Outputs(item.path for item in session.items)
        for name, write in _WRITERS.items():
            path = session.config.getoption(f"ttnn_{name}")
            if path is not None and (self._reports or name != "html"):
                try:
                    outputs.write(path, write(self._reports))  # type: ignore[operator]
                except ValidationError as error:
                    pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)


def _lost(item: pytest.Item, exit: Exit) -> pytest.TestReport:
    cause = "hung" if exit.hung else f"ended with status {exit.status}"
    return pytest.TestReport(item.nodeid, item.location, {}, "failed", f"the test's process {cause}", "call")


def _amend(phase: pytest.TestReport, report: Report, item: pytest.Item) -> None:
    """A failure of the test's own stays as pytest shows it."""
    findings = [finding for finding in report.findings if finding.kind is not Kind.SCRIPT_FAILED]
    unknown = next((finding for finding in findings if finding.kind is Kind.UNCHECKED), None)
    if report.verdict is Verdict.INCOMPLETE and unknown:
        phase.outcome = "skipped"
        phase.longrepr = (str(item.path), unknown.line, f"Skipped: {unknown.message}")
    elif report.error or (report.verdict is Verdict.FAIL and findings):
        phase.outcome = "failed"
        phase.longrepr = _in_words(report)


def _in_words(report: Report) -> str:
    text = io.StringIO()
    Terminal(text).report(report)
    return text.getvalue()
