"""Puts scripts and data inside the page, so that it needs no other file."""

from __future__ import annotations

import base64
import importlib.util
import re
import zlib
from pathlib import Path

import msgspec
from markupsafe import Markup

from ...model.errors import UsageError
from ...model.report import Report
from .data import page_data

_SCRIPTS = Path(__file__).with_name("scripts")
_LAST_SCRIPT = "page.js"
_QUICKEST_COMPRESSION = 1


def graph_data(report: Report, *, packed: bool) -> Markup:
    """A script element with what `scripts/graph.js` reads.

    The data of a folder is `packed`, since the IR of hundreds of graphs would make a page too large to open.
    """
    data = msgspec.json.encode(page_data(report))
    if packed:
        compressed = zlib.compress(data, _QUICKEST_COMPRESSION)
        return Markup('<script type="application/zlib">%s</script>') % base64.b64encode(compressed).decode()
    # With no "<" in it, nothing in the data can end its element.
    return Markup('<script type="application/json">%s</script>') % Markup(data.replace(b"<", b"\\u003c").decode())


def page_scripts() -> list[Markup]:
    """Only the last one does anything when it is loaded. The others define what it uses."""
    others = sorted(path.name for path in _SCRIPTS.glob("*.js") if path.name != _LAST_SCRIPT)
    return [_inlined(_SCRIPTS / name) for name in (*others, _LAST_SCRIPT)]


def chart_library() -> Markup:
    """plotly.js. It is found without importing its package, which takes longer than writing the page."""
    spec = importlib.util.find_spec("plotly")
    if spec and spec.origin:
        path = Path(spec.origin).parent / "package_data" / "plotly.min.js"
        if path.is_file():
            return _inlined(path)
    raise UsageError("an HTML report needs the chart library of the package plotly; install it")


def _inlined(script: Path) -> Markup:
    # Either would change where the HTML parser ends the element. In a script they can stand only in literals.
    return Markup(re.sub(r"<(?=(?i:/script)|!--)", r"\\x3C", script.read_text(encoding="utf-8")))
