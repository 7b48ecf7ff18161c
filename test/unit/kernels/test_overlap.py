"""Ops whose operands are ready start while earlier ones still run."""

from concurrent.futures import Future

from support.numbers import dataflow, module
from ttnn_validate.golden.overlap import Begun, Overlap

GRAPH = dataflow(
    module(
        {"x": "4xf32"},
        "a = ttnn.neg(x) : 4xf32",
        "b = ttnn.exp(x) : 4xf32",
        "c = ttnn.abs(x) : 4xf32",
        "ab = ttnn.add(a, b) : 4xf32",
        "abc = ttnn.add(ab, c) : 4xf32",
    )
)
NODES = {node.op.location.name: node for node in GRAPH.nodes}


def events(width, *, slow, until, after=None):
    """What is begun and ended, if the node `slow` runs until the node `until` has begun."""
    log = []
    running = Future()

    def begin(node):
        name = node.op.location.name
        log.append(f"+{name}")
        if name == until:
            running.set_result(None)
        return Begun(lambda: log.append(f"-{name}"), waits_for=[running] if name == slow else ())

    Overlap(GRAPH, GRAPH.nodes, width=width, after=after or {}).run(begin)
    return " ".join(log)


def test_without_waiting_the_order_is_kept():
    assert events(2, slow=None, until=None) == "+x -x +a -a +b -b +c -c +ab -ab +abc -abc"


def test_only_what_needs_a_running_op_waits_for_it():
    assert events(2, slow="a", until="c") == "+x -x +a +b -b +c -a -c +ab -ab +abc -abc"


def test_an_op_waits_to_hear_how_its_like_fared():
    after = {NODES["b"]: NODES["a"]}
    assert events(2, slow="a", until="c", after=after) == "+x -x +a +c -a -c +b -b +ab -ab +abc -abc"
