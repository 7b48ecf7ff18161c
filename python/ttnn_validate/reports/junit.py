"""JUnit XML: a suite for each graph, and in it a case for each finding, or one that passes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..history.baseline import Baseline
from ..model.failure import Severity
from ..model.report import Finding, Report, Standing, Verdict
from ..model.text import printable
from .baseline import gone_findings, standing
from .diagnostics import finding_lines, headline, problem_position
from .terminal import tally

_COUNTED = (("failures", "failure"), ("errors", "error"), ("skipped", "skipped"))
# XML cannot hold these even as references.
_NONCHARACTERS = re.compile("[\ufffe\uffff]")


def junit_report(reports: Sequence[Report], skipped: Sequence[Report] = (), gone: Baseline | None = None) -> bytes:
    root = Element("testsuites", name="ttnn-validate")
    for report in reports:
        _add_results(_suite(root, report), report)
    for report in skipped:
        SubElement(_case(_suite(root, report), "is read"), "skipped", message="it is not yet TTNN")
    for report in gone.reports if gone else ():
        SubElement(_case(_suite(root, report), "is read"), "skipped", message="gone: only the baseline has this graph")
    for holder in (root, *root):
        holder.set("tests", str(len(holder.findall(".//testcase"))))
        for name, tag in _COUNTED:
            holder.set(name, str(len(holder.findall(f".//{tag}"))))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _add_results(suite: Element, report: Report) -> None:
    if report.error and report.deciding_verdict is not Verdict.INVALID:
        SubElement(_case(suite, "is read"), "skipped", message=_text(f"known: {report.error.message}"))
    elif report.error:
        problem = SubElement(_case(suite, "is read"), "error", type="invalid", message=_text(report.error.message))
        problem.text = _text(f"{problem_position(report.file, report.error)}: {report.error.message}")
    for finding in report.findings:
        _add_finding(suite, report.file, finding)
    for finding in gone_findings(report):
        SubElement(_case(suite, f"gone: {finding.kind}: {finding.op}"), "system-out").text = _text(headline(finding))
    if report.verdict is Verdict.PASS:
        _case(suite, "validates")
    if not report.error:
        since = standing(report) if report.baseline else ""
        SubElement(suite, "system-out").text = _text(*report.notes, since, f"{report.verdict} ({tally(report)})")


def _add_finding(suite: Element, file: str, finding: Finding) -> None:
    case = _case(suite, f"{finding.kind}: {finding.op} at line {finding.line}")
    case.set("line", str(finding.line))
    message = _text(f"{finding.baseline}: {headline(finding)}" if finding.baseline else headline(finding))
    # What is known to fail, or was not checked, must not count as passed. Another warning does not fail a graph.
    if finding.severity is Severity.ERROR and finding.baseline is not Standing.KNOWN:
        outcome = SubElement(case, "failure", type=str(finding.kind), message=message)
    elif finding.verdict is not Verdict.PASS:
        outcome = SubElement(case, "skipped", message=message)
    else:
        outcome = SubElement(case, "system-out")
    position = finding.source or f"{file}:{finding.line}"
    outcome.text = _text(f"{position}: {finding.severity}: {headline(finding)}", finding.ir, *finding_lines(finding))


def _suite(root: Element, report: Report) -> Element:
    return SubElement(root, "testsuite", name=_text(report.file))


def _case(suite: Element, name: str) -> Element:
    file = suite.attrib["name"]
    return SubElement(suite, "testcase", classname=file, name=_text(name), file=file)


def _text(*lines: str) -> str:
    return _NONCHARACTERS.sub("\ufffd", "\n".join(map(printable, filter(None, lines))))
