"""TT-NN's graph capture, which lists every function call and allocation of the ops that run inside it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any

import ttnn

from ...dialect.transfers import Transfer

Node = dict[str, Any]
"""One entry of a capture, with its `node_type` and its `params`."""

_TRANSFERS = MappingProxyType(
    {
        "Tensor::cpu": Transfer.READ,
        "copy_to_host": Transfer.READ,
        "Tensor::to_device": Transfer.WRITE,
        "copy_to_device": Transfer.WRITE,
    }
)


@contextmanager
def graph_capture(nodes: list[Node], dispatch: bool = True) -> Iterator[None]:
    """Captures a block into `nodes`, however it ends. Without `dispatch`, nothing is really allocated or run."""
    # The wrappers in ttnn.graph make the next op import torch.
    graph = ttnn._ttnn.graph
    graph.begin_graph_capture(graph.RunMode.NORMAL if dispatch else graph.RunMode.NO_DISPATCH)
    try:
        yield
    finally:
        nodes.extend(graph.end_graph_capture())


def parameters_of(node: Node) -> dict[str, Any]:
    return node.get("params") or {}


def is_aborted(node: Node) -> bool:
    """Whether it is the end of a function that an exception left."""
    return parameters_of(node).get("aborted") == "true"


def failed_device_op(nodes: list[Node]) -> str | None:
    """The innermost device operation that did not finish. Running out of memory leaves no end node."""
    innermost_first: list[str] = []
    for node in nodes:
        if node["node_type"] == "function_start":
            innermost_first.insert(0, node["params"]["name"])
        elif node["node_type"] == "function_end":
            if is_aborted(node):
                break
            if node["params"]["name"] in innermost_first:
                innermost_first.remove(node["params"]["name"])
    # The name of a device operation has `Op` or `Operation` in it.
    return next((name for name in innermost_first if "Op" in name), None)


def transfer_in(nodes: list[Node]) -> Transfer | None:
    """The first move between host and device that an op makes on every run.

    Those inside a device operation fill the tables of its program, which happens only when that is first built.
    """
    inside: list[str] = []
    for node in nodes:
        if node["node_type"] == "function_end" and inside:
            inside.pop()
        elif node["node_type"] == "function_start":
            name = node["params"]["name"].removeprefix("tt::tt_metal::")
            if name in _TRANSFERS and not any(is_device_operation(function) for function in inside):
                return _TRANSFERS[name]
            inside.append(name)
    return None


def is_device_operation(function: str) -> bool:
    return function[:1].isupper() and not function.startswith("Tensor::")
