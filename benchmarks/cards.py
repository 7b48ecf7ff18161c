#!/usr/bin/env python3
"""Compares the emulated error of single ops with the error that was published for them from Wormhole cards.

The table is a CSV of calls that tenstorrent/pytorch2.0_ttnn lists under docs/operations, with the columns `op`,
`inputs`, `status` and `pcc_on_device`. It gives shapes and no values, so each call gets normally distributed ones.
"""

import argparse
import csv
import math
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from ttnn_validate import Validator
from ttnn_validate.ir.builder import ProgramBuilder
from ttnn_validate.ir.printer import print_program
from ttnn_validate.ir.type_builder import tensor_type
from ttnn_validate.model.types import DType

TTNN_OPS = {
    "aten.mm.default": "ttnn.matmul",
    "aten.bmm.default": "ttnn.matmul",
    "aten._softmax.default": "ttnn.softmax",
    "aten.gelu.default": "ttnn.gelu",
    "aten.sigmoid.default": "ttnn.sigmoid",
    "aten.silu.default": "ttnn.silu",
    "aten.tanh.default": "ttnn.tanh",
}
RAN_ON_A_CARD = "Done"


def operand_shapes(signature):
    """None if a size is symbolic."""
    shapes = [sizes.split(", ") for sizes in re.findall(r"Tensor<\[(.*?)\]>", signature)]
    if not all(size.isdigit() for shape in shapes for size in shape):
        return None
    return [tuple(map(int, shape)) for shape in shapes]


def module_of(op, shapes, signature):
    """The op alone, with TT-NN's default settings."""
    builder = ProgramBuilder()
    operands = [builder.argument(tensor_type(shape, DType.BF16)) for shape in shapes]
    if op == "ttnn.matmul":
        product = tensor_type((*shapes[0][:-1], shapes[1][-1]), DType.BF16)
        result = builder.op(op, *operands, result=product)
    elif op == "ttnn.softmax":
        result = builder.op(op, *operands, dimension=int(re.search(r"dim = (-?\d+)", signature)[1]))
    else:
        result = builder.op(op, *operands)
    return print_program(builder.finish(result))


def emulated_pcc(validator, op, shapes, signature):
    random = np.random.default_rng(0)
    inputs = [random.standard_normal(shape, dtype=np.float32) for shape in shapes]
    report = validator.validate(module_of(op, shapes, signature), inputs=inputs, fix_budget=0)
    return report.accuracy.outputs[0].pcc


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    rows = csv.DictReader(parser.parse_args().table.read_text().splitlines())
    ratios = defaultdict(list)
    with Validator() as validator:
        for row in rows:
            op = TTNN_OPS.get(row["op"])
            shapes = operand_shapes(row["inputs"])
            if not op or not shapes or row["status"] != RAN_ON_A_CARD or row["pcc_on_device"] in ("N/A", "1"):
                continue
            pcc = emulated_pcc(validator, op, shapes, row["inputs"])
            # The square root of 1 - PCC grows in proportion to the noise.
            ratios[op].append(math.sqrt((1 - pcc) / (1 - float(row["pcc_on_device"]))))
    sys.stdout.write(f"{'op':<16}{'calls':>6}  emulated error over the card's\n")
    for op, found in ratios.items():
        sys.stdout.write(f"{op:<16}{len(found):6}  {min(found):.2f} to {max(found):.2f}\n")


if __name__ == "__main__":
    main()
