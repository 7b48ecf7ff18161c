"""Holds the model of the chip against TT-NN's real kernels on ttsim. Run it as `python -m benchmarks.emulation`."""
