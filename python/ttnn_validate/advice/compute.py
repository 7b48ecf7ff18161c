"""One compute config for all ops, which is the only way in which the compilers' options set one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from types import MappingProxyType

from ..dialect.attributes import config
from ..dialect.traits import traits_of
from ..dialect.vocabulary import FIDELITIES, Family
from ..handlers import Rewriter
from ..handlers.remedies.configs import set_fields
from ..handlers.remedies.precision import fit_subblocks_to_fp32
from ..host.chip.compute import compute_of
from ..model.edits import Edit, Rewrite
from ..model.program import Op, Program
from ..model.report import Fix
from ..model.wording import counted, listed
from .spelling import COMPUTE_OPTIONS, requested

Settings = Mapping[str, str]
"""Fields of a compute config, as MLIR writes them."""

_REACHED = frozenset(
    f"ttnn.{name}"
    for names in (
        "linear matmul max mean min softmax sum reduce_scatter rotary_embedding rotary_embedding_llama",
        "conv1d conv2d conv3d conv_transpose2d batch_norm_inference batch_norm_training",
        "rms_norm dit_rms_norm_unary_fused distributed_rms_norm rms_norm_pre_all_gather",
        "layer_norm_pre_all_gather layer_norm_post_all_gather",
    )
    for name in names.split()
)
"""The ops whose config tt-mlir sets from its options. `layer_norm` and attention are not among them."""
_CONFIG = "compute_config"
_FIDELITY = "math_fidelity"
_FP32 = "fp32_dest_acc_en"
_HIGHEST = MappingProxyType({_FIDELITY: "hifi4", _FP32: "true"})
"""All that tt-xla has options for."""
_MOST_PRECISE = MappingProxyType({**_HIGHEST, "math_approx_mode": "false", "packer_l1_acc": "true"})


def changed_settings(program: Program, edits: Sequence[Edit], arch: str) -> dict[str, str]:
    """The fields that the edits change in the compute configs of ops that the options reach."""
    ops = list(program.ops())
    changed: dict[str, str] = {}
    for edit in edits:
        if isinstance(edit, Rewrite) and _is_reached(edit.op):
            before = asdict(compute_of(ops[edit.op.id], arch))
            if edit.op.attributes.texts.get(_CONFIG) != ops[edit.op.id].attributes.texts.get(_CONFIG):
                after = asdict(compute_of(edit.op, arch))
                changed |= {name: str(value).lower() for name, value in after.items() if value != before[name]}
    return changed


def settings_to_try(program: Program, changed: Settings, arch: str) -> Iterator[Settings]:
    """Configs for all ops that make the same change as a fix, or a greater one. The smallest comes first."""
    computes = [compute_of(op, arch) for op in program.ops() if _is_reached(op)]
    if not computes or not changed:
        return
    # A config replaces all of an op's defaults, so an option for one field alone would take others down to lofi.
    fidelities = [compute.math_fidelity for compute in computes] + [changed.get(_FIDELITY, FIDELITIES[0])]
    has_fp32 = any(compute.fp32_dest_acc_en for compute in computes)
    smallest = {_FIDELITY: max(fidelities, key=FIDELITIES.index), _FP32: str(has_fp32).lower()}
    smallest |= {name: value for name, value in changed.items() if name != _FIDELITY}
    seen: list[Settings] = []
    for settings in (smallest, _HIGHEST, _MOST_PRECISE):
        if settings not in seen:
            seen.append(settings)
            yield settings


def set_everywhere(rewriter: Rewriter, program: Program, settings: Settings) -> None:
    """Does what tt-mlir does with these options: it sets those fields, and leaves the others as they are."""
    for op in program.ops():
        if not _is_reached(op) and not _prepares_a_2d_convolution(op):
            continue
        if _CONFIG not in op.attributes:
            rewriter.set_attributes(op, {_CONFIG: config("device_compute_kernel_config")})
        set_fields(rewriter, op, attribute=_CONFIG, fields=settings)
        if settings[_FP32] == "true":
            fit_subblocks_to_fp32(rewriter, op)


def compute_fix(program: Program, settings: Settings) -> Fix:
    """The change in words and as options, before any trial."""
    fields = listed(f"{name} = {value}" for name, value in settings.items())
    count = sum(map(_is_reached, program.ops()))
    options = {COMPUTE_OPTIONS[name]: value for name, value in settings.items()}
    return requested(f"compile with {fields}, which reaches {counted(count, 'op')}", options)


def _is_reached(op: Op) -> bool:
    return op.name in _REACHED


def _prepares_a_2d_convolution(op: Op) -> bool:
    """Such an op must have its convolution's config."""
    return traits_of(op.name).family is Family.WEIGHT_PREPARATION and op.name != "ttnn.prepare_conv3d_weights"
