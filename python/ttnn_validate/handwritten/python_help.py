"""Words the edits that handlers propose as changes to a script. None of them is tried."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from types import MappingProxyType

from ..device.bindings.configs import conv2d_slice_config
from ..device.tensors import DATA_TYPES
from ..handlers import Proposal
from ..handlers.rewriter import Inapplicable, Rewriter
from ..model.attributes import Struct
from ..model.edits import Edit, Insert, Remove, Rewrite
from ..model.program import Op, Program
from ..model.report import Fix
from ..model.schedule import DEALLOCATE, RETURN
from ..model.types import TensorType
from ..model.wording import listed
from ..validation.problems import Problem

_MOST_FIXES = 2
_MOST_CHANGES = 3
_KEYWORDS = MappingProxyType(
    {
        "compute_config": "compute_kernel_config",
        "conv2d_config": "conv_config",
        "conv2d_slice_config": "slice_config",
        "matmul_program_config": "program_config",
    }
)


def python_fixes(problem: Problem) -> list[Fix]:
    fixes: dict[str, Fix] = {}
    for proposal in _proposals(problem):
        changes = _changes(problem.case.program.functions[0].ops, _edits(problem.case.program, proposal))
        if changes and len(fixes) < _MOST_FIXES:
            summary = proposal.summary if len(changes) > _MOST_CHANGES else "; ".join(changes)
            fixes.setdefault(summary, Fix(str(summary), lowers_precision=proposal.lowers_precision, by_hand=True))
        if len(fixes) == _MOST_FIXES:
            break
    return list(fixes.values())


def _proposals(problem: Problem) -> Iterator[Proposal]:
    """A call that was refused has no result, and a handler that looks for one has no more to propose."""
    try:
        yield from problem.handler.propose(problem.case)
    except LookupError:
        return


def _edits(program: Program, proposal: Proposal) -> Sequence[Edit]:
    """A rewrite is left out, since only a trial shows that it is equal."""
    rewriter = Rewriter(program)
    try:
        proposal.edit(rewriter)
        return () if proposal.rewrite else rewriter.edits()
    except (Inapplicable, LookupError):
        return ()


def _changes(ops: Sequence[Op], edits: Sequence[Edit]) -> list[str]:
    """None for edits that cannot be put as changes to single lines, such as moving a tensor away and back."""
    inserted = [edit for edit in edits if isinstance(edit, Insert)]
    frees = [edit for edit in inserted if edit.op.name == DEALLOCATE and edit.op.operands[0].id >= 0]
    if frees and len(frees) < len(inserted):
        return []
    verb = (
        "move the deallocation of" if any(isinstance(edit, Remove) for edit in edits) else "call `ttnn.deallocate` on"
    )
    changes = [f"{verb} {_tensor_in_words(ops, edit.op)} after line {ops[edit.before - 1].line}" for edit in frees]
    for edit in edits:
        if isinstance(edit, Rewrite) and edit.op.name != RETURN:
            changes += _rewritten(ops[edit.op.id], edit.op)
    return list(dict.fromkeys(changes))


def _rewritten(old: Op, new: Op) -> Iterator[str]:
    converted: dict[str, list[str]] = {}
    for position, (before, after) in enumerate(zip(old.operands, new.operands, strict=False), start=1):
        # An operand that keeps its value has changed where it is made.
        if before.id != after.id:
            for call in _conversions(before.tensor, after.tensor):
                converted.setdefault(call, []).append(str(position))
    for call, positions in converted.items():
        yield f"pass tensor{'s' * (len(positions) > 1)} {listed(positions)} of line {old.line} through `{call}`"
    for before, after in zip(old.results, new.results, strict=False):
        for keyword in _keywords(before.tensor, after.tensor):
            yield f"`{keyword}` at line {old.line}"
    for name in sorted(old.attributes.keys() | new.attributes.keys()):
        if name in _KEYWORDS and name not in new.attributes:
            yield f"`{_KEYWORDS[name]}=None` at line {old.line}"
        elif name == "conv2d_slice_config" and old.attributes.get(name) != new.attributes[name]:
            yield f"`slice_config={_slice_config(new.attributes[name])}` at line {old.line}"
        elif name in _KEYWORDS and old.attributes.get(name) != new.attributes[name]:
            yield f"{_fields_in_words(old, new, name)} in the `{_KEYWORDS[name]}` of line {old.line}"


def _fields_in_words(old: Op, new: Op, name: str) -> str:
    before = getattr(old.attributes.get(name), "fields", {})
    after = new.attributes[name]
    changed = [f"`{key}={value}`" for key, value in after.fields.items() if before.get(key) != value]
    return ", ".join(changed or ["the defaults"])


def _keywords(old: TensorType, new: TensorType) -> Iterator[str]:
    if (old.buffer, old.shard) != (new.buffer, new.shard):
        yield f"memory_config={_memory_config(new)}"
    if old.dtype is not new.dtype:
        yield f"dtype={_dtype(new)}"
    if old.tiled != new.tiled:
        yield f"layout={_layout(new)}"


def _conversions(old: TensorType, new: TensorType) -> Iterator[str]:
    if old.on_host and not new.on_host:
        yield "ttnn.to_device(x, device)"
    elif new.on_host and not old.on_host:
        yield "ttnn.from_device(x)"
    elif (old.buffer, old.shard) != (new.buffer, new.shard):
        yield f"ttnn.to_memory_config(x, {_memory_config(new)})"
    if old.tiled != new.tiled:
        yield f"ttnn.to_layout(x, {_layout(new)})"
    if old.dtype is not new.dtype:
        yield f"ttnn.typecast(x, {_dtype(new)})"


def _slice_config(attribute: Struct) -> str:
    fields = conv2d_slice_config(attribute).kwargs
    return f"ttnn.Conv2dSliceConfig(slice_type=ttnn.{fields['slice_type'].path}, num_slices={fields['num_slices']})"


def _memory_config(type: TensorType) -> str:
    if type.shard and type.layout:
        strategy = type.layout.memory_layout.name.removesuffix("_SHARDED")
        return f"ttnn.create_sharded_memory_config({type.shard.shape}, ..., ttnn.ShardStrategy.{strategy}, ...)"
    return f"ttnn.{type.buffer.name}_MEMORY_CONFIG"


def _dtype(type: TensorType) -> str:
    return f"ttnn.{DATA_TYPES[type.dtype].lower()}"


def _layout(type: TensorType) -> str:
    return "ttnn.TILE_LAYOUT" if type.tiled else "ttnn.ROW_MAJOR_LAYOUT"


def _tensor_in_words(ops: Sequence[Op], deallocation: Op) -> str:
    maker = next((op for op in ops if deallocation.operands[0] in op.results), None)
    return f"the result of line {maker.line}" if maker else "its operand"
