"""Remembers what each call does to the device, and does that again without making the call."""
