"""Ways around a kernel that gives wrong numbers."""

from __future__ import annotations

from collections.abc import Iterator

from ..base import Proposal
from ..case import Case


def kernel_proposals(case: Case) -> Iterator[Proposal]:
    yield from ()
