"""Works out which pieces of a module's text a list of edits replaces, and by what."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ..model.edits import Edit, Insert, Redefine, Remove, Rewrite
from ..model.program import Op, Value
from ..model.types import Type
from .attributes import split_dictionary
from .module import Module
from .op_index import OpIndex, value_ids
from .op_text import OpText, Span
from .printer import TypeSpeller, is_discardable, layout_text, print_dictionaries, print_op
from .syntax import bracket_end

_LAYOUT_NAME = re.compile(r"#ttnn\.ttnn_layout(?=<)")
_FRESH_NAME = re.compile(r"%fix\d+")
_MOST_SPACE_REMOVED = 200


class Splice(NamedTuple):
    """Text that takes the place of the original's from `start` to `end`."""

    start: int
    end: int
    text: str


def splices_for(index: OpIndex, edits: Sequence[Edit]) -> Iterator[Splice]:
    return _Splicer(index, edits).splices()


class _Splicer:
    """Keeps the names, types and aliases that one list of edits brings in."""

    def __init__(self, index: OpIndex, edits: Sequence[Edit]) -> None:
        self._index = index
        self._edits = edits
        self._module = index.module
        self._fresh_names = _fresh_names(index.module.text)
        self._names: dict[int, str] = {}
        self._new_types: dict[int, Type] = {}
        for edit in edits:
            if isinstance(edit, Insert | Rewrite):
                self._new_types.update((value.id, value.type) for value in edit.op.results)
        alias_ends = _ttnn_alias_ends(index.module)
        self._last_alias_end = max(alias_ends.values(), default=0)
        self._speller: TypeSpeller | None = None
        """None for a module that spells its layouts out."""
        if alias_ends:
            known = {name: index.module.spelled[name] for name in alias_ends}
            self._speller = TypeSpeller(known, taken=index.module.aliases.definitions)

    def splices(self) -> Iterator[Splice]:
        rewrites = self._rewrites()
        removed = {edit.op_id for edit in self._edits if isinstance(edit, Remove)}
        for edit in self._edits:
            if isinstance(edit, Insert):
                yield self._insertion(edit)
            elif isinstance(edit, Redefine):
                yield from self._redefinition(edit)
        for op_id in removed:
            yield self._removal(self._index.op_text(op_id))
        for op_id, op in rewrites.items():
            if op_id not in removed:
                yield from self._changes(self._index.ops[op_id], op, self._index.op_text(op_id))
        if self._speller and self._speller.definitions:
            definitions = "".join(f"\n{definition}" for definition in self._speller.definitions)
            yield Splice(self._last_alias_end, self._last_alias_end, definitions)

    def _rewrites(self) -> dict[int, Op]:
        """By id, the ops that edits rewrite, and those that use a value whose name or type changes."""
        rewrites = {edit.op.id: edit.op for edit in self._edits if isinstance(edit, Rewrite)}
        for op in list(rewrites.values()):
            old_results = self._index.ops[op.id].results
            # One of several results cannot hand its name (%4#1) to an inserted op.
            renamed = len(old_results) > 1 and value_ids(old_results) != value_ids(op.results)
            for value in old_results:
                if renamed:
                    self._names[value.id] = next(self._fresh_names)
                if renamed or self._type(value) != value.type:
                    for user in self._index.users(value):
                        rewrites.setdefault(user.id, user)
        for edit in self._edits:
            results = self._index.ops[edit.op_id].results if isinstance(edit, Remove) else ()
            # Nor can those of an op that others replace.
            for value in results if len(results) > 1 else ():
                self._names[value.id] = next(self._fresh_names)
                for user in self._index.users(value):
                    rewrites.setdefault(user.id, user)
        return rewrites

    def _name(self, value: Value) -> str:
        if value.id not in self._names:
            self._names[value.id] = self._index.name(value) or next(self._fresh_names)
        return self._names[value.id]

    def _type(self, value: Value) -> Type:
        return self._new_types.get(value.id, value.type)

    def _spell(self, type: Type) -> str:
        return self._speller(type) if self._speller else type.text

    def _insertion(self, edit: Insert) -> Splice:
        start, _ = self._index.op_text(edit.before).results
        operands = tuple(Value(value.id, self._type(value)) for value in edit.op.operands)
        printed = print_op(replace(edit.op, operands=operands), self._name, self._spell)
        line_start = self._module.text.rfind("\n", 0, start) + 1
        before = self._module.text[line_start:start]
        if before.strip():
            # The next op does not begin its line, so the new one shares that line too.
            return Splice(start, start, f"{printed} ")
        return Splice(start, start, f"{printed}\n{before}")

    def _redefinition(self, edit: Redefine) -> Iterator[Splice]:
        code = self._module.code
        old = layout_text(edit.old)
        new = layout_text(edit.new)
        for found in _LAYOUT_NAME.finditer(code):
            end = bracket_end(code, found.end())
            if self._module.spelled[code[found.start() : end]] == old:
                yield Splice(found.start(), end, new)

    def _removal(self, old: OpText) -> Splice:
        """The op goes with the white space after it."""
        start, _ = old.results
        following = self._module.text[old.end : old.end + _MOST_SPACE_REMOVED]
        space = len(following) - len(following.lstrip())
        return Splice(start, old.end + space, "")

    def _changes(self, old: Op, new: Op, text: OpText) -> Iterator[Splice]:
        if value_ids(old.results) != value_ids(new.results):
            yield Splice(*text.results, ", ".join(map(self._name, new.results)))
        for span, value in zip(text.operands, new.operands, strict=True):
            yield Splice(*span, self._name(value))
        spans = text.operand_types + text.result_types
        for span, was, now in zip(spans, old.operands + old.results, new.operands + new.results, strict=True):
            if self._type(now) != was.type:
                yield Splice(*span, self._spell(self._type(now)))
        if new.attributes != old.attributes:
            yield self._attribute_change(old, new, text)

    def _attribute_change(self, old: Op, new: Op, text: OpText) -> Splice:
        """Entries that do not change keep their spelling, aliases and all."""
        properties = self._entries(text.properties)
        discardable = self._entries(text.attributes)
        for name in {*old.attributes, *new.attributes}:
            entries = discardable if name in discardable or is_discardable(name) else properties
            if name not in new.attributes:
                entries.pop(name, None)
            elif new.attributes.texts[name] != old.attributes.texts.get(name):
                entries[name] = new.attributes.texts[name]
        start, _ = text.properties
        _, end = text.attributes
        return Splice(start, end, print_dictionaries(dict(sorted(properties.items())), discardable))

    def _entries(self, span: Span) -> dict[str, str]:
        """The entries of the dictionary there, with or without angle brackets around it."""
        start, end = span
        _, _, opened = self._module.code[start:end].partition("{")
        body, _, _ = opened.rpartition("}")
        return split_dictionary(body)


def _fresh_names(text: str) -> Iterator[str]:
    taken = set(_FRESH_NAME.findall(text))
    for number in count():
        name = f"%fix{number}"
        if name not in taken:
            yield name


def _ttnn_alias_ends(module: Module) -> dict[str, int]:
    """Where each alias of a TTNN attribute ends, for those that stand above the first op and so can be used."""
    first_op = module.scan.sites[0].start
    return {
        name: end
        for name, end in module.scan.alias_ends.items()
        if end <= first_op and module.aliases.definitions[name].startswith("#ttnn.")
    }
