"""What differs between the old and the new form of one op."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..host.chip.compute import compute_of
from ..model.attributes import Dense, Raw, Struct, Symbol
from ..model.comparison import Difference
from ..model.location import Place
from ..model.program import Op, Value
from ..model.text import shortened
from ..model.types import TensorType
from ..model.wording import counted, dimensions, storage

COMPUTE_CONFIG = "compute_config"
_ABSENT = "none"
_LONGEST_VALUE = 80
_SAID_BY_THE_TYPES = frozenset({"dtype", "layout", "memory_config", "operandSegmentSizes", "output_dtype", "shape"})


def layout_differences(old: Op, new: Op) -> Iterator[Difference]:
    """Of an operand only the element type, since the op that makes it is listed too."""
    for number, before, after in _tensor_pairs(old.results, new.results):
        what = "result" if len(new.results) == 1 else f"result {number}"
        words = _storage_in_words(before, after), _storage_in_words(after, before)
        if words[0] != words[1]:
            yield Difference(new.name, what, *words, places=(new.place,))
    for number, before, after in _tensor_pairs(old.operands, new.operands):
        if before.dtype is not after.dtype:
            yield Difference(new.name, f"operand {number}", str(before.dtype), str(after.dtype), places=(new.place,))


def config_differences(old: Op, new: Op, archs: tuple[str, str]) -> Iterator[Difference]:
    """The compute config is the one that takes effect, which is TT-NN's default where the op names none."""
    if old.name != new.name:
        yield Difference(new.name, "op", old.name, new.name, places=(new.place,))
    before, after = dict(old.attributes), dict(new.attributes)
    is_product = traits_of(new.name).family in (Family.MATMUL, Family.CONVOLUTION)
    if is_product or COMPUTE_CONFIG in before or COMPUTE_CONFIG in after:
        before[COMPUTE_CONFIG] = Struct("", fields=asdict(compute_of(old, archs[0])))
        after[COMPUTE_CONFIG] = Struct("", fields=asdict(compute_of(new, archs[1])))
    for name in sorted((before.keys() | after.keys()) - _SAID_BY_THE_TYPES):
        if before.get(name) != after.get(name):
            words = _values_in_words(before.get(name), after.get(name))
            yield Difference(new.name, name, *words, places=(new.place,))


def grouped(differences: Iterable[Difference]) -> tuple[Difference, ...]:
    """Like ones as one, the commonest first."""
    places: dict[Difference, list[Place]] = defaultdict(list)
    for difference in differences:
        places[replace(difference, places=())] += difference.places
    groups = [replace(difference, places=tuple(found)) for difference, found in places.items()]
    return tuple(sorted(groups, key=lambda group: -len(group.places)))


def _tensor_pairs(old: Iterable[Value], new: Iterable[Value]) -> Iterator[tuple[int, TensorType, TensorType]]:
    for number, (before, after) in enumerate(zip(old, new, strict=False)):
        if isinstance(before.type, TensorType) and isinstance(after.type, TensorType):
            yield number, before.type, after.type


def _storage_in_words(type: TensorType, other: TensorType) -> str:
    """With no more detail than tells it from the other, so that like changes fall into one group."""
    words = storage(type)
    if type.dtype is not other.dtype:
        words = f"{type.dtype}, {words}"
    if type.shard and storage(type) == storage(other) and type.shard != other.shard:
        cores = counted(sum(cores.size for cores in type.shard.cores), "core")
        words += f", {dimensions(type.shard.shape)} on each of {cores}"
    return words


def _values_in_words(old: Any, new: Any) -> tuple[str, str]:
    """Of two configs of one kind, only the fields that differ."""
    if isinstance(old, Struct) and isinstance(new, Struct) and (old.name, old.args) == (new.name, new.args):
        names = [name for name in {**old.fields, **new.fields} if old.fields.get(name) != new.fields.get(name)]
        return _fields_in_words(old.fields, names), _fields_in_words(new.fields, names)
    return shortened(_in_words(old), _LONGEST_VALUE), shortened(_in_words(new), _LONGEST_VALUE)


def _fields_in_words(fields: Mapping[str, Any], names: Iterable[str]) -> str:
    return ", ".join(f"{name}={_in_words(fields[name])}" for name in names if name in fields) or _ABSENT


def _in_words(value: Any) -> str:
    match value:
        case None:
            return _ABSENT
        case bool():
            return str(value).lower()
        case tuple():
            return f"[{', '.join(map(_in_words, value))}]"
        case Struct(name=name, args=()) if name:
            return name
        case Struct():
            parts = [*map(_in_words, value.args), *(f"{name}={_in_words(each)}" for name, each in value.fields.items())]
            return f"<{', '.join(parts)}>"
        case Dense():
            return f"dense<{value.literal or '...'}>"
        case Symbol():
            return f"@{value.name}"
        case Raw():
            return value.text
    return str(value)
