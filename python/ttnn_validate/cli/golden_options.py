"""The flags that ask for a comparison with goldens."""

from __future__ import annotations

from .flags import Parser


def add_golden_flags(parser: Parser) -> None:
    add = parser.add_argument_group("accuracy (FILE is .npz, .safetensors, .npy or a folder of .npy)").add_argument
    add("--enable-golden", action="store_true", help="compare the numbers too; the next three imply it")
    add("--inputs", metavar="FILE", help="the arguments, as argN, input_N or by name (default: random)")
    add("--golden", metavar="FILE", help="expected values, as resultN, output_N or by an op's location")
    add("--reference", metavar="TTIR.mlir", help="the graph before lowering, to find a lowering bug")
    add("--pcc", type=float, help="the least correlation that passes (default: 0.99)")
    add("--rel-rms", type=float, help="the greatest relative RMS error that passes (default: 0.1)")
    add("--atol", type=float, help="with --rtol, what counts as close whatever the rest says (default: 1e-8)")
    add("--rtol", type=float, help="(default: 1e-5)")
    add("--seed", type=int, help="for random inputs (default: 0)")
    add("--init", choices=("randn", "arange", "ones", "zeros"), help="how to make up inputs (default: randn)")
