"""The worker process, which alone runs TT-NN. The rest of `runtime` is the parent's side."""
