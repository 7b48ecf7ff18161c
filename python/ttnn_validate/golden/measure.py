"""Runs one function exactly and as the chip does, side by side, and scores each value before it is freed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter, Live
from ..host.node import Node
from ..host.semantics import OpRole
from ..kernels.runner import Launch
from ..kernels.source import KernelSource
from ..model.accuracy import Score, Tolerance
from .cancellation import cancelled_terms, may_cancel
from .choices import Chooser
from .departure import agrees, is_unexplained, where_defined
from .fingerprint import fingerprint
from .goldens import Golden
from .inputs import Inputs
from .integers import IntegerWatch
from .measurement import Measured, Measurement
from .overlap import Begun, Overlap
from .scoring import Scorer, plain_score, score_as
from .shares import own_share
from .spill import spilled
from .versions import Computed, Operands, Versions, compute

Key = TypeVar("Key")
Entry = TypeVar("Entry")

Readings = Callable[[Node], list[Array] | None]
"""Gives what a device held after a node, or None if that was not read."""


class Meter:
    """One measurement. What it finds for a node depends only on that node's operands, so nodes may end in any order."""

    def __init__(
        self,
        inputs: Inputs,
        goldens: Mapping[int, Sequence[Golden]],
        *,
        tolerance: Tolerance,
        readings: Readings | None = None,
        kernels: KernelSource | None = None,
        with_plain: bool = True,
        spills: bool = False,
    ) -> None:
        """Without the plain version, a third less is held. If it `spills`, large values are held on disk."""
        self._inputs = inputs
        self._tolerance = tolerance
        self._readings = readings
        self._kernels = kernels
        self._with_plain = with_plain
        self._spills = spills
        self._graph = inputs.graph
        self._interpreter = Interpreter(inputs.graph)
        self._outputs = frozenset(inputs.graph.outputs)
        self._judged = {*goldens, *self._outputs}
        """The values that can fail the comparison."""
        self._order = list(self._graph.on_demand())
        self._live: Live[Versions] = Live(self._graph, self._order)
        self._result = Measurement(inputs.graph, kernels=kernels)
        self._scorer = Scorer(inputs, goldens, tolerance, self._result.inexact)
        self._chooser = Chooser(self._interpreter, inputs, goldens, tolerance)
        self._integers = IntegerWatch(inputs.graph, inputs.reference)

    def run(self) -> Measurement:
        kernels = self._kernels
        after = kernels.earlier_instances(self._order) if kernels else {}
        with np.errstate(all="ignore"):
            Overlap(self._graph, self._order, width=kernels.cores if kernels else 1, after=after).run(self._begin)
        # The order in which kernels end must not show in a report.
        result = self._result
        values = [value for node in self._order for value in node.outputs]
        result.values = _in_order(result.values, values)
        result.choices = _in_order(self._chooser.followed, values)
        result.lost_integers = list(_in_order(self._integers.lost, self._graph.nodes).values())
        result.fingerprints = _in_order(result.fingerprints, values)
        result.uncomputable = _in_order(result.uncomputable, self._order)
        result.taken_on_trust = _in_order(result.taken_on_trust, self._order)
        return result

    def _begin(self, node: Node) -> Begun:
        """Starts the op's kernel, and meanwhile computes the host's versions."""
        operands = self._live.inputs(node)
        if node.is_argument:
            given = self._inputs.exact(node.outputs[0])
            operands = [Versions(exact=given, actual=given, plain=given)]
        if operands is None:
            # An op before it could not be computed.
            return Begun(partial(self._live.release_after, node))
        launch = None
        if self._kernels:
            held = self._live.values
            launch = self._kernels.start(node, {value: held[value].actual for value in self._graph.operands(node)})
        try:
            if any(value in self._graph.prepared and value in self._judged for value in node.outputs):
                raise NotComputable("its result is in an order that only TT-NN knows")
            computed = compute(self._interpreter, node, operands, with_plain=self._with_plain)
        except NotComputable as reason:
            self._result.uncomputable[node] = str(reason)
            computed = None
        return Begun(partial(self._end, node, operands, computed, launch), waits_for=launch.futures if launch else ())

    def _end(self, node: Node, operands: Operands, computed: Computed | None, launch: Launch | None) -> None:
        """Scores the op's results, and keeps them for the ops that follow."""
        self._integers.watch_indices(node, operands)
        ran = launch.result() if launch else None
        real = ran.arrays if ran else None
        if computed and self._readings:
            try:
                real = self._readings(node)
            except NotComputable as reason:
                self._result.uncomputable[node] = str(reason)
                computed = None
        if computed:
            for index in range(len(node.outputs)):
                self._keep(node, index, operands, computed, real[index] if real else None)
        elif real:
            self._take_on_trust(node, real)
        if self._kernels and ran:
            scores = [self._result.values[value] for value in node.outputs if value in self._result.values]
            departs = any(score.modelled and not agrees(score.alone, score.modelled) for score in scores)
            is_wrong = any(not score.alone.passed for score in scores)
            self._kernels.ran(node, ran, departs=departs or computed is None, is_wrong=is_wrong)
        self._live.release_after(node)

    def _take_on_trust(self, node: Node, real: list[Array]) -> None:
        self._result.taken_on_trust[node] = self._result.uncomputable.pop(node)
        self._result.inexact.update(self._graph.descendants(node))
        for value, array in zip(node.outputs, real, strict=False):
            identical = plain_score(array, array, self._tolerance)
            result = Versions(exact=array, actual=array, plain=array)
            self._record(value, result, self._with_all_scores(value, result, Measured(identical, identical), array))

    def _keep(self, node: Node, index: int, operands: Operands, computed: Computed, real: Array | None) -> None:
        """`real` is the result of a device or a kernel, which takes the place of the modelled one."""
        value = node.outputs[index]
        ideal = computed.ideal[index]
        modelled = computed.modelled[index]
        result = Versions(computed.exact[index], modelled if real is None else real, computed.plain[index])
        chooses = self._chooser.chooses(node, value, operands)

        def own_score(array: Array) -> Score:
            if chooses:
                return self._chooser.own_score(node, operands, array, ideal)
            return plain_score(array, ideal, self._tolerance)

        alone = own_score(result.actual)
        own = Measured(alone, accumulated=alone, modelled=None if real is None else own_score(modelled))
        if own.modelled and not alone.passed:
            score = own_score(where_defined(result.actual, ideal))
            if not score.passed and is_unexplained(score, own.modelled, chooses or ideal.dtype.kind != "f"):
                own = replace(own, wrong_kernel=score)

        if chooses:
            result = self._chooser.settle(node, value, operands, result, is_right=alone.passed)
        else:
            result = self._chooser.carry(node, value, operands, result)
        if result.exact is not computed.exact[index]:
            # The golden's choices have taken its place, which is no error of this op.
            ideal = result.exact
        result = replace(result, integral=self._integers.follow(node, index, operands, result, ideal))

        measured = self._with_all_scores(value, result, own, None if chooses else ideal)
        if may_cancel(node, operands, fails=measured is not None and not measured.passed):
            terms = cancelled_terms(self._interpreter, node, operands, result.exact)
            if terms:
                result = replace(result, terms=terms)
                measured = self._with_all_scores(value, result, self._by_its_terms(own, result, ideal), None)
        self._record(value, result, measured)

    def _with_all_scores(self, value: int, result: Versions, own: Measured, ideal: Array | None) -> Measured | None:
        """Adds to an op's own scores. None for a value that is only moved. `ideal` may save a comparison."""
        alone = own.alone
        is_unchanged = alone.passed and not alone.max_error and not (own.modelled and own.modelled.max_error)
        if is_unchanged and value not in self._judged and self._graph.producers[value].role is not OpRole.COMPUTE:
            return None
        if ideal is result.exact and not result.leeway:
            accumulated = alone
        else:
            accumulated = score_as(result, result.actual, result.exact, self._tolerance)
        share = own_share(result, ideal, alone=alone, accumulated=accumulated)
        return replace(own, accumulated=accumulated, own_share=share, checks=self._scorer.checks(value, result))

    def _by_its_terms(self, own: Measured, result: Versions, ideal: Array) -> Measured:
        """An op's own scores, for a result that is zero in exact arithmetic."""
        if own.alone.passed:
            return own
        alone = score_as(result, result.actual, ideal, self._tolerance)
        # What a kernel and the model leave of nothing cannot be compared.
        return Measured(alone, alone) if alone.passed else own

    def _record(self, value: int, result: Versions, measured: Measured | None) -> None:
        self._live.values[value] = spilled(result) if self._spills else result
        if self._inputs.reference:
            self._result.fingerprints[value] = fingerprint(result.exact)
        if measured is None:
            return
        self._result.values[value] = measured
        if value in self._outputs:
            facts = self._scorer.output_facts(value, result, measured, with_plain=self._with_plain)
            self._result.outputs[value] = facts


def _in_order(entries: Mapping[Key, Entry], keys: Iterable[Key]) -> dict[Key, Entry]:
    return {key: entries[key] for key in keys if key in entries}
