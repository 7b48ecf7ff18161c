"""Reads a fix's edits, and finds the options that ask the compiler for the same at the ops that they name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..handlers.meaning.index import ProgramIndex
from ..ir.builder import GET_DEVICE
from ..model.attributes import Struct
from ..model.edits import Edit, Insert, Rewrite
from ..model.program import Op, Value
from ..model.report import CompilerOption
from ..model.schedule import DEALLOCATE
from ..model.types import Buffer, TensorType
from ..model.wording import counted
from .padding import drops_padding
from .spelling import CONVOLUTION_CONFIG, OUTPUT_LAYOUT, SAVE_DRAM, override_name, spelled

_IN_DRAM = "dram:interleaved"
_MOVE = "ttnn.to_memory_config"
_CONVOLUTIONS = ("ttnn.conv2d", "ttnn.conv_transpose2d")
_CONFIG = "conv2d_config"
_OVERRIDABLE_FIELDS = frozenset(
    {
        "act_block_h_override",
        "act_block_w_div",
        "deallocate_activation",
        "enable_act_double_buffer",
        "enable_weights_double_buffer",
        "output_layout",
        "override_sharding_config",
        "reallocate_halo_output",
        "reshard_if_not_optimal",
        "shard_layout",
        "transpose_shards",
        "weights_dtype",
    }
)
_FOLLOWING_THE_TYPES = frozenset({"dtype", "layout", "memory_config", "input_memory_config"})

_NEEDS_THE_OPTIMIZER = "needs optimization-level=1 or 2"
_NOT_BINDING = "the optimizer may still leave the result in L1 if its operands are there"
_THROUGHOUT = "it keeps the result in DRAM throughout, which is not quite what was edited"


class _NoOption(Exception):
    """Some edit is one that no option asks for. An option for the rest alone might not mend anything."""


@dataclass
class _Wanted:
    """What the edits of one fix ask for."""

    in_dram: dict[str, Op] = field(default_factory=dict)
    """By name, the ops whose results belong in DRAM."""
    configs: dict[str, dict[str, str]] = field(default_factory=dict)
    """By name, the fields of each convolution's config."""
    only_copied: bool = False
    """Some result stays in L1, and the fix copies it out."""


def options_for(steps: Sequence[tuple[ProgramIndex, Sequence[Edit]]]) -> tuple[CompilerOption, ...]:
    """The options for a fix that makes each list of edits, in turn, to the program beside it. Often there are none."""
    if all(drops_padding(index, edits) for index, edits in steps):
        return spelled({SAVE_DRAM: "true"})
    wanted = _Wanted()
    try:
        for index, edits in steps:
            _read(index, edits, wanted)
    except _NoOption:
        return ()
    settings = {}
    if wanted.in_dram:
        settings[OUTPUT_LAYOUT] = ",".join(f"{name}={_IN_DRAM}" for name in wanted.in_dram)
    if wanted.configs:
        settings[CONVOLUTION_CONFIG] = ",".join(f"{name}={_fields(each)}" for name, each in wanted.configs.items())
    if not settings:
        return ()
    original, _ = steps[0]
    return spelled(settings, list(_remarks(original, wanted)))


def _fields(fields: dict[str, str]) -> str:
    return ":".join(f"{name}#{value}" for name, value in fields.items())


def _read(index: ProgramIndex, edits: Sequence[Edit], wanted: _Wanted) -> None:
    ops = index.ops
    rewritten = [edit.op for edit in edits if isinstance(edit, Rewrite)]
    inserted = [edit.op for edit in edits if isinstance(edit, Insert)]
    if len(rewritten) + len(inserted) < len(edits):
        raise _NoOption
    for op in rewritten:
        _read_attributes(ops[op.id], op, wanted)
        _read_results(ops[op.id], op, wanted)
    moved_by_their_maker = {value.id for op in rewritten for value in op.results if value not in ops[op.id].results}
    for op in inserted:
        if op.name not in (_MOVE, DEALLOCATE, GET_DEVICE):
            raise _NoOption
        if op.name != _MOVE:
            continue
        source = op.operands[0]
        if source.id < 0 or source.id in moved_by_their_maker:
            # It only hands a user what that was given before.
            continue
        maker = index.maker(source)
        if maker is None or source != maker.results[0] or not _leaves_l1(source, op.results[0]):
            raise _NoOption
        _keep_in_dram(maker, wanted)
        wanted.only_copied = True


def _read_attributes(old: Op, new: Op, wanted: _Wanted) -> None:
    names = {*old.attributes, *new.attributes} - _FOLLOWING_THE_TYPES
    changed = {name for name in names if old.attributes.texts.get(name) != new.attributes.texts.get(name)}
    if old.name != new.name or changed - {_CONFIG}:
        raise _NoOption
    if not changed or _prepares_weights(old):
        # The compiler makes those ops from the convolution's config.
        return
    before = _config_fields(old)
    after = _config_fields(new)
    fields = {name: str(value).lower() for name, value in after.items() if before.get(name) != value}
    if old.name not in _CONVOLUTIONS or before.keys() - after.keys() or fields.keys() - _OVERRIDABLE_FIELDS:
        raise _NoOption
    if fields:
        wanted.configs.setdefault(_name(old), {}).update(fields)


def _config_fields(op: Op) -> dict[str, object]:
    config = op.attributes.get(_CONFIG)
    return dict(config.fields) if isinstance(config, Struct) else {}


def _read_results(old: Op, new: Op, wanted: _Wanted) -> None:
    for position, (was, now) in enumerate(zip(old.results, new.results, strict=False)):
        if was.type == now.type or _prepares_weights(old):
            continue
        if position > 0 or not _leaves_l1(was, now):
            raise _NoOption
        _keep_in_dram(old, wanted)


def _keep_in_dram(op: Op, wanted: _Wanted) -> None:
    if not _is_placed_by_the_optimizer(op):
        raise _NoOption
    wanted.in_dram[_name(op)] = op


def _name(op: Op) -> str:
    name = override_name(op.location)
    if name is None:
        raise _NoOption
    return name


def _is_placed_by_the_optimizer(op: Op) -> bool:
    """It leaves calls alone, and most conversions are made after it has run."""
    traits = traits_of(op.name)
    if not op.name.startswith("ttnn.") or not op.results or not isinstance(op.results[0].type, TensorType):
        return False
    if traits.family is Family.CONVERSION:
        return op.name == "ttnn.typecast"
    return op.name != "ttnn.empty" and traits.family not in (Family.WEIGHT_PREPARATION, Family.TRACE)


def _prepares_weights(op: Op) -> bool:
    return traits_of(op.name).family is Family.WEIGHT_PREPARATION


def _leaves_l1(was: Value, now: Value) -> bool:
    """Whether it goes to interleaved DRAM, and stays as it is otherwise."""
    if not isinstance(was.type, TensorType) or was.type.buffer is not Buffer.L1:
        return False
    old = was.tensor
    new = now.tensor
    is_the_same = (old.shape, old.dtype, old.tiled) == (new.shape, new.dtype, new.tiled)
    return is_the_same and new.buffer is Buffer.DRAM and new.shard is None


def _remarks(index: ProgramIndex, wanted: _Wanted) -> Iterator[str]:
    yield _NEEDS_THE_OPTIMIZER
    if wanted.only_copied:
        yield _THROUGHOUT
    if any(traits_of(op.name).family not in (Family.MATMUL, Family.CONVOLUTION) for op in wanted.in_dram.values()):
        yield _NOT_BINDING
    named = [op for name in {*wanted.in_dram, *wanted.configs} for op in index.named(name)]
    placed = _count_by_name(op for op in named if _is_placed_by_the_optimizer(op))
    convolutions = _count_by_name(op for op in named if op.name in _CONVOLUTIONS)
    reached = sum(placed[name] for name in wanted.in_dram) + sum(convolutions[name] for name in wanted.configs)
    if reached > len(wanted.in_dram) + len(wanted.configs):
        yield f"names repeat, so it reaches {counted(reached, 'op')}"


def _count_by_name(ops: Iterable[Op]) -> Counter[str | None]:
    return Counter(override_name(op.location) for op in ops)
