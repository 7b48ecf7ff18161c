"""A graph and its report as Model Explorer's nodes. A node's id is its step."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from model_explorer import graph_builder as builder

from ..model.failure import Severity
from ..model.location import UNKNOWN_LOCATION
from ..model.memory import MemoryProfile
from ..model.program import Op
from ..model.report import Finding, Report
from ..model.schedule import ARGUMENT, DEALLOCATE, Entry, Schedule, Step
from ..model.text import shortened
from ..model.types import Buffer, TensorType
from ..model.wording import storage
from ..reports import memory
from ..reports.diagnostics import finding_lines, headline
from ..reports.terminal import tally
from .scopes import scopes

_LONGEST_ATTRIBUTE = 2000
_LONGEST_LABEL = 48
_ERROR, _WARNING = ("#ffb3b3", "#c9252d"), ("#ffe2a8", "#96610a")
"""A background and a border."""
_CLUTTER = (DEALLOCATE, "ttnn.get_device")


@dataclass
class MemoryShare:
    """An attribute that tt-explorer draws as a bar. Its value is a fraction of the capacity."""

    key: str
    value: str
    display_type: str = "memory"


def graph_of(entry: Entry, schedule: Schedule, report: Report) -> builder.Graph:
    findings: dict[int, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        for index in finding.steps:
            findings[index].append(finding)
    steps = (schedule.steps[index] for index in entry.steps)
    shown = {step.index: step for step in steps if step.op.name not in _CLUTTER or step.index in findings}
    nodes = []
    for step in shown.values():
        node = _node(step, schedule, entry, findings.get(step.index, ()), report.memory)
        for position, slot in enumerate(step.operands):
            if (maker := schedule.producer(slot)).index in shown:
                edge = builder.IncomingEdge(str(maker.index), str(maker.results.index(slot)), str(position))
                node.incomingEdges.append(edge)
        nodes.append(node)
    # So that a closed layer shows that something in it is wrong.
    paths = {tuple(node.namespace.split("/")) for node in nodes if node.style and node.namespace}
    layers = sorted({"/".join(path[: depth + 1]) for path in paths for depth in range(len(path))})
    marked = [
        builder.GroupNodeConfig(f"^{re.escape(layer)}$", borderColor=_ERROR[1], textColor=_ERROR[1]) for layer in layers
    ]
    return builder.Graph(entry.function.name, nodes, {"": _summary(report)}, marked)


def _summary(report: Report) -> dict[str, str]:
    if report.error:
        return {"verdict": f"not run, so there are no findings and no figures for memory: {report.error.message}"}
    summary = {"verdict": f"{report.verdict} ({tally(report)})"}
    summary |= {f"{f.severity} {number}": headline(f) for number, f in enumerate(report.findings, 1)}
    return summary | {f"note {number}": note for number, note in enumerate(report.notes, 1)}


def _node(
    step: Step, schedule: Schedule, entry: Entry, findings: Sequence[Finding], profile: MemoryProfile | None
) -> builder.GraphNode:
    op = step.op
    inlined = [] if step.function == entry.function.name else [f"@{step.function}"]
    attributes = [
        builder.KeyValue(f"{f.severity}: {f.kind}", "\n".join([f.title, *finding_lines(f)])) for f in findings
    ]
    attributes += [builder.KeyValue("location", op.location.text), builder.KeyValue("line", str(op.line))]
    attributes += _memory(profile, step.index) if profile else ()
    attributes += [builder.KeyValue(k, shortened(text, _LONGEST_ATTRIBUTE)) for k, text in op.attributes.texts.items()]
    node = builder.GraphNode(
        str(step.index),
        _label(op),
        "/".join([*inlined, *scopes(op.location)]),
        attrs=attributes,
        outputsMetadata=[_output(position, schedule, slot) for position, slot in enumerate(step.results)],
    )
    if findings:
        failed = any(finding.severity is Severity.ERROR for finding in findings)
        node.style = builder.GraphNodeStyle(*(_ERROR if failed else _WARNING))
    return node


def _label(op: Op) -> str:
    if op.name != ARGUMENT:
        return op.name
    name = op.attributes.get("ttir.name") or op.location.name
    return "argument" if name == UNKNOWN_LOCATION.name else shortened(f"argument {name}", _LONGEST_LABEL)


def _memory(profile: MemoryProfile, step: int) -> Iterator[builder.KeyValue | MemoryShare]:
    op = profile.ops[step]
    for buffer in (Buffer.DRAM, Buffer.L1, Buffer.L1_SMALL):
        region, usage = profile.region(buffer), op.usage(buffer)
        yield MemoryShare(f"{buffer}_memory", str(round(memory.share(region, usage.allocated), 4)))
        peak = f"{memory.amount(region, usage.peak)} of {memory.amount(region, region.capacity)}"
        yield builder.KeyValue(f"{buffer}_peak", peak)
    yield builder.KeyValue("l1_scratch", memory.scratch(op))
    yield builder.KeyValue("l1_headroom", memory.headroom(op))


def _output(position: int, schedule: Schedule, slot: int) -> builder.MetadataItem:
    type = schedule.types[slot]
    facts = (
        {"tensor_shape": str(type), "storage": storage(type)} if isinstance(type, TensorType) else {"type": type.text}
    )
    return builder.MetadataItem(str(position), [builder.KeyValue(*fact) for fact in facts.items()])
