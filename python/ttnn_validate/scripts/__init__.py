"""Standalone Python scripts that make a graph's TT-NN calls."""
