"""Argument parsing. Heavy imports wait until a command needs them, so that `--help` and cached runs are quick."""
