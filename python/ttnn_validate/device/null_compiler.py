"""A stand-in for sfpi, TT-NN's RISC-V kernel compiler, which no package registry carries.

The mock device never runs a kernel, but TT-NN loads each one, so every link step must give a valid executable.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass
from pathlib import Path

from .simulator import COMPILER_IN_SFPI, SFPI_IN_A_ROOT

COMPILER_PATH = f"{SFPI_IN_A_ROOT}/{COMPILER_IN_SFPI}"
_ENTRY_POINT = 0x8000
_NOP = 0x00000013
_RET = 0x00008067

# From the specification of 32-bit ELF, under its names.
_IDENTIFICATION = b"\x7fELF\x01\x01\x01" + bytes(9)
_HEADER_SIZE = 52
_SEGMENT_SIZE = 32
_SECTION_SIZE = 40
_SYMBOL_SIZE = 16
_ALIGNMENT = 4
_ET_EXEC = 2
_EM_RISCV = 243
_EV_CURRENT = 1
_PT_LOAD = 1
_PF_READ_EXECUTE = 0x5
_SHT_PROGBITS = 1
_SHT_SYMTAB = 2
_SHT_STRTAB = 3
_SHT_RELA = 4
_SHF_ALLOC_EXECINSTR = 0x6
_SHF_INFO_LINK = 0x40
_GLOBAL_FUNCTION = 0x12

# The numbers of the sections. Section 0 is always empty.
_TEXT, _SYMTAB, _STRTAB, _SHSTRTAB = range(1, 5)
_SECTION_NAMES = b"\0.text\0.symtab\0.strtab\0.shstrtab\0.rela.text\0"
_CONTENTS_OFFSET = _HEADER_SIZE + _SEGMENT_SIZE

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
    octal_escapes = "".join(f"\\{byte:o}" for byte in empty_kernel())
    return _SCRIPT.format(executable=octal_escapes)


@dataclass(frozen=True, slots=True)
class _Section:
    """One section of an ELF file, with the fields of its header."""

    name: bytes
    type: int
    contents: bytes
    flags: int = 0
    address: int = 0
    link: int = 0
    info: int = 0
    entry_size: int = 0

    def header(self, offset: int) -> bytes:
        identity = _words(_SECTION_NAMES.index(self.name), self.type, self.flags)
        place = _words(self.address, offset, len(self.contents))
        return identity + place + _words(self.link, self.info) + _words(_ALIGNMENT, self.entry_size)


def empty_kernel() -> bytes:
    """The smallest 32-bit RISC-V executable that TT-NN's loader accepts."""
    code = _words(_NOP, _RET) * 2
    sections = _sections(code)
    contents = b""
    section_table = bytes(_SECTION_SIZE)
    for section in sections:
        section_table += section.header(offset=_CONTENTS_OFFSET + len(contents))
        padding = bytes(-len(section.contents) % _ALIGNMENT)
        contents += section.contents + padding
    header = _file_header(table_offset=_CONTENTS_OFFSET + len(contents), section_count=len(sections) + 1)
    return header + _segment_header(len(code)) + contents + section_table


def _sections(code: bytes) -> list[_Section]:
    symbol_names = b"\0_start\0"
    start = _words(symbol_names.index(b"_start"), _ENTRY_POINT, len(code))
    start += bytes([_GLOBAL_FUNCTION, 0]) + _halves(_TEXT)
    symbols = bytes(_SYMBOL_SIZE) + start
    no_relocation = _words(_ENTRY_POINT, 0, 0)
    return [
        _Section(b".text", _SHT_PROGBITS, code, flags=_SHF_ALLOC_EXECINSTR, address=_ENTRY_POINT),
        _Section(b".symtab", _SHT_SYMTAB, symbols, link=_STRTAB, info=1, entry_size=_SYMBOL_SIZE),
        _Section(b".strtab", _SHT_STRTAB, symbol_names),
        _Section(b".shstrtab", _SHT_STRTAB, _SECTION_NAMES),
        _Section(
            b".rela.text",
            _SHT_RELA,
            no_relocation,
            flags=_SHF_INFO_LINK,
            link=_SYMTAB,
            info=_TEXT,
            entry_size=len(no_relocation),
        ),
    ]


def _file_header(table_offset: int, section_count: int) -> bytes:
    no_flags = 0
    return b"".join(
        [
            _IDENTIFICATION,
            _halves(_ET_EXEC, _EM_RISCV),
            _words(_EV_CURRENT, _ENTRY_POINT),
            _words(_HEADER_SIZE, table_offset, no_flags),  # where the segment's header and the sections' are
            _halves(_HEADER_SIZE),
            _halves(_SEGMENT_SIZE, 1),
            _halves(_SECTION_SIZE, section_count, _SHSTRTAB),
        ]
    )


def _segment_header(code_size: int) -> bytes:
    return b"".join(
        [
            _words(_PT_LOAD, _CONTENTS_OFFSET),
            _words(_ENTRY_POINT, _ENTRY_POINT),  # virtual and physical
            _words(code_size, code_size),  # in the file and in memory
            _words(_PF_READ_EXECUTE, _ALIGNMENT),
        ]
    )


def _words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def _halves(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}H", *numbers)
