"""Checks TT-NN that is written in Python: `--python`, and the pytest plugin. `live` is the script's own process."""
