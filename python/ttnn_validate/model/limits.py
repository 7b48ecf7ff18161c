"""Input past these is refused before any real work. Each is far above what a compiler writes."""

MAX_FILE_BYTES = 1 << 30
MAX_OPS = 1_000_000
"""Both as written and once every call is inlined."""
MAX_NESTING = 200
"""Of brackets, of aliases and of calls."""
MAX_OPERATORS = 1000
"""In one affine expression."""
MAX_ALIAS_GROWTH = 1 << 20
"""Characters that expanding aliases may add to one attribute or location, beyond the size of the file."""
MAX_RANK = 32
MAX_DIMENSION = (1 << 32) - 1
"""TT-NN keeps a dimension in 32 bits."""
