"""The files that the architecture page names are there."""

import re

from support.places import ROOT

PATH = re.compile(r"`([a-z]+/[\w./-]*)`")


def test_the_architecture_page_names_real_files():
    named = set(PATH.findall((ROOT / "docs/architecture.md").read_text()))
    missing = [
        path for path in named if not (ROOT / path).exists() and not (ROOT / "python/ttnn_validate" / path).exists()
    ]
    assert len(named) > 30
    assert missing == []
