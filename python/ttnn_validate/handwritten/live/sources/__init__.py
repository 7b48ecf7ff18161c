"""The three things that can compute a call's values."""
