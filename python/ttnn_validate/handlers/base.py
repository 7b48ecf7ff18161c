"""What a handler is, and what it gives back."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from ..model.failure import Kind

if TYPE_CHECKING:
    from .case import Case
    from .rewriter import Rewriter


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """What a handler says about one failure."""

    title: str
    """What went wrong, as a phrase about the op: "its buffers collide with a live L1 tensor"."""
    explanation: str
    notes: tuple[str, ...] = ()
    culprit: int | None = None
    """The step of another op that is to blame."""
    root_cause: Hashable = None
    """Failures that give equal values here, other than None, are taken to follow from the first of them."""


@dataclass(frozen=True, slots=True)
class Proposal:
    """One edit that may mend a failure."""

    strategy: str
    """Where many ops have one error, their proposals of one strategy are tried together."""
    summary: str
    edit: Callable[[Rewriter], object]
    """May raise `Inapplicable`."""
    lowers_precision: bool = False
    subject: Hashable = None
    """What it changes, if that is not the failing op. Of those tried together, one for each subject is made."""
    rewrite: bool = False
    """It replaces an op by others that are equal to it in exact arithmetic."""
    caveat: Callable[[], str] | None = None
    """Gives a clause to follow the summary. It is called only for a fix that is reported, so it may take some work."""


class Handler:
    """Recognises one kind of failure, explains it, and proposes edits."""

    kind: ClassVar[Kind]
    ops: ClassVar[frozenset[str]] = frozenset()
    """The op types that it is for, such as `ttnn.conv2d`. Empty for all."""
    pattern: ClassVar[str | None] = None
    """A regular expression for the messages of TT-NN that it handles. With none, it handles all of its kind."""

    def recognises(self, case: Case) -> bool:
        """Whether the failure is this handler's. Asked only if TT-NN raised; the runtime names its own findings."""
        return self.pattern is not None and re.search(self.pattern, case.message) is not None

    def explain(self, case: Case) -> Diagnosis:
        raise NotImplementedError(f"{type(self).__name__} does not define explain()")

    def propose(self, case: Case) -> Iterable[Proposal]:
        """Edits to try, the cheapest first. Each is tried on a copy, so one that may not help does no harm."""
        return ()
