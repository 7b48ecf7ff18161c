"""The lexical rules of MLIR that every scanner here needs: strings and balanced brackets."""

import re

STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
COMMENT = r"//[^\n]*"
VALUE_NAME = r"%[\w$.-]+(?:\s*#\d+)?"
SYMBOL = rf"@(?:[\w$.-]+|{STRING})"

_BRACKET_OR_SEPARATOR = re.compile(rf"{STRING}|{COMMENT}|->|>=(?=\s*-?\d)|[<>(){{}}\[\],]")
_BRACKET = re.compile(rf"{STRING}|{COMMENT}|->|>=(?=\s*-?\d)|[<>(){{}}\[\]]")
_BRACE = re.compile(rf"{STRING}|{COMMENT}|[{{}}]")
_ESCAPE = re.compile(rb'\\([0-9A-Fa-f]{2}|[nt"\\])')
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_OPENERS, _CLOSERS = frozenset("<({["), frozenset(">)}]")


def bracket_end(text: str, start: int) -> int:
    """The position just past the bracket that closes the one at `start`; the end of the text if none does."""
    return _group_end(_BRACKET, text, start)


def brace_end(text: str, start: int) -> int:
    """`bracket_end` for the next brace. Much quicker, since it looks at nothing but braces."""
    return _group_end(_BRACE, text, start)


def _group_end(tokens: re.Pattern[str], text: str, start: int) -> int:
    depth = 0
    for token in tokens.finditer(text, start):
        if token[0] in _OPENERS:
            depth += 1
        elif token[0] in _CLOSERS:
            depth -= 1
            if depth <= 0:
                return token.end()
    return len(text)


def list_spans(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """Where each item of a comma-separated list starts and ends, white space left out."""
    end = len(text) if end is None else end
    cuts, depth = [start - 1], 0
    for token in _BRACKET_OR_SEPARATOR.finditer(text, start, end):
        if token[0] in _OPENERS:
            depth += 1
        elif token[0] in _CLOSERS:
            depth -= 1
        elif token[0] == "," and depth == 0:
            cuts.append(token.start())
    spans = []
    for before, after in zip(cuts, [*cuts[1:], end], strict=True):
        item = text[before + 1 : after]
        if item.strip():
            spans.append((after - len(item.lstrip()), before + 1 + len(item.rstrip())))
    return spans


def split_list(text: str) -> list[str]:
    return [text[start:end] for start, end in list_spans(text)]


def unquote(literal: str) -> str:
    body = literal[1:-1]
    if "\\" not in body:
        return body
    raw = _ESCAPE.sub(lambda m: _NAMED_ESCAPES.get(m[1]) or bytes([int(m[1], 16)]), body.encode(errors="replace"))
    return raw.decode(errors="replace")


def quote(text: str) -> str:
    """A string literal, as MLIR prints it."""
    raw = text.encode(errors="replace")
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in raw) + '"'


def symbol(name: str) -> str:
    return "@" + (name if re.fullmatch(r"[A-Za-z_][\w$.]*", name, re.ASCII) else quote(name))


class Cursor:
    """Reads an op's text piece by piece. Each method skips white space, and returns "" if its piece is not next."""

    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position

    def take(self, pattern: str) -> str:
        match = re.compile(rf"\s*({pattern})").match(self.text, self.position)
        if not match:
            return ""
        self.position = match.end()
        return match[1]

    def group(self, opener: str) -> str:
        """A bracket, what it holds, and its partner."""
        if not self.take(re.escape(opener)):
            return ""
        start = self.position - len(opener)
        self.position = bracket_end(self.text, start)
        return self.text[start : self.position]

    def values(self) -> str:
        return self.take(rf"{VALUE_NAME}(?:\s*,\s*{VALUE_NAME})*")

    def type(self) -> str:
        name = self.take(r"!?[A-Za-z_][\w$.]*")
        return name + self.group("<") if name else ""

    def skip_attribute(self) -> None:
        """Move past one attribute or type of any kind, over however many lines it runs."""
        while True:
            self.take("-")
            head = self.take(rf"{STRING}|{SYMBOL}|\d+\.\d*[eE][-+]?\d+|[#!]?[\w$.]+")
            if head == "distinct":
                self.group("[")
            if head:
                self.group("(" if head == "loc" else "<")
            elif not (self.group("[") or self.group("{") or self.group("(")):
                return
            if not self.take("::|:|->"):
                return

    def types(self) -> list[str]:
        types = [self.type()]
        while self.take(","):
            types.append(self.type())
        return types

    def function_type(self) -> str:
        inputs = self.group("(")
        self.take("->")
        return f"{inputs} -> {self.group('(') or self.type()}"
