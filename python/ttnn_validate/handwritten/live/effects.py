"""What a call does to the contents of tensors: those that it makes, and those that it writes in place."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...dialect.traits import traits_of
from ...host.exact import Array, NotComputable
from ...host.interpreter import as_held
from ...host.mesh import PerChip
from ...model.types import TensorType
from ..journal import FREES, Note
from .calls import ScriptCall
from .computing import Computer, Tell
from .contents import Content, Recipe, loaded, mapped, unknown
from .lifting.table import CONVERSIONS, RESHAPES, ROWS
from .tracking import Tracked

_BLANKS = frozenset({"allocate_tensor_on_device", "empty", "empty_like"})
_COPIES = frozenset({"assign", "copy", "copy_host_to_device_tensor"})
"""They write their first tensor into their second."""
_CONVOLUTIONS = frozenset({"conv1d", "conv2d", "conv_transpose2d"})
PREPARATIONS = frozenset(
    {"prepare_conv_bias", "prepare_conv_weights", "prepare_conv_transpose2d_bias", "prepare_conv_transpose2d_weights"}
)
_MAY_RETURN_THEIR_OPERAND = frozenset(
    {*CONVERSIONS, *RESHAPES, "concat", "pad", "permute", "repeat", "slice", "transpose"}
)
_BY_CHIP = "get_device_tensors"
_MAY_BE_WRITTEN = "it may write this tensor in place"


@dataclass(frozen=True, kw_only=True)
class Effect:
    """One call with its tensors. A trace applies it again, to whatever the operands hold by then."""

    call: ScriptCall
    operands: Sequence[Tracked]
    results: Sequence[Tracked]
    upload: Callable[[], Array] | None
    """Gives the data, for a call that takes it from outside TT-NN."""
    computer: Computer
    tell: Tell

    def apply(self) -> None:
        name = self.call.name
        if name in FREES:
            return
        if name == _BY_CHIP:
            self._split_by_chip()
        elif name in _COPIES and len(self.operands) == 2:
            self._copy()
        elif written := _written_by(name):
            self._write(self.operands[written[0]], Content(self._recipe(written)))
        else:
            contents = self._contents()
            self._doubt_operands()
            for result, content in zip(self.results, contents, strict=True):
                if name in _MAY_RETURN_THEIR_OPERAND and not self.call.destinations:
                    result.content = content
                else:
                    self._write(result, content)

    def _contents(self) -> list[Content]:
        call = self.call
        if self.upload:
            return [loaded(self.upload, call=call.number, subject=call.subject)]
        if call.name in _BLANKS:
            blank = loaded(self._zeros, call=call.number, subject=call.subject)
            return [replace(blank, is_blank=True)]
        if call.name in PREPARATIONS and call.kwargs.get("mirror_kernel", True):
            return [replace(self.operands[0].content, is_prepared=True)]
        if call.name in CONVERSIONS and (call.prepared or _is_unchanged(call)):
            return [self.operands[0].content]
        recipe = self._recipe()
        contents = [Content(recipe, index) for index in range(len(self.results))]
        if call.name in _CONVOLUTIONS:
            weights = [call.kwargs.get(name) for name in ("weight_tensor", "bias_tensor")]
            returned = [self.operands[each.position].content for each in weights if each][: len(contents) - 1]
            contents[1:] = [replace(content, is_prepared=True) for content in returned]
        return contents

    def _recipe(self, written: Sequence[int] = ()) -> Recipe:
        call = self.call
        operands = [operand.content for operand in self.operands]
        for position in call.destinations:
            # What it held does not matter, and may not be known.
            zeros = partial(_zeros_of, call.operands[position])
            operands[position] = loaded(zeros, call=call.number, subject=call.subject)
        compute = partial(self.computer.compute, call, written, self.tell)
        return Recipe(compute, operands, call=call.number, subject=call.subject)

    def _zeros(self) -> Array:
        self.tell(Note("a tensor that nothing had written was taken to hold zeros; on a card it holds anything"))
        return _zeros_of(self.call.results[0])

    def _copy(self) -> None:
        source, destination = self.operands
        content = source.content
        if source.type.dtype is not destination.type.dtype:
            expression = replace(self.call.expression, function="typecast")
            cast = replace(self.call, expression=expression, results=[destination.type], is_described=False)
            content = Content(replace(self, call=cast, operands=[source, source])._recipe())
        elif source.type.shape != destination.type.shape:
            content = self._unknown("it copies a tensor into one of another shape")
        self._write(destination, content)

    def _split_by_chip(self) -> None:
        for chip, result in enumerate(self.results):
            result.content = mapped(self.operands[0].content, partial(_of_chip, chip, len(self.results)))
            result.is_one_chip_s = len(self.results) > 1

    def _doubt_operands(self) -> None:
        """Of a call that is not known here, no one can say which tensors it writes."""
        call = self.call
        if call.name in CONVERSIONS or call.name in RESHAPES or (call.name in ROWS and not call.kwargs.get("training")):
            return
        writes_any = not self.results or call.name == "generic_op"
        for position, operand in enumerate(self.operands):
            is_statistic = position and call.kwargs.get("training")
            if writes_any or is_statistic or (operand.content.is_blank and call.name not in _BLANKS):
                self._write(operand, self._unknown(_MAY_BE_WRITTEN))

    def _write(self, tensor: Tracked, content: Content) -> None:
        """All that share its buffer hold the new values."""
        tensor.content = content
        for alias in tensor.aliases:
            if alias is tensor:
                continue
            is_alike = (alias.type.volume, alias.type.tiled) == (tensor.type.volume, tensor.type.tiled)
            if not is_alike or alias.type.dtype is not tensor.type.dtype or alias.is_one_chip_s or tensor.is_one_chip_s:
                alias.content = self._unknown("it writes a buffer that another tensor sees in another way")
            elif alias.type.shape == tensor.type.shape:
                alias.content = content
            else:
                alias.content = mapped(content, partial(_reshaped, alias.type.shape))

    def _unknown(self, reason: str) -> Content:
        return unknown(reason, call=self.call.number, subject=self.call.subject)


def _written_by(name: str) -> tuple[int, ...]:
    return tuple(traits_of(ROWS[name].op).written_operands) if name in ROWS and "cache" in name else ()


def _is_unchanged(call: ScriptCall) -> bool:
    """Whether a conversion only moves a tensor between the host and the device."""
    source, result = call.operands[0], call.results[0]
    return source.on_host and (source.shape, source.dtype) == (result.shape, result.dtype)


def _zeros_of(type: TensorType) -> Array:
    return as_held(np.broadcast_to(0, type.shape), type)


def _reshaped(shape: tuple[int, ...], array: Array) -> Array:
    return array.reshape(array.shape[:2] + shape if isinstance(array, PerChip) else shape)


def _of_chip(chip: int, chips: int, array: Array) -> Array:
    if not isinstance(array, PerChip):
        return array
    by_chip = np.asarray(array).reshape(-1, *array.shape[2:])
    if len(by_chip) != chips:
        raise NotComputable("it stands on only some chips of the mesh")
    return np.asarray(by_chip[chip])
