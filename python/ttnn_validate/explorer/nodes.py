"""A graph and its report as Model Explorer's nodes. A node's id is its step."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
_CLUTTER = (DEALLOCATE, "ttnn.get_device")
"""Ops that are shown only if they have a finding."""


class _Colours(NamedTuple):
    """How a node with a finding is drawn."""

    background: str
    border: str


_ERROR = _Colours(background="#ffb3b3", border="#c9252d")
_WARNING = _Colours(background="#ffe2a8", border="#96610a")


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
        its_findings = findings.get(step.index, [])
        node = builder.GraphNode(
            id=str(step.index),
            label=_label(step.op),
            namespace=_namespace(step, entry),
            attrs=list(_attributes(step, its_findings, report.memory)),
            incomingEdges=list(_edges(step, schedule, shown)),
            outputsMetadata=[_output(position, schedule, slot) for position, slot in enumerate(step.results)],
            style=_style(its_findings),
        )
        nodes.append(node)
    return builder.Graph(
        id=entry.function.name,
        nodes=nodes,
        groupNodeAttributes={"": _summary(report)},
        groupNodeConfigs=_marked_layers(nodes),
    )


def _edges(step: Step, schedule: Schedule, shown: Container[int]) -> Iterator[builder.IncomingEdge]:
    for position, slot in enumerate(step.operands):
        maker = schedule.producer(slot)
        if maker.index in shown:
            yield builder.IncomingEdge(str(maker.index), str(maker.results.index(slot)), str(position))


def _marked_layers(nodes: Sequence[builder.GraphNode]) -> list[builder.GroupNodeConfig]:
    """Outlines every layer around a node with a finding, so that a closed layer shows that something in it is wrong."""
    layers: set[str] = set()
    for node in nodes:
        if node.style and node.namespace:
            path = node.namespace.split("/")
            layers.update("/".join(path[: depth + 1]) for depth in range(len(path)))
    return [
        builder.GroupNodeConfig(f"^{re.escape(layer)}$", borderColor=_ERROR.border, textColor=_ERROR.border)
        for layer in sorted(layers)
    ]


def _summary(report: Report) -> dict[str, str]:
    if report.error:
        return {"verdict": f"not run, so there are no findings and no figures for memory: {report.error.message}"}
    summary = {"verdict": f"{report.verdict} ({tally(report)})"}
    for number, finding in enumerate(report.findings, 1):
        summary[f"{finding.severity} {number}"] = headline(finding)
    for number, note in enumerate(report.notes, 1):
        summary[f"note {number}"] = note
    return summary


def _namespace(step: Step, entry: Entry) -> str:
    """The path of the layers that the node is nested in. An inlined function is the outermost."""
    layers = scopes(step.op.location)
    if step.function != entry.function.name:
        layers.insert(0, f"@{step.function}")
    return "/".join(layers)


def _attributes(
    step: Step, findings: Sequence[Finding], profile: MemoryProfile | None
) -> Iterator[builder.KeyValue | MemoryShare]:
    for finding in findings:
        text = "\n".join([finding.title, *finding_lines(finding)])
        yield builder.KeyValue(f"{finding.severity}: {finding.kind}", text)
    yield builder.KeyValue("location", step.op.location.text)
    yield builder.KeyValue("line", str(step.op.line))
    if profile:
        yield from _memory(profile, step.index)
    for name, text in step.op.attributes.texts.items():
        yield builder.KeyValue(name, shortened(text, _LONGEST_ATTRIBUTE))


def _style(findings: Sequence[Finding]) -> builder.GraphNodeStyle | None:
    if not findings:
        return None
    colours = _ERROR if any(finding.severity is Severity.ERROR for finding in findings) else _WARNING
    return builder.GraphNodeStyle(backgroundColor=colours.background, borderColor=colours.border)


def _label(op: Op) -> str:
    if op.name != ARGUMENT:
        return op.name
    name = op.attributes.get("ttir.name") or op.location.name
    if name == UNKNOWN_LOCATION.name:
        return "argument"
    return shortened(f"argument {name}", _LONGEST_LABEL)


def _memory(profile: MemoryProfile, step: int) -> Iterator[builder.KeyValue | MemoryShare]:
    op = profile.ops[step]
    for buffer in (Buffer.DRAM, Buffer.L1, Buffer.L1_SMALL):
        region = profile.region(buffer)
        usage = op.usage(buffer)
        share = round(memory.share(region, usage.allocated), 4)
        yield MemoryShare(f"{buffer}_memory", str(share))
        peak = f"{memory.amount(region, usage.peak)} of {memory.amount(region, region.capacity)}"
        yield builder.KeyValue(f"{buffer}_peak", peak)
    yield builder.KeyValue("l1_scratch", memory.scratch(op))
    yield builder.KeyValue("l1_headroom", memory.headroom(op))


def _output(position: int, schedule: Schedule, slot: int) -> builder.MetadataItem:
    type = schedule.types[slot]
    if isinstance(type, TensorType):
        facts = [builder.KeyValue("tensor_shape", str(type)), builder.KeyValue("storage", storage(type))]
    else:
        facts = [builder.KeyValue("type", type.text)]
    return builder.MetadataItem(str(position), facts)
