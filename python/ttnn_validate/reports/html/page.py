"""One page that works offline: an overview if there are several graphs, and for each its findings and its ops."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...history.baseline import Baseline
from ...model import wording
from ...model.accuracy import VALUES_IN_WORDS
from ...model.formats import FORMAT_NAMES
from ...model.report import Report, Verdict
from ...model.text import printable
from .. import baseline, comparison, diagnostics
from ..terminal import tally
from . import figures, findings
from .data import steps_by_place
from .embedding import chart_library, graph_data, page_scripts
from .overview import overview_of
from .peaks import headroom_tile, peak_tiles

_TEMPLATES = Path(__file__).with_name("templates")


def html_report(
    reports: Sequence[Report],
    gone: Baseline | None = None,
    *,
    skipped: Sequence[Report] = (),
    only_in_old: Sequence[Report] = (),
) -> str:
    """The arguments are those of `json_report`."""
    has_overview = len(reports) != 1 or bool(skipped or only_in_old)
    has_charts = any(report.memory or report.accuracy for report in reports)
    page = _environment().get_template("page.html")
    return page.render(
        reports=reports,
        gone=gone,
        skipped=skipped,
        only_in_old=only_in_old,
        verdict=Verdict.worst(report.deciding_verdict for report in reports),
        overview=overview_of(reports) if has_overview else None,
        graph_data=partial(graph_data, packed=len(reports) > 1),
        style=Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8")),
        chart_library=chart_library() if has_charts else None,
        scripts=page_scripts(),
    )


@cache
def compile_templates() -> None:
    """Does ahead of time what the first page would do."""
    for name in _environment().list_templates(extensions=["html"]):
        _environment().get_template(name)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
        auto_reload=False,
    )
    environment.globals.update(
        baseline=baseline,
        comparison=comparison,
        diagnostics=diagnostics,
        figures=figures,
        findings=findings,
        wording=wording,
        basename=os.path.basename,
        format_names=FORMAT_NAMES,
        headroom_tile=headroom_tile,
        peak_tiles=peak_tiles,
        steps_by_place=steps_by_place,
        tally=tally,
        values_in_words=VALUES_IN_WORDS,
    )
    return environment


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
