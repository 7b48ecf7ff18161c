"""The files that tt-mlir's `ttrt run` writes."""
