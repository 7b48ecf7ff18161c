"""Repeats a run that replays records until there is no doubt that it went as one without them would."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace

from ....device.live.session import Session
from ....device.plan import Plan
from ...protocol import Outcome
from .caller import Recollection
from .library import Library
from .program_cache import Doubts, ProgramCache

_MOST_ATTEMPTS = 5

_log = logging.getLogger(__name__)


def run_with_records(session: Session, library: Library, run: Callable[[Recollection | None], Outcome]) -> Outcome:
    """Each attempt replays what the one before it has recorded, so a repeat costs only the calls that were in doubt."""
    doubts: Doubts | None = Doubts()
    calls: dict[Plan, str | None] = {}
    for attempt in range(_MOST_ATTEMPTS):
        assert doubts is not None
        if not session.reset():
            return Outcome(reusable=False)
        # Most recompiles give one doubt. After a second, it is quicker to gather them all in one go.
        recollection = Recollection(library, ProgramCache(doubts), calls, stops_at_a_doubt=attempt == 0)
        outcome = run(recollection)
        recollection.kept.clear()
        library.save()
        doubts = recollection.programs.doubts()
        _log.debug("replayed %d calls; in doubt: %r", recollection.replayed, doubts)
        if doubts is None:
            return replace(outcome, replayed=recollection.replayed)
    return run(None) if session.reset() else Outcome(reusable=False)
