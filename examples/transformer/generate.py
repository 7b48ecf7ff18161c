"""Prints model.py as a TTNN module. With no arguments, that is examples/transformer.mlir."""

import argparse
import sys

from model import LAYERS, decoder
from tracer import GRID_SIDE, TILE, Graph

TOKEN_STEP = GRID_SIDE * TILE
"""Each row of cores gets whole tiles of the prompt."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=TOKEN_STEP, help="the prompt's length (default: %(default)s)")
    tokens = parser.parse_args().tokens
    if tokens < 1 or tokens % TOKEN_STEP:
        parser.error(f"--tokens must be a positive multiple of {TOKEN_STEP}")

    graph = Graph()
    logits = decoder(graph, tokens)
    heading = f"// A decoder of {LAYERS} layers on {tokens} tokens. examples/transformer/generate.py writes it.\n"
    sys.stdout.write(heading + graph.text(logits))


if __name__ == "__main__":
    main()
