"""One page that works offline: the findings, then every op with what the analyses found for it."""

from __future__ import annotations

import importlib.util
import os
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...history.baseline import Baseline
from ...model.accuracy import VALUES_IN_WORDS
from ...model.errors import UsageError
from ...model.report import Report, Verdict
from ...model.text import printable
from .. import baseline, comparison, memory
from ..diagnostics import details, headline, problem_position
from ..terminal import tally
from .data import listed_steps, page_data

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("common.js", "charts.js", "inspector.js", "table.js", "page.js")


def html_report(reports: Sequence[Report], gone: Baseline | None = None) -> str:
    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    verdict = Verdict.worst(report.deciding_verdict for report in reports)
    scripts = [_ASSETS / name for name in _SCRIPTS]
    if any(report.memory or report.accuracy for report in reports):
        scripts.insert(0, _chart_library())
    return environment.get_template("page.html").render(
        reports=reports,
        verdict=verdict,
        first=next(number for number, report in enumerate(reports) if report.deciding_verdict is verdict),
        gone=gone,
        baseline=baseline,
        comparison=comparison,
        style=Markup((_ASSETS / "page.css").read_text(encoding="utf-8")),
        scripts=[_inlined(path) for path in scripts],
        basename=os.path.basename,
        details=details,
        headline=headline,
        listed_steps=listed_steps,
        memory=memory,
        page_data=page_data,
        problem_position=problem_position,
        tally=tally,
        values_in_words=VALUES_IN_WORDS,
    )


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _chart_library() -> Path:
    """plotly.js. It is found without importing its package, which takes longer than writing the page."""
    spec = importlib.util.find_spec("plotly")
    if spec and spec.origin:
        path = Path(spec.origin).parent / "package_data" / "plotly.min.js"
        if path.is_file():
            return path
    raise UsageError("an HTML report needs the chart library of the package plotly; install it")


def _inlined(script: Path) -> Markup:
    # Either would change where the HTML parser ends the element. In a script they can stand only in literals.
    return Markup(re.sub(r"(?i)<(?=/script|!--)", r"\\x3C", script.read_text(encoding="utf-8")))
