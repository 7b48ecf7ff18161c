"""Compares a graph's numbers with goldens, and finds the op to blame for a mismatch.

A *golden* is what a value should hold. It comes from the user, from a binary, or from running the *reference*, which is
the same function before it was lowered. A *value* is an `int` that stands for one tensor of a `Dataflow` graph.

To follow a wrong value to its op, read in this order:

1. `setup` gathers the inputs and the goldens of each function.
2. `comparison` drives the rest, and builds the report.
3. `measure` runs the graph twice, in exact arithmetic and as the chip would, and scores both runs. On the way,
   `choices` keeps both runs on the golden's discrete choices, `integers` follows integers through floats, and
   `cancellation` finds the values that are zero in exact arithmetic.
4. `blame` decides what sort of fault each mismatch is:
   - Wrong even in exact arithmetic: the lowering is at fault. `pairing` matches the graph's values with the
     reference's, `suspects` lists the ops at which the two part, and `lowering` tests those one at a time.
   - Right in exact arithmetic: rounding is at fault, and `precision` finds the op whose rounding does most harm, or
     that none does. `shares` says how much each op adds.
"""
