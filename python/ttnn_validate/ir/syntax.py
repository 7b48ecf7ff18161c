"""The lexical rules of MLIR that every scanner here needs: strings and balanced brackets."""

import re
from itertools import pairwise

STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
COMMENT = r"//[^\n]*"
VALUE_NAME = r"%[\w$.-]+(?:\s*#\d+)?"
SYMBOL = rf"@(?:[\w$.-]+|{STRING})"
OPENERS = frozenset("<({[")
CLOSERS = frozenset(">)}]")

_BRACKET_OR_SEPARATOR = re.compile(rf"{STRING}|{COMMENT}|->|>=(?=\s*-?\d)|[<>(){{}}\[\],]")
_BRACKET = re.compile(rf"{STRING}|{COMMENT}|->|>=(?=\s*-?\d)|[<>(){{}}\[\]]")
_BRACE = re.compile(rf"{STRING}|{COMMENT}|[{{}}]")
_ESCAPE = re.compile(rb'\\([0-9A-Fa-f]{2}|[nt"\\])')
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_BARE_IDENTIFIER = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_UNESCAPED_BYTES = frozenset(range(ord(" "), ord("~") + 1)) - frozenset(b'"\\')


def bracket_end(text: str, start: int) -> int:
    """The position just past the bracket that closes the one at `start`; the end of the text if none does."""
    return _group_end(_BRACKET, text, start)


def brace_end(text: str, start: int) -> int:
    """`bracket_end` for the next brace. Much quicker, since it looks at nothing but braces."""
    return _group_end(_BRACE, text, start)


def _group_end(tokens: re.Pattern[str], text: str, start: int) -> int:
    depth = 0
    for token in tokens.finditer(text, start):
        if text[token.start()] == '"':
            # It may be a huge constant, which `token[0]` would copy.
            continue
        if token[0] in OPENERS:
            depth += 1
        elif token[0] in CLOSERS:
            depth -= 1
            if depth <= 0:
                return token.end()
    return len(text)


def list_spans(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """Where each item of a comma-separated list starts and ends, white space left out."""
    end = len(text) if end is None else end
    commas = []
    depth = 0
    for token in _BRACKET_OR_SEPARATOR.finditer(text, start, end):
        if token[0] in OPENERS:
            depth += 1
        elif token[0] in CLOSERS:
            depth -= 1
        elif token[0] == "," and depth == 0:
            commas.append(token.start())
    spans = []
    for before, after in pairwise([start - 1, *commas, end]):
        item = text[before + 1 : after]
        if item.strip():
            item_start = after - len(item.lstrip())
            item_end = before + 1 + len(item.rstrip())
            spans.append((item_start, item_end))
    return spans


def split_list(text: str) -> list[str]:
    return [text[start:end] for start, end in list_spans(text)]


def unquote(literal: str) -> str:
    body = literal[1:-1]
    if "\\" not in body:
        return body
    raw = _ESCAPE.sub(_unescaped, body.encode(errors="replace"))
    return raw.decode(errors="replace")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return _NAMED_ESCAPES[code] if code in _NAMED_ESCAPES else bytes([int(code, 16)])


def quote(text: str) -> str:
    """A string literal, as MLIR prints it."""
    raw = text.encode(errors="replace")
    body = "".join(chr(byte) if byte in _UNESCAPED_BYTES else f"\\{byte:02X}" for byte in raw)
    return f'"{body}"'


def identifier(name: str) -> str:
    """A name, in quotes if MLIR needs them."""
    return name if _BARE_IDENTIFIER.fullmatch(name) else quote(name)


def symbol(name: str) -> str:
    return f"@{identifier(name)}"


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
        results = self.group("(") or self.type()
        return f"{inputs} -> {results}"
