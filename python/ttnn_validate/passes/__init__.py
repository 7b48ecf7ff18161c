"""The pass `ttnn-validate-graph-capture`, and what `ttmlir-opt` and the C++ plugin need to run it."""
