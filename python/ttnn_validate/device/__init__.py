"""Everything that knows TT-NN. Only the modules under `live` import it, and only the worker imports those."""
