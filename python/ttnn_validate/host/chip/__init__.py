"""A model of the arithmetic of Wormhole and Blackhole, from TT-NN's kernels and from runs of them on ttsim."""
