"""Scores and changes in words. Every part of the page takes them from here, so that one figure has one spelling."""

from __future__ import annotations

from ...model.wording import size


def pcc(value: float) -> str:
    return f"{value:.6f}"


def error(value: float) -> str:
    """A relative RMS error."""
    return f"{value:.3g}"


def size_change(old: int, new: int) -> str:
    """As in "8.0 KiB more"."""
    if old == new:
        return "the same"
    return f"{size(abs(new - old))} {'more' if new > old else 'less'}"
