"""One run against an earlier one: what is new since a baseline, and how two compiles of a model differ."""
