"""The flags that ask for a comparison with goldens."""

from __future__ import annotations

from collections.abc import Callable

from .flags import Parser

_FILES = "FILE is .npz, .safetensors, .npy or a folder of .npy"


def add_golden_flags(parser: Parser) -> None:
    add = parser.add_argument_group(f"accuracy ({_FILES})").add_argument
    add("--enable-golden", action="store_true", help="compare the numbers too; the next three imply it")
    _add_sources(add)
    add("--pcc", type=float, help="the least correlation that passes (default: 0.99)")
    add("--rel-rms", type=float, help="the greatest relative RMS error that passes (default: 0.1)")
    add("--atol", type=float, help="a tensor within this and --rtol of its golden always passes (default: 1e-8)")
    add("--rtol", type=float, help="the share of the golden's magnitude that is added to --atol (default: 1e-5)")


def add_embedding_flags(parser: Parser) -> None:
    add = parser.add_argument_group(f"goldens ({_FILES})").add_argument
    add("--enable-golden", action="store_true", help="embed inputs and goldens; the next three imply it")
    _add_sources(add)


def _add_sources(add: Callable[..., object]) -> None:
    add("--inputs", metavar="FILE", help="the arguments, as argN, input_N or by name (default: made up)")
    add("--golden", metavar="FILE", help="expected values, as resultN, output_N or by an op's location")
    add("--reference", metavar="TTIR.mlir", help="the graph before lowering, which says what is to be computed")
    add("--seed", type=int, help="for random inputs (default: 0)")
    add("--init", metavar="KIND", help="how to make up inputs: randn (default), arange, ones or zeros")
