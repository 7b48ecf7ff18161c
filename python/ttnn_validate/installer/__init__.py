"""Installs ttsim, Tenstorrent's simulator, and sfpi, the compiler of its kernels.

`install` puts a new installation together from `parts`, and `home` makes it the current one once `proof` has run an op
on it. The parts are Tenstorrent's `releases`, which `download` fetches, or the user's files. `trees` unpacks or copies
sfpi, and the `manifest` records what arrived.
"""
