"""Two ways to a page: `show` runs the command, and `open_reports` is quicker, as its reports share one worker."""

import functools

import pytest

from support.places import run
from ttnn_validate import Options, Validator
from ttnn_validate.reports.html.page import html_report


@pytest.fixture(scope="package")
def check():
    """Gives the report that `--html` would have, without trials of fixes."""
    with Validator() as validator:

        @functools.cache
        def check(graph, **options):
            return validator.validate(
                graph, Options(**{"memory": True, "list_steps": True, "fix_budget": 0, **options})
            )

        yield check


@pytest.fixture
def visit(page, tmp_path):
    """Opens report.html. The test fails if the page has an error, or asks for anything."""

    def visit(anchor=""):
        page.goto((tmp_path / "report.html").as_uri() + anchor)
        return page

    page.on("console", lambda message: page.errors.append(message.text) if message.type == "error" else None)
    yield visit
    assert (page.errors, page.refused) == ([], [])


@pytest.fixture
def show(visit, tmp_path):
    def show(*arguments, anchor="", **settings):
        run(*arguments, "--html", tmp_path / "report.html", **settings)
        return visit(anchor)

    return show


@pytest.fixture
def open_reports(visit, tmp_path):
    def open_reports(*reports, anchor="", **more):
        (tmp_path / "report.html").write_text(html_report(reports, **more), encoding="utf-8")
        return visit(anchor)

    return open_reports


@pytest.fixture
def span(page):
    """Gives the left and right edge of the first element that a selector finds."""

    def span(selector):
        box = page.locator(selector).first.bounding_box()
        return box["x"], box["x"] + box["width"]

    return span
