"""Finds the modules in text as people paste, log and dump it.

`finder` decides which form a text has. `logs`, `dumps` and `lone_ops` each read one form, and `outline` tells IR from
other lines for all of them. A reader adds what it finds to a `Found`, and returns the lines that it did not take.

Every line keeps its number throughout, so that findings point into the user's file: what is taken out of a text leaves
empty lines behind.
"""
