"""Makes edits to a copy of a module, and runs that whole."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.editor import Lineage, lineage_of
from ...model.bugs import Bug
from ...model.edits import Edit, Redefine
from ...model.errors import InputError
from ..evaluation import Evaluator
from ..inputs.graph import Graph
from ..problems import Problem, find_problems, is_built_in
from .judging import Trial
from .state import State
from .unprinted import edited_graph


class Trials:
    """Runs trials, and counts them against a budget. Each gives None if its edits cannot be made."""

    def __init__(self, evaluator: Evaluator, budget: int) -> None:
        self._evaluator = evaluator
        self.budget = budget

    def on_text(self, state: State, edits: Sequence[Edit], mended: Sequence[Problem]) -> Trial | None:
        self.budget -= 1
        return self.confirm(state, edits, mended)

    def on_program(self, state: State, edits: Sequence[Edit], mended: Sequence[Problem]) -> Trial | None:
        """Spares the parse where it can. What such a trial finds must be confirmed before it is written."""
        # A layout is redefined in the text, for tensors of any shape. And goldens are found through the text.
        if state.evaluation.accuracy or any(isinstance(edit, Redefine) for edit in edits):
            return self.on_text(state, edits, mended)
        self.budget -= 1
        lineage = lineage_of(state.index.ops, edits)
        try:
            graph = edited_graph(state.index.program, edits, lineage)
        except InputError:
            return None
        return self._run(state, graph, lineage, on_text=False)

    def confirm(self, state: State, edits: Sequence[Edit], mended: Sequence[Problem]) -> Trial | None:
        """Splices the edits into the text, parses that and runs it. This takes nothing from the budget."""
        graph = _spliced_graph(state, edits, mended)
        if graph is None:
            return None
        return self._run(state, graph, lineage_of(state.index.ops, edits), on_text=True)

    def _run(self, state: State, graph: Graph, lineage: Lineage, on_text: bool) -> Trial | None:
        try:
            evaluation = self._evaluator.evaluate(graph, trial=True)
        except InputError:
            # The user's goldens do not fit the edited graph.
            return None
        problems = find_problems(evaluation, self._evaluator.options)
        return Trial(state, state.after(lineage, evaluation, problems), lineage, on_text=on_text)


def _spliced_graph(state: State, edits: Sequence[Edit], mended: Sequence[Problem]) -> Graph | None:
    graph = state.evaluation.graph
    bugs = state.evaluation.bugs
    text = None
    try:
        with bugs.catching("the editor"):
            text = graph.editor.apply(edits)
            return Graph.of_text(text, graph.program.goldens)
    except InputError as error:
        # Before the text is edited, this is a form that the editor does not take. After it, the edit was unsound.
        if text is not None and all(is_built_in(problem.handler) for problem in mended):
            names = dict.fromkeys(type(problem.handler).__name__ for problem in mended)
            bugs.add(Bug.of(f"an edit by the handler {' or '.join(names)}", error))
    return None
