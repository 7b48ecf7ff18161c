"""Runs single ops as real kernels on ttsim, Tenstorrent's simulator.

`source` decides which ops of a graph run. Each becomes a `job`, within a budget of `work`. `pool` runs jobs on all
cores, or finds them in `cache`, and `bench` runs one job on one simulator.
"""
