"""Finds the weights of a graph whose format can be chosen, and the ops that multiply by them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..host.dataflow import Dataflow
from ..host.node import Node
from ..host.semantics import OpRole
from ..ir.type_builder import tensor_type
from ..model.constant_cache import is_weight
from ..model.types import DType, TensorType
from ..model.wording import counted, some_of
from .names import argument_name

WEIGHT_OPERAND = 1
_REARRANGEMENTS = ("broadcast", "concat", "permute", "rearrange", "repeat", "repeat_interleave", "reshape", "transpose")
_ON_A_MESH = ("all_gather", "distribute_tensor", "mesh_partition", "mesh_shard")
_PASS_AN_OVERRIDE_ON = frozenset(_REARRANGEMENTS + _ON_A_MESH)
"""tt-mlir follows a weight to its product through these ops and through conversions, and through no others."""


@dataclass(frozen=True, slots=True)
class Rules:
    """How a format reaches a weight."""

    direct: bool = False
    """The weight is handed over in its format, as in our lowering of a model. Otherwise the graph casts it."""
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """With `direct`, all the names of each of the model's weights."""


@dataclass(frozen=True, slots=True)
class Use:
    """One op that multiplies by a weight."""

    node: Node
    source: int
    """The value that is rounded to the format."""
    narrow: tuple[int, ...] = ()
    """If the graph already casts it to a block format: the values from the cast's result to the op's operand."""

    @property
    def operand(self) -> int:
        return self.node.inputs[WEIGHT_OPERAND]

    @property
    def is_convolution(self) -> bool:
        return traits_of(self.node.op.name).family is Family.CONVOLUTION


@dataclass(frozen=True, slots=True)
class Weight:
    """All that must have one format: a weight, with those that are tied to it or fused with it."""

    names: tuple[str, ...]
    uses: tuple[Use, ...]
    types: tuple[TensorType, ...]
    """Of the tensors that the device holds for it."""

    def bytes_in(self, dtype: DType) -> int:
        return sum(replace(type, dtype=dtype).size_in_bytes for type in self.types)


def casts_on_device(source: TensorType, dtype: DType) -> bool:
    """tt-mlir takes a weight to the host for bfp4, since the device would cut it and not round it."""
    return not source.on_host and dtype is not DType.BFP4


class WeightFinder:
    """The weights of one function, in execution order."""

    def __init__(self, graph: Dataflow, rules: Rules) -> None:
        self.graph = graph
        self._rules = rules
        marked = marked_as_weights(graph)
        self.guesses = not marked and not rules.direct
        """The graph marks no argument as a parameter, so any may be one."""
        self._candidates = set(graph.arguments) if self.guesses else marked
        self._left_out: dict[str, list[str]] = defaultdict(list)
        self.weights = self._grouped(list(self._named_uses()))

    def notes(self) -> Iterator[str]:
        """Which weights were left as they are, and why."""
        for reason, names in self._left_out.items():
            distinct = list(dict.fromkeys(names))
            yield f"no format was chosen for {counted(len(distinct), 'weight')} ({some_of(distinct)}), as {reason}"

    def _named_uses(self) -> Iterator[tuple[list[str], Use]]:
        for node in self.graph.nodes:
            arguments = self._arguments_behind(node.inputs[WEIGHT_OPERAND]) if _multiplies(node) else None
            if not arguments:
                continue
            use = self._use(node)
            ops = [self.graph.producers[value].op for value in arguments]
            names = [op.location.name if self._rules.direct else argument_name(op) for op in ops]
            obstacle = self._obstacle(use, names)
            if obstacle:
                for name, value in zip(names, arguments, strict=True):
                    self._left_out[obstacle].append(name or f"arg{self.graph.arguments.index(value)}")
            else:
                yield [alias for name in filter(None, names) for alias in self._rules.aliases.get(name, [name])], use

    def _arguments_behind(self, operand: int) -> list[int] | None:
        """The weights whose elements the operand holds. None if it holds anything else."""
        arguments = []
        pending = [operand]
        seen = set()
        while pending:
            value = pending.pop()
            if value in seen:
                continue
            seen.add(value)
            node = self.graph.producers[value]
            if value in self._candidates:
                arguments.append(value)
            elif node.role is OpRole.STORE or node.op.name.partition(".")[2] in _PASS_AN_OVERRIDE_ON:
                pending += reversed(self.graph.operands(node))
            else:
                return None
        return arguments

    def _use(self, node: Node) -> Use:
        graph = self.graph
        source = node.inputs[WEIGHT_OPERAND]
        narrow: list[int] = []
        while graph.types[source].dtype.is_block_float and graph.producers[source].role is OpRole.STORE:
            narrow.insert(0, source)
            source = graph.producers[source].inputs[0]
        return Use(node, source, tuple(narrow))

    def _obstacle(self, use: Use, names: Sequence[str | None]) -> str | None:
        type = self.graph.types[use.source]
        if self._rules.direct:
            if not all(name in self._rules.aliases for name in names):
                return "what is computed from several weights has no name in the model"
            return None if type.dtype is DType.BF16 else "the model does not multiply in bfloat16 there"
        if use.is_convolution:
            return "tt-xla's overrides do not reach convolutions"
        if not all(names):
            return "the graph has no name for such an argument"
        if type.dtype not in (DType.BF16, DType.F32) or not self.graph.types[use.operand].tiled:
            return "only bf16 and f32 can be cast to a format"
        readers = [(user, value) for value in use.narrow for user in self.graph.users[value]]
        if not all(self._only_takes_as_weight(user, value) for user, value in readers):
            return "other ops read the same cast"
        return None

    def _only_takes_as_weight(self, user: Node, value: int) -> bool:
        if user.role is OpRole.STORE:
            return self.graph.types[user.outputs[0]].dtype.is_block_float
        return _multiplies(user) and user.inputs.count(value) == 1 and user.inputs[WEIGHT_OPERAND] == value

    def _grouped(self, named_uses: Sequence[tuple[list[str], Use]]) -> list[Weight]:
        """Joins the uses that share a name, or an op of a function that is called several times."""
        groups: list[tuple[set[str | int], list[int]]] = []
        for position, (names, use) in enumerate(named_uses):
            keys: set[str | int] = {*names, use.node.op.id}
            keys.update(self.graph.producers[value].op.id for value in use.narrow)
            positions = [position]
            for group in [group for group in groups if not keys.isdisjoint(group[0])]:
                groups.remove(group)
                keys |= group[0]
                positions += group[1]
            groups.append((keys, sorted(positions)))
        members = sorted(positions for _, positions in groups)
        return [self._weight([named_uses[position] for position in positions]) for positions in members]

    def _weight(self, named_uses: Sequence[tuple[list[str], Use]]) -> Weight:
        uses = tuple(use for _, use in named_uses)
        held = {use.operand: self._held_type(use) for use in uses}
        names = dict.fromkeys(name for names, _ in named_uses for name in names)
        return Weight(tuple(names), uses, tuple(held.values()))

    def _held_type(self, use: Use) -> TensorType:
        type = self.graph.types[use.operand]
        if not use.is_convolution:
            return type
        # TT-NN lays out a filter as a matrix of tiles, with a column for each output channel.
        return tensor_type((type.volume // type.shape[0], type.shape[0]), type.dtype, tiled=True)


def _multiplies(node: Node) -> bool:
    return not node.on_cpu and traits_of(node.op.name).family in (Family.MATMUL, Family.CONVOLUTION)


def marked_as_weights(graph: Dataflow) -> set[int]:
    """The arguments that the function's signature calls parameters or constants."""
    arguments = zip(graph.entry.inputs, graph.entry.function.arguments, strict=True)
    return {value for value, argument in arguments if is_weight(argument)}
