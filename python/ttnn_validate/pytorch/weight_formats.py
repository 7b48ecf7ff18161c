"""The format in which each weight of a model is stored."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..formats.overrides import DEFAULT_SUFFIX, SPELLINGS, no_such_format, read_overrides
from ..model.errors import UsageError
from ..model.types import DType
from ..model.wording import counted, some_of

WeightFormat = str | Mapping[str, str] | os.PathLike[str]
"""One format for all weights, formats by globs of their names, or a JSON file of such."""
Ties = Mapping[str, Sequence[str]]
"""For each name of a model's weights, all the names of that tensor."""


def check_weight_format(weight_format: WeightFormat) -> None:
    """Raises `UsageError` if it makes no sense."""
    if _is_uniform(weight_format):
        return
    is_path = isinstance(weight_format, os.PathLike)
    if isinstance(weight_format, str):
        is_path = weight_format.endswith(".json") or os.path.isfile(weight_format)
    if not is_path and not isinstance(weight_format, Mapping):
        raise UsageError(f"{no_such_format(weight_format)}, or give a mapping or a .json file")
    read_overrides(weight_format)


def formats_by_name(weight_format: WeightFormat, ties: Ties) -> WeightFormat:
    """What `format_of` takes: the one format, or else a format for every name of the graph's weights."""
    if _is_uniform(weight_format):
        return weight_format
    overrides = read_overrides(weight_format)
    return {name: overrides.format_of(names) or DType.BF16 for name, names in ties.items()}


def format_of(weight_format: WeightFormat, name: str) -> DType:
    """The type in which to store the weight of this name. `weight_format` is from `formats_by_name`."""
    if isinstance(weight_format, Mapping):
        return SPELLINGS[weight_format.get(name, DType.BF16)]
    return SPELLINGS[os.fspath(weight_format)]


def override_notes(weight_format: WeightFormat, ties: Ties, multiplied: Collection[str]) -> Iterator[str]:
    """Where a mapping does less than it seems to. `multiplied` names the weights that can have a format."""
    if _is_uniform(weight_format):
        return
    overrides = read_overrides(weight_format)
    unmatched = overrides.unmatched(ties)
    for pattern in unmatched:
        example = f"; its weights have names such as '{next(iter(multiplied))}'" if multiplied else ""
        message = f"in weight_format, '{pattern}' matches no weight of the model{example}"
        # A misspelt name would otherwise pass unseen, in bf16.
        warnings.warn(message, stacklevel=1)
        yield message

    reachable = [alias for name in multiplied for alias in ties.get(name, ())]
    idle = [pattern for pattern in overrides.unmatched(reachable) if pattern not in unmatched]
    if idle:
        yield f"in weight_format, {some_of(idle)} had no effect, as only products and convolutions take a format"
    missed = [name for name in multiplied if overrides.format_of(ties.get(name, ())) is None]
    if missed and overrides.default not in (None, DType.BF16):
        which = f"{counted(len(missed), 'weight')} in bf16: {some_of(missed)}"
        yield f"the default of weight_format is only for names that end in '{DEFAULT_SUFFIX}', which leaves {which}"


def _is_uniform(weight_format: WeightFormat) -> bool:
    return isinstance(weight_format, str) and weight_format in SPELLINGS
