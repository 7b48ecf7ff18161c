"""TT-NN's graph capture, and its exceptions as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any

import ttnn

from ...dialect.transfers import Transfer

Node = dict[str, Any]

_TRANSFERS = MappingProxyType(
    {
        "Tensor::cpu": Transfer.READ,
        "copy_to_host": Transfer.READ,
        "Tensor::to_device": Transfer.WRITE,
        "copy_to_device": Transfer.WRITE,
    }
)
_ASSERTION = re.compile(r"TT_\w+ @ \S+?:\d+: (.*?)(?:\ninfo:\n(.*))?\Z", re.DOTALL)


@contextmanager
def graph_capture(nodes: list[Node], dispatch: bool = True) -> Iterator[None]:
    """Adds the trace to `nodes`, however the block ends. Without `dispatch`, nothing is really allocated or run."""
    # The wrappers in ttnn.graph make the next op import torch.
    graph = ttnn._ttnn.graph
    graph.begin_graph_capture(graph.RunMode.NORMAL if dispatch else graph.RunMode.NO_DISPATCH)
    try:
        yield
    finally:
        nodes.extend(graph.end_graph_capture())


def failed_device_op(nodes: list[Node]) -> str | None:
    """The innermost device operation that did not finish. Running out of memory leaves no end node."""
    unfinished: list[str] = []
    for node in nodes:
        parameters = node.get("params") or {}
        if node["node_type"] == "function_start":
            unfinished.append(parameters["name"])
        elif node["node_type"] == "function_end" and parameters.get("aborted") == "true":
            break
        elif node["node_type"] == "function_end" and parameters["name"] in unfinished:
            del unfinished[len(unfinished) - 1 - unfinished[::-1].index(parameters["name"])]
    return next((name for name in reversed(unfinished) if "Operation" in name or "Op" in name), None)


def transfer_in(nodes: list[Node]) -> Transfer | None:
    """The first move between host and device that an op makes on every run.

    Those inside a device operation fill the tables of its program, which happens only when that is first built.
    """
    inside: list[str] = []
    for node in nodes:
        if node["node_type"] == "function_end":
            del inside[-1:]
        elif node["node_type"] == "function_start":
            name = node["params"]["name"].removeprefix("tt::tt_metal::")
            if name in _TRANSFERS and not any(map(_is_device_operation, inside)):
                return _TRANSFERS[name]
            inside.append(name)
    return None


def _is_device_operation(function: str) -> bool:
    return function[:1].isupper() and not function.startswith("Tensor::")


def exception_text(error: BaseException) -> str:
    """TT-NN's own words, without the path on its build machine and the backtrace."""
    # Programs are numbered over the life of a process, so the number would make equal runs differ.
    text = re.sub(r" in program \d+", "", str(error).partition("\nbacktrace:")[0].strip())
    if assertion := _ASSERTION.search(text):
        return (assertion[2] or "").strip() or f"assertion failed: {assertion[1].strip()}"
    return text or type(error).__name__
