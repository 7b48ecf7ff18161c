"""Which aten calls are lowered in another way than the usual one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from .lowerings.call import Alternative
from .tensors import Tensor


@dataclass
class Choices:
    """The alternatives that stand in for lowerings which TT-NN does not run. By default there are none."""

    taken: dict[Hashable, Alternative | None] = field(default_factory=dict)
    """By the signature of a call. None keeps the usual lowering."""
    doubted: Collection[str] = ()
    """The locations of the aten ops whose lowerings are to be put to TT-NN."""
    runs: Callable[[Sequence[Tensor]], bool] | None = None
    """Asks TT-NN whether it can compute these tensors."""
    places: dict[Alternative, list[str]] = field(default_factory=dict)
    """Where each alternative was used."""

    def again(self) -> Choices:
        """The same choices for another lowering, which asks TT-NN nothing."""
        return Choices(dict(self.taken))

    def concern(self, place: str) -> bool:
        return place in self.doubted or any(self.taken.values())

    def choose(
        self,
        signature: Hashable,
        place: str,
        alternatives: Iterable[Alternative],
        trial: Callable[[Alternative | None], Sequence[Tensor]],
    ) -> Alternative | None:
        """The first that runs, if the usual lowering does not. `trial` gives no tensors for one that does not apply."""
        if signature not in self.taken and place in self.doubted:
            # If the usual lowering does not apply, the ops of the decomposition have their own choices.
            usual = trial(None)
            working = (alternative for alternative in alternatives if self._runs(trial(alternative)))
            self.taken[signature] = next(working, None) if usual and not self._runs(usual) else None
        alternative = self.taken.get(signature)
        if alternative:
            self.places.setdefault(alternative, []).append(place)
        return alternative

    def for_trial(self) -> Choices:
        """Shares what is known, but a use of an alternative under it does not count."""
        return Choices(self.taken, self.doubted, self.runs)

    def _runs(self, tensors: Sequence[Tensor]) -> bool:
        return bool(tensors and self.runs and self.runs(tensors))
