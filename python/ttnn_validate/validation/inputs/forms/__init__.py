"""Finds the modules in text as people paste, log and dump it. Every line keeps its number."""
