"""What a tensor holds, as a recipe that is followed only when the script reads it.

A recipe is kept alive by the tensors that may need it, and lets go of its own ingredients once it has been followed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...host.exact import Array, NotComputable


class UnknownValue(Exception):
    """A script read a tensor whose values cannot be computed without a card."""

    def __init__(self, reason: str, call: int | None) -> None:
        super().__init__(reason)
        self.call = call
        """The call at which that began, if it was recorded."""


@dataclass(frozen=True, slots=True)
class Held:
    """The values of one tensor."""

    actual: Array
    exact: Array | None = None
    """With goldens, what it would hold if nothing had been rounded on the way. None if that is `actual`."""

    @property
    def ideal(self) -> Array:
        return self.actual if self.exact is None else self.exact


Compute = Callable[[Sequence[Held]], Sequence[Held]]


class Recipe:
    """How to compute the outputs of one call. `compute` may raise `NotComputable`."""

    __slots__ = ("_compute", "_outputs", "_unknown", "call", "operands", "subject")

    def __init__(self, compute: Compute, operands: Sequence[Content] = (), *, call: int | None, subject: str) -> None:
        """`subject` is the call in words."""
        self.operands = operands
        self.call = call
        self.subject = subject
        self._compute: Compute | None = compute
        self._outputs: Sequence[Held] = ()
        self._unknown: tuple[str, int | None] | None = None

    def outputs(self) -> Sequence[Held]:
        """Raises `UnknownValue`."""
        # Not by recursion, since a chain of calls can be long.
        waiting = [self]
        while waiting:
            needed = next((each.recipe for each in waiting[-1].operands if each.recipe._compute), None)
            if needed:
                waiting.append(needed)
            else:
                waiting.pop()._follow()
        if self._unknown:
            raise UnknownValue(*self._unknown)
        return self._outputs

    def _follow(self) -> None:
        if self._compute is None:
            return
        self._unknown = next((each.recipe._unknown for each in self.operands if each.recipe._unknown), None)
        if self._unknown is None:
            try:
                self._outputs = self._compute([each.recipe._outputs[each.index] for each in self.operands])
            except NotComputable as reason:
                self._unknown = f"the values of {self.subject} are not known: {reason}", self.call
        self._compute = None
        self.operands = ()


@dataclass(frozen=True, slots=True)
class Content:
    """One output of a recipe."""

    recipe: Recipe
    index: int = 0
    is_prepared: bool = False
    """These are a convolution's weights as they came. On the device they are in an order of TT-NN's own."""
    is_blank: bool = False
    """Nothing has written it yet."""

    def held(self) -> Held:
        return self.recipe.outputs()[self.index]


def loaded(load: Callable[[], Array], *, call: int | None, subject: str) -> Content:
    return Content(Recipe(lambda _: [Held(load())], call=call, subject=subject))


def unknown(reason: str, *, call: int | None, subject: str) -> Content:
    def refuse() -> Array:
        raise NotComputable(reason)

    return loaded(refuse, call=call, subject=subject)


def unseen() -> Content:
    return unknown("the call that made it was not seen", call=None, subject="a tensor")


def mapped(content: Content, change: Callable[[Array], Array]) -> Content:
    def compute(operands: Sequence[Held]) -> list[Held]:
        (held,) = operands
        return [Held(change(held.actual), None if held.exact is None else change(held.exact))]

    return Content(Recipe(compute, [content], call=content.recipe.call, subject=content.recipe.subject))
