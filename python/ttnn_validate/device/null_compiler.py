"""A stand-in for sfpi, TT-NN's RISC-V kernel compiler, which no package registry carries.

The mock device never runs a kernel, but TT-NN loads each one, so every link step must give a valid executable.
"""

from __future__ import annotations

import struct
from pathlib import Path

COMPILER_PATH = "runtime/sfpi/compiler/bin/riscv-tt-elf-g++"
_ENTRY_POINT = 0x8000
_NOP, _RET = 0x00000013, 0x00008067
_HEADER_SIZE, _SEGMENT_SIZE, _SECTION_SIZE = 52, 32, 40
_PROGBITS, _SYMTAB, _STRTAB, _RELA = 1, 2, 3, 4

# TT-NN starts this thousands of times, so it uses builtins only.
_SCRIPT = """#!/bin/sh
output= rules= flag=
for word; do
    case $flag in -o) output=$word ;; -MF) rules=$word ;; esac
    case $word in --version) echo 'ttnn-validate null compiler 1'; exit ;; esac
    flag=$word
done
case $output in '') ;; *.elf*) printf '{executable}' >"$output" ;; *) : >"$output" ;; esac
[ -z "$rules" ] || echo "$output: $0" >"$rules"
"""


def install_null_compiler(runtime_root: Path) -> None:
    compiler = runtime_root / COMPILER_PATH
    compiler.parent.mkdir(parents=True)
    compiler.write_text(null_compiler_source())
    compiler.chmod(0o755)


def null_compiler_source() -> str:
    return _SCRIPT.format(executable="".join(f"\\{byte:o}" for byte in empty_kernel()))


def empty_kernel() -> bytes:
    """The smallest 32-bit RISC-V executable that TT-NN's loader accepts."""
    names = b"\0.text\0.symtab\0.strtab\0.shstrtab\0.rela.text\0"
    code = struct.pack("<4I", _NOP, _RET, _NOP, _RET)
    symbols = bytes(16) + struct.pack("<IIIBBH", 1, _ENTRY_POINT, len(code), 0x12, 0, 1)
    # name, type, flags, address, contents, link, info, size of an entry
    sections = [
        (b".text", _PROGBITS, 0x6, _ENTRY_POINT, code, 0, 0, 0),
        (b".symtab", _SYMTAB, 0, 0, symbols, 3, 1, 16),
        (b".strtab", _STRTAB, 0, 0, b"\0_start\0", 0, 0, 0),
        (b".shstrtab", _STRTAB, 0, 0, names, 0, 0, 0),
        (b".rela.text", _RELA, 0x40, 0, struct.pack("<IIi", _ENTRY_POINT, 0, 0), 2, 1, 12),
    ]
    first = _HEADER_SIZE + _SEGMENT_SIZE
    body, table = b"", bytes(_SECTION_SIZE)
    for name, type, flags, address, contents, link, info, entry_size in sections:
        place = (first + len(body), len(contents))
        table += struct.pack("<10I", names.index(name), type, flags, address, *place, link, info, 4, entry_size)
        body += contents + bytes(-len(contents) % 4)
    header = b"\x7fELF\x01\x01\x01" + bytes(9)
    header += struct.pack("<HHIIIII", 2, 243, 1, _ENTRY_POINT, _HEADER_SIZE, first + len(body), 0)
    header += struct.pack("<6H", _HEADER_SIZE, _SEGMENT_SIZE, 1, _SECTION_SIZE, len(sections) + 1, 4)
    segment = struct.pack("<8I", 1, first, _ENTRY_POINT, _ENTRY_POINT, len(code), len(code), 0x5, 4)
    return header + segment + body + table
