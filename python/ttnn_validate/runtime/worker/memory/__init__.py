"""Measures device memory while the worker runs a graph."""
