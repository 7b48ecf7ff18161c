"""Remedies that replace an op by others that are equal to it in exact arithmetic."""
