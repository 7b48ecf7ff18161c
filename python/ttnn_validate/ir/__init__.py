"""MLIR text to `Program` and back. Only `module` and `reader` import MLIR; the worker uses the rest without it."""
