"""Splices edits into a module's own text, changing only the lines that they must."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from ..model.edits import Edit, Insert, Redefine, Remove, Rewrite
from ..model.errors import TranslationError
from ..model.program import Op, Value
from ..model.types import Type
from .attributes import join_dictionary, split_dictionary
from .module import Module
from .op_text import OpText, Span, read_op_text
from .printer import TypeSpeller, layout_text, print_op
from .reader import read_program_and_sites
from .syntax import bracket_end

_Splice = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Edited:
    text: str
    origins: tuple[int, ...]
    """For each op id of the new text, the id of the op that it was, or that it was inserted before."""
    inserted: frozenset[int]


class Editor:
    """Applies any number of edit lists, each to the original. A value's users follow a change of its type."""

    def __init__(self, module: Module) -> None:
        self.module = module
        program, self.sites = read_program_and_sites(module)
        self.ops = list(program.ops())
        self.definers = {value.id: op for op in self.ops for value in op.results}
        self.users: dict[int, list[Op]] = {}
        for op in self.ops:
            for value in op.operands:
                self.users.setdefault(value.id, []).append(op)

    def apply(self, edits: Sequence[Edit]) -> Edited:
        pieces, position = [], 0
        for start, end, replacement in sorted(_Application(self, edits).splices(), key=lambda splice: splice[:2]):
            pieces += [self.module.text[position:start], replacement]
            position = max(position, end)
        removed = {edit.op_id for edit in edits if isinstance(edit, Remove)}
        order = [(edit.before, 0) for edit in edits if isinstance(edit, Insert)]
        order = sorted(order + [(op.id, 1) for op in self.ops if op.id not in removed])
        inserted = frozenset(new for new, (_, original) in enumerate(order) if not original)
        return Edited("".join([*pieces, self.module.text[position:]]), tuple(old for old, _ in order), inserted)

    def op_text(self, op_id: int) -> OpText:
        site = self.sites[op_id]
        if site is None:
            raise TranslationError(f"cannot find '{self.ops[op_id].name}' in the text", self.ops[op_id].line)
        return read_op_text(self.module.code, site)

    def name(self, value_id: int) -> str | None:
        """What the text calls a value; None for one that an edit makes."""
        if definer := self.definers.get(value_id):
            return self.op_text(definer.id).result_names[[value.id for value in definer.results].index(value_id)]
        for user in self.users.get(value_id, ()):
            span = self.op_text(user.id).operands[[value.id for value in user.operands].index(value_id)]
            return "".join(self.module.code[slice(*span)].split())
        return None


class _Application:
    def __init__(self, editor: Editor, edits: Sequence[Edit]) -> None:
        self._editor = editor
        self._edits = edits
        self._text = editor.module.text
        self._code = editor.module.code
        self._fresh_names = (name for number in count() if (name := f"%fix{number}") not in self._text)
        self._names: dict[int, str] = {}
        self._types = {value.id: value.type for e in edits if isinstance(e, Insert | Rewrite) for value in e.op.results}
        module = editor.module
        first_op = module.scan.sites[0].start
        self._above = {name: end for name, end in module.scan.alias_ends.items() if end <= first_op}
        layouts = (name for name in self._above if module.aliases.definitions[name].startswith("#ttnn."))
        known = {name: module.spelled[name] for name in layouts}
        self._speller = TypeSpeller(known, module.aliases.definitions) if known else None
        self._last_alias_end = max((self._above[name] for name in known), default=0)

    def splices(self) -> Iterator[_Splice]:
        editor = self._editor
        rewrites = {edit.op.id: edit.op for edit in self._edits if isinstance(edit, Rewrite)}
        removed = {edit.op_id for edit in self._edits if isinstance(edit, Remove)}
        for op in list(rewrites.values()):
            old = editor.ops[op.id].results
            # One of several results cannot hand its name (%4#1) to an inserted op.
            renamed = len(old) > 1 and [value.id for value in old] != [value.id for value in op.results]
            for value in old:
                if renamed:
                    self._names[value.id] = next(self._fresh_names)
                if renamed or self._type(value) != value.type:
                    for user in editor.users.get(value.id, ()):
                        rewrites.setdefault(user.id, user)
        for edit in self._edits:
            if isinstance(edit, Insert):
                yield self._insertion(edit)
            elif isinstance(edit, Redefine):
                yield from self._redefinition(edit)
        for op_id in removed:
            yield self._removal(editor.op_text(op_id))
        for op_id, op in rewrites.items():
            if op_id not in removed:
                yield from self._changes(editor.ops[op_id], op, editor.op_text(op_id))
        if self._speller and self._speller.definitions:
            yield self._last_alias_end, self._last_alias_end, "".join(f"\n{d}" for d in self._speller.definitions)

    def _name(self, value: Value) -> str:
        if value.id not in self._names:
            self._names[value.id] = self._editor.name(value.id) or next(self._fresh_names)
        return self._names[value.id]

    def _type(self, value: Value) -> Type:
        return self._types.get(value.id, value.type)

    def _spell(self, type: Type) -> str:
        return self._speller(type) if self._speller else type.text

    def _indentation(self, start: int) -> str | None:
        """None if the op does not begin its line."""
        before = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        return None if before.strip() else before

    def _insertion(self, edit: Insert) -> _Splice:
        start, op = self._editor.op_text(edit.before).results[0], edit.op
        operands = tuple(Value(value.id, self._type(value)) for value in op.operands)
        line = print_op(Op(-1, op.name, operands, op.results, op.attributes, op.location), self._name, self._spell)
        indentation = self._indentation(start)
        return (start, start, f"{line} ") if indentation is None else (start, start, f"{line}\n{indentation}")

    def _redefinition(self, edit: Redefine) -> Iterator[_Splice]:
        module, old, new = self._editor.module, layout_text(edit.old), layout_text(edit.new)
        for found in re.finditer(r"#ttnn\.ttnn_layout(?=<)", self._code):
            end = bracket_end(self._code, found.end())
            if module.spelled[self._code[found.start() : end]] == old:
                yield found.start(), end, new

    def _removal(self, old: OpText) -> _Splice:
        following = self._text[old.end : old.end + 200]
        return old.results[0], old.end + len(following) - len(following.lstrip()), ""

    def _changes(self, old: Op, new: Op, text: OpText) -> Iterator[_Splice]:
        if [value.id for value in old.results] != [value.id for value in new.results]:
            yield *text.results, ", ".join(map(self._name, new.results))
        for span, value in zip(text.operands, new.operands, strict=True):
            yield *span, self._name(value)
        spans = text.operand_types + text.result_types
        for span, was, now in zip(spans, old.operands + old.results, new.operands + new.results, strict=True):
            if self._type(now) != was.type:
                yield *span, self._spell(self._type(now))
        if new.attributes != old.attributes:
            yield from self._attribute_changes(old, new, text)

    def _attribute_changes(self, old: Op, new: Op, text: OpText) -> Iterator[_Splice]:
        properties, discardable = self._entries(text.properties), self._entries(text.attributes)
        for name in {*old.attributes, *new.attributes}:
            entries = discardable if name in discardable or "." in name else properties
            if name not in new.attributes:
                entries.pop(name, None)
            elif new.attributes.texts[name] != old.attributes.texts.get(name):
                entries[name] = new.attributes.texts[name]
        written = f" <{{{join_dictionary(dict(sorted(properties.items())))}}}>" if properties else ""
        written += f" {{{join_dictionary(discardable)}}}" if discardable else ""
        yield text.properties[0], text.attributes[1], written

    def _entries(self, span: Span) -> dict[str, str]:
        """Of the dictionary there, with or without angle brackets around it."""
        _, _, opened = self._code[slice(*span)].partition("{")
        body, _, _ = opened.rpartition("}")
        return split_dictionary(body)
