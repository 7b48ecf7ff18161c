"""What the HTML page costs: the CPU time to write it, its size, and the CPU time of Chromium's main thread to use it.

    python benchmarks/page.py model.mlir
    python benchmarks/page.py --copies 500 first.mlir second.mlir

Each graph is checked once, and `--copies` repeats their reports in turn. It needs the environment of `.ci/reports`.
"""

from __future__ import annotations

import argparse
import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import CDPSession, Page, sync_playwright

from ttnn_validate import Options, Validator
from ttnn_validate.reports.html.page import html_report

OFFLINE = ("--disable-background-networking", "--disable-component-update", "--disable-sync")
PATIENCE_MILLISECONDS = 300_000
OPS_CHOSEN = 20
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graphs", nargs="+", type=Path)
    parser.add_argument("--copies", type=int, help="how many graphs the page has")
    args = parser.parse_args()
    with Validator() as validator:
        reports = [validator.validate(graph, Options(memory=True, list_steps=True)) for graph in args.graphs]
    if args.copies:
        repeated = zip(range(args.copies), itertools.cycle(reports))
        reports = [replace(report, file=f"{number}/{Path(report.file).name}") for number, report in repeated]

    start = time.process_time()
    text = html_report(reports)
    sys.stdout.write(f"writing: {time.process_time() - start:.2f} s\n")
    op_count = sum(report.op_count for report in reports)
    sys.stdout.write(f"graphs: {len(reports):,}; ops: {op_count:,}; {len(text) / 1e6:.1f} MB\n")

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        path.write_text(text, encoding="utf-8")
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=program, args=OFFLINE).new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        use(page, path, has_overview=len(reports) > 1)


def use(page: Page, path: Path, *, has_overview: bool) -> None:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    @contextmanager
    def measured(job: str, times: int = 1) -> Iterator[None]:
        start = busy_seconds(session)
        yield
        page.evaluate(NEXT_FRAME)
        sys.stdout.write(f"{job}: {(busy_seconds(session) - start) / times:.3f} s\n")

    with measured("opening the page"):
        page.goto(path.as_uri())
    if has_overview:
        with measured("sorting the graphs"):
            page.evaluate("document.querySelector('#graphs th:last-child').click()")
        with measured("searching the graphs"):
            page.evaluate("$('graph-search').value = '1'; $('graph-search').dispatchEvent(new Event('input'))")
        for number, job in enumerate(("opening the first graph", "opening the second graph")):
            with measured(job):
                page.evaluate(f"$('op-title').replaceChildren(); location.hash = '#graph={number}'")
                page.wait_for_selector("#op-title span", state="attached")
    with measured("choosing an op", times=OPS_CHOSEN):
        for _ in range(OPS_CHOSEN):
            page.keyboard.press("ArrowRight")
            page.evaluate(NEXT_FRAME)


def busy_seconds(session: CDPSession) -> float:
    metrics = session.send("Performance.getMetrics")["metrics"]
    return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration"))


if __name__ == "__main__":
    main()
