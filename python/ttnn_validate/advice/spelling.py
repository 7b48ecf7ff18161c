"""The options of tt-mlir's pipeline and of tt-xla, as each spells them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from ..model.location import Location
from ..model.report import CompilerOption, Fix

TT_MLIR = "tt-mlir"
TT_XLA = "tt-xla"

LEVEL = "optimization-level"
OUTPUT_LAYOUT = "override-output-layout"
CONVOLUTION_CONFIG = "override-conv2d-config"
WEIGHT_FORMAT = "experimental-weight-dtype"
CACHE_FORMAT = "experimental-kv-cache-dtype"
SAVE_DRAM = "enable-dram-space-saving-optimization-pass"
NO_FORMAT = "none"

COMPUTE_OPTIONS = MappingProxyType(
    {
        "math_fidelity": "compute-cfg-math-fidelity",
        "fp32_dest_acc_en": "compute-cfg-fp32-dest-acc-en",
        "math_approx_mode": "compute-cfg-math-approx-mode",
        "packer_l1_acc": "compute-cfg-packer-l1-acc",
    }
)
"""By the field of a compute config that each sets."""

# tt-xla mixes hyphens and underscores, and knows each name in one way only.
_IN_TT_XLA = MappingProxyType(
    {
        LEVEL: "optimization_level",
        WEIGHT_FORMAT: "experimental_weight_dtype",
        CACHE_FORMAT: "experimental-kv-cache-dtype",
        SAVE_DRAM: "experimental-enable-dram-space-saving-optimization",
        COMPUTE_OPTIONS["math_fidelity"]: "math_fidelity",
        COMPUTE_OPTIONS["fp32_dest_acc_en"]: "fp32_dest_acc_en",
    }
)

# An override has no escape for a comma or an equals sign. The rest would end the option, or mean something to a
# shell between double quotes.
_NAME_LOCATION = re.compile(r'loc\("([^,="\'`$!\\{}\x00-\x1f\x7f]+)"\s*[()]')


def requested(summary: str, settings: Mapping[str, str], remarks: Sequence[str] = ()) -> Fix:
    """Something to ask of the compiler for the whole graph, as it stands in a report before any trial."""
    return Fix(summary, options=spelled(settings, remarks))


def override_name(location: Location) -> str | None:
    """The name by which an override finds the op. None if it has none, or one that cannot be written there.

    tt-mlir looks at the outermost location only, so a name within a call site or a fused location does not count.
    """
    found = _NAME_LOCATION.match(location.text)
    return found[1] if found and found[1].isprintable() else None


def spelled(settings: Mapping[str, str], remarks: Sequence[str] = ()) -> tuple[CompilerOption, ...]:
    """The settings, which go by tt-mlir's names, for each compiler that has all of them."""
    pipeline = " ".join(f"{name}={_quoted(value)}" for name, value in settings.items())
    options = [CompilerOption(TT_MLIR, pipeline, tuple(remarks))]
    if all(name in _IN_TT_XLA for name in settings):
        dictionary = {_IN_TT_XLA[name]: _for_tt_xla(name, value) for name, value in settings.items()}
        options.append(CompilerOption(TT_XLA, json.dumps(dictionary), tuple(remarks)))
    return tuple(options)


def _quoted(value: str) -> str:
    return f"'{value}'" if " " in value else value


def _for_tt_xla(name: str, value: str) -> str:
    return "" if (name, value) == (WEIGHT_FORMAT, NO_FORMAT) else value
