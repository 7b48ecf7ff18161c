"""Finds, for each graph of a run, the same graph in an earlier run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product, takewhile

from ..model.report import Report
from .names import shapes_in, stable_loc, stable_path, time_of_compile

_Parts = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Graph:
    """A report, with what tells it from others of the same name."""

    position: int
    report: Report
    symptoms: frozenset[object]


def pair_graphs(old: Sequence[Report], new: Sequence[Report], *, by_model_name: bool = True) -> dict[int, int]:
    """For each new report that has a match, its position and the old one's.

    Two compiles that are known to be of one model may be exported under different names, such as one for each level.
    """
    old_paths, new_paths = _below_their_roots(
        [stable_path(report.file, with_model_name=by_model_name) for report in old],
        [stable_path(report.file, with_model_name=by_model_name) for report in new],
    )
    old_groups = _by_path(old, old_paths)
    pairs: dict[int, int] = {}
    for path, namesakes in _by_path(new, new_paths).items():
        pairs.update(_pair_namesakes(old_groups.get(path, []), namesakes))
    return pairs


def _below_their_roots(old: Sequence[_Parts], new: Sequence[_Parts]) -> tuple[list[_Parts], list[_Parts]]:
    """Each run may have a folder of its own. Cuts off as much of what a run's paths share as makes the most agree."""

    def agreeing(cuts: tuple[int, int]) -> int:
        return len({path[cuts[0] :] for path in old} & {path[cuts[1] :] for path in new})

    old_cut, new_cut = max(product(range(_shared_folders(old) + 1), range(_shared_folders(new) + 1)), key=agreeing)
    return [path[old_cut:] for path in old], [path[new_cut:] for path in new]


def _shared_folders(paths: Sequence[_Parts]) -> int:
    levels = zip(*(path[:-1] for path in paths), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _by_path(reports: Sequence[Report], paths: Sequence[_Parts]) -> dict[_Parts, list[_Graph]]:
    """Graphs of one name are in the order in which they were compiled."""
    groups: dict[_Parts, list[_Graph]] = defaultdict(list)
    for position, report in sorted(enumerate(reports), key=lambda each: time_of_compile(each[1].file)):
        symptoms = frozenset((each.kind, each.op, stable_loc(each.loc), shapes_in(each.ir)) for each in report.findings)
        groups[paths[position]].append(_Graph(position, report, symptoms))
    return groups


def _pair_namesakes(old: Sequence[_Graph], new: Sequence[_Graph]) -> dict[int, int]:
    """The likeliest pairs are made first."""

    def likeness(ranks: tuple[int, int]) -> tuple[int, ...]:
        before, after = old[ranks[0]], new[ranks[1]]
        distance = abs(ranks[0] - ranks[1])
        ops_apart = abs(before.report.op_count - after.report.op_count)
        return (
            before.report.file == after.report.file,
            ops_apart == 0,
            # Ahead of the symptoms, or a failure that moved to another graph would count as known.
            len(old) == len(new) and distance == 0,
            len(before.symptoms & after.symptoms),
            -ops_apart,
            -distance,
        )

    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for old_rank, new_rank in sorted(product(range(len(old)), range(len(new))), key=likeness, reverse=True):
        if old_rank not in taken and new[new_rank].position not in pairs:
            taken.add(old_rank)
            pairs[new[new_rank].position] = old[old_rank].position
    return pairs
