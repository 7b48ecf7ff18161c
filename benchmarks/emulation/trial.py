"""Runs one case in exact arithmetic, on the model of a chip, and on that chip's simulator."""

from ttnn_validate.device.target import simulator_setup
from ttnn_validate.host.dataflow import Dataflow
from ttnn_validate.host.interpreter import Interpreter
from ttnn_validate.kernels.runner import NodeRunner
from ttnn_validate.model.scheduler import make_schedule

_GRID = (8, 8)
_TIMEOUT = 300
"""In seconds, for one op."""


class Trial:
    """One case on one chip."""

    def __init__(self, case, arch):
        self.case = case
        self.arch = arch
        program = case.program()
        self._schedule = make_schedule(program)
        self._graph = Dataflow(program, self._schedule, self._schedule.entries[0], arch)
        self._node = self._graph.nodes[-1]
        self._operands = dict(zip(self._graph.arguments, case.arguments(), strict=True))

    def on_the_host(self, *, emulated):
        inputs = [self._operands.get(value) for value in self._node.inputs]
        return Interpreter(self._graph).evaluate(self._node, inputs, emulated=emulated)

    def start_kernel(self, pool, simulator):
        """Only the chip's own simulator is asked."""
        board = simulator_setup(self.arch, _GRID)
        runner = NodeRunner(pool=pool, simulator=simulator, schedule=self._schedule, board=board, timeout=_TIMEOUT)
        return runner.start(self._graph, self._node, self._operands, [self.arch])
